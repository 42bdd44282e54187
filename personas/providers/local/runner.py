"""Starts and ends the processes that serve local models."""

import asyncio
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable

from meetingroom.lib.errors import Invalid
from personas.providers.errors import Fault, ProviderError
from personas.providers.local.sources import require_extra
from personas.providers.types import Endpoint, Kind

CONCURRENCY = 1  # a second call would only halve the speed of the first
MOST_LOADED = 2
POLL_SECONDS = 0.1


class _Child:
    def __init__(self, name: str) -> None:
        self.progress: tuple[str, float | None] = ("loading its model", None)
        self.endpoint: Endpoint | None = None
        self.failure = ""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - the reader closes it
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "personas.providers.local.child", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is for the parent, which may still have a turn to record
        )
        # A thread, since Daphne's loop cannot run subprocesses on Windows.
        threading.Thread(target=self._read_reports, daemon=True).start()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()

    def _read_reports(self) -> None:
        error = ""
        with self._log, self._process as process:
            for line in process.stdout or ():
                match json.loads(line):
                    case {"text": text, "fraction": fraction}:
                        self.progress = (text, fraction)
                    case {"url": url, "key": key}:
                        self.endpoint = Endpoint(
                            "local",
                            Kind.OPENAI_COMPATIBLE,
                            f"{url}/v1",
                            key,
                            first_token_seconds=900,
                            total_seconds=3600,
                        )
                    case {"error": error}:
                        pass
            status = process.wait()
            self._log.seek(0)
            last_lines = self._log.read().decode(errors="replace").strip().splitlines()[-3:]
            self.failure = " ".join([error or f"Its process ended with status {status}.", *last_lines])


_children: dict[str, _Child] = {}  # the one used longest ago first


async def start(name: str, on_progress: Callable[[str, float | None], None]) -> Endpoint:
    """Starts the model's server unless it is running, and returns its endpoint once it is ready.

    A download goes on even if the turn that began it is cancelled.
    """
    try:
        require_extra()
    except Invalid as error:
        raise ProviderError(Fault.PERMANENT, str(error)) from None
    child = _children.pop(name, None)
    if child is None or child.failure:
        while len(_children) >= MOST_LOADED:
            _children.pop(next(iter(_children))).end()
        child = _Child(name)
    _children[name] = child
    while not child.endpoint:
        if child.failure:
            remedy = "Check the network, the free disk space and the memory, and try again."
            raise ProviderError(Fault.PERMANENT, f"{name} could not be started. {child.failure}", remedy=remedy)
        on_progress(*child.progress)
        await asyncio.sleep(POLL_SECONDS)
    return child.endpoint


def stop() -> None:
    while _children:
        _children.popitem()[1].end()
