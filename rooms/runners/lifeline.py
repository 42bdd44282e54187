"""What every runner shares: its priority, its messages, and its end when the server goes."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

NICENESS = 10  # a tenth of the server's share. At 19, a busy machine would starve even a sum


def lower_priority() -> None:
    with suppress(AttributeError, OSError):  # on Windows, the parent has done it
        os.nice(NICENESS)
    lower_session_priority()


def lower_session_priority() -> None:
    """Lowers the share of this process and its children together. Linux may weigh them so, whatever their niceness."""
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(NICENESS))


def end_group() -> None:
    """Kills this process and those that it started."""
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


class Server:
    """The process that started this one. A message may be followed by contents, whose sizes it lists."""

    def __init__(self, when_gone: Callable[[], None]) -> None:
        self._received = SimpleQueue[dict[str, Any]]()
        threading.Thread(target=self._listen, args=[when_gone], daemon=True).start()

    def send(self, **message: object) -> None:
        print(json.dumps(message), flush=True)

    def receive(self) -> dict[str, Any]:
        return self._received.get()

    def _listen(self, when_gone: Callable[[], None]) -> None:
        try:
            # Not sys.stdin, whose lock Python wants as it exits.
            with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                for line in stream:
                    message = json.loads(line)
                    message["contents"] = {path: stream.read(size) for path, size in message["follow"].items()}
                    self._received.put(message)
        finally:
            when_gone()
