"""Sets up logging and garbage collection for a server or a worker."""

import gc

from meetingroom.lib.logs import log_as_a_service


def prepare_process(log_level: str) -> None:
    """Sets the log level and tunes garbage collection for a long-running process. Call it after its imports."""
    log_as_a_service(log_level)
    # A full collection would otherwise walk every module's objects, while each stream and watcher waits.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
