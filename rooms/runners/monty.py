"""The script that runs one piece of Python on Monty.

Monty's client handles every print, file call and value in the process that uses it. Here, that is not the server.
"""

import ast
import re
import reprlib
import sys
import threading
from contextlib import suppress
from typing import Any

import pydantic_monty as monty

from meetingroom.lib.sizes import MB, MOST_BYTES
from rooms.runners.lifeline import Server, end_group, lower_priority
from rooms.runners.monty_files import ROOT, RoomView

MOST_PRINTED = 1_000_000  # characters
LONGEST_ERROR = 4000
MOST_FILE_CALLS = 200_000
LAST_VALUE = "_last_value"


class Run:
    def __init__(self, server: Server, job: dict[str, Any]) -> None:
        self._server, self._job = server, job
        self._printed, self._length = list[str](), 0
        self._finishing = threading.Lock()

    def report(self) -> None:
        """Runs the code, and tells the server what came of it."""
        # Monty's clock stands still during a file call, so it misses a loop of those.
        threading.Timer(self._job["patience"], self._time_out).start()
        try:
            self._run()
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            self._finish(_as_written(error.display()), type(error.exception()).__name__)
        except monty.MontyCrashedError as error:
            if error.timed_out:
                self._time_out()
            self._finish("The interpreter crashed, as it may when the code takes too much memory.")
        except (monty.MontyError, MemoryError, RecursionError) as error:
            self._finish(f"{type(error).__name__}: {error}", type(error).__name__)
        self._finish("")

    def _run(self) -> None:
        seconds, code = self._job["seconds"], self._job["code"]
        limits = monty.ResourceLimits(
            max_feed_duration_secs=seconds,
            max_total_sleep_secs=seconds,
            max_memory=self._job["memory"],
            max_suspensions=MOST_FILE_CALLS,
        )
        # Processor time where it can be had, so that a busy machine does not fail good code.
        pool = monty.Monty(
            max_processes=1,
            request_timeout=self._job["patience"],
            execution_clock="cpu" if sys.platform == "linux" else "wall",
        )
        files = RoomView(self._job["sizes"], self._fetch)
        policy = monty.OSPolicy(sleep_system_max=float("inf"))  # or a long sleep would be cut short silently
        # Each line is sent at once, so that it is not lost if the interpreter has to be killed.
        with pool, pool.checkout(limits=limits, os_policy=policy, print_flush_interval=0) as session:
            keeping = _keeping_last_value(code)
            value = session.feed_run(keeping or code, print_callback=self._print, os=files, cwd=str(ROOT))
            if self._printed and not self._printed[-1].endswith("\n"):
                self._printed.append("\n")
            if keeping:
                show = f"if {LAST_VALUE} is not None: print(f'{{{LAST_VALUE}!r}}')"
                session.feed_run(show, print_callback=self._print, os=files)
            elif value is not None:
                self._print("stdout", reprlib.repr(value) if isinstance(value, list | dict | tuple) else repr(value))

    def _fetch(self, path: str) -> dict[str, bytes]:
        self._server.send(read=path)
        return dict(self._server.receive()["contents"])

    def _print(self, _stream: str, text: str) -> None:
        self._printed.append(text[: MOST_PRINTED - self._length])
        self._length += len(text)
        if self._length > MOST_PRINTED:  # not raised, since the code could catch that
            self._finish(f"It was stopped after printing {MOST_PRINTED:,} characters. Print less.")

    def _time_out(self) -> None:
        self._finish("TimeoutError: It was stopped.", "TimeoutError")

    def _finish(self, error: str, kind: str = "") -> None:
        """Sends the one report, and ends this process."""
        self._finishing.acquire()
        if len(error) > LONGEST_ERROR:
            error = f"{error[: LONGEST_ERROR // 2]}\n(…)\n{error[-LONGEST_ERROR // 2 :]}"
        self._server.send(printed="".join(self._printed), error=error, kind=kind, version=monty.__version__)
        end_group()


def _keeping_last_value(code: str) -> str | None:
    """Assigns a last expression to a name, so that Monty can show it, under its limits and as the code defines."""
    try:
        last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, RecursionError, MemoryError, IndexError):  # Monty knows newer syntax
        return None
    if not isinstance(last, ast.Expr) or getattr(getattr(last.value, "func", None), "id", "") == "print":
        return None
    lines = code.encode().splitlines(keepends=True)
    line = lines[last.lineno - 1]
    lines[last.lineno - 1] = line[: last.col_offset] + f"{LAST_VALUE} = ".encode() + line[last.col_offset :]
    return b"".join(lines).decode()


def _as_written(traceback: str) -> str:
    """Takes that assignment out of a traceback, and moves the line that marks the fault to match."""
    added = f"{LAST_VALUE} = "
    return re.sub(rf"{added}(.*)(?:(\n) {{{len(added)}}}(?= *~))?", r"\1\2", traceback)


def _limit_memory(allowed: int) -> None:
    """Backs Monty's own count with the system's, which also binds this process."""
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such limit
        import resource

        most = 2 * allowed + MOST_BYTES + 512 * MB
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


if __name__ == "__main__":
    lower_priority()
    parent = Server(when_gone=end_group)
    given = parent.receive()
    _limit_memory(given["memory"])
    Run(parent, given).report()
