import gc

from meetingroom.lib.logs import log_as_a_service


def prepare_process(log_level: str) -> None:
    """For a process that will run for long, once it has imported what it needs."""
    log_as_a_service(log_level)
    # A full collection would otherwise walk every module's objects, while each stream and watcher waits.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
