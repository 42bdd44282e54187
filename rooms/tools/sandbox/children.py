"""Starts the processes that run a model's code, a few at a time, and sees that they end.

Each child is a script of `rooms.runners`. It reads a job from its input and writes JSON lines, and it ends all that it
started when its input closes. The system closes that however this process ends, so none outlives a kill.
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection

from meetingroom.lib.fairness import FairSemaphore

T = TypeVar("T")

# What Python needs to start and to find its packages. The rest may hold secrets.
_NEEDED = ("PATH", "HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "SYSTEMROOT", "APPDATA")


class ChildEnded(Exception):
    """The child ended before it had answered."""


class Slots:
    """Bounds how many children run at once, and shares the places fairly between sessions."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._by_loop = WeakKeyDictionary[asyncio.AbstractEventLoop, FairSemaphore]()

    @asynccontextmanager
    async def held_for(self, session: Hashable) -> AsyncIterator[None]:
        async with self._by_loop.setdefault(asyncio.get_running_loop(), FairSemaphore(self._count)).held_for(session):
            yield


class Child:
    """One running script. Sending and receiving block."""

    def __init__(self, script: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"rooms.runners.{script}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _NEEDED if name in os.environ},
            start_new_session=True,  # away from the terminal, and from its Ctrl-C
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )

    def send(self, contents: Mapping[str, bytes] | None = None, **message: object) -> None:
        """Sends a message, and after it the contents of files, as they are: JSON would hold the interpreter's lock."""
        assert self._process.stdin
        contents = contents or {}
        line = json.dumps({**message, "follow": {path: len(data) for path, data in contents.items()}})
        try:
            self._process.stdin.writelines([f"{line}\n".encode(), *contents.values()])
            self._process.stdin.flush()
        except OSError:
            raise ChildEnded from None

    def receive(self) -> dict[str, Any]:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()).endswith(b"\n"):
            raise ChildEnded
        return dict(json.loads(line))

    def end(self) -> None:
        """Tells it and its process group to end, without waiting."""
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM) if hasattr(os, "killpg") else self._process.kill()

    def close(self) -> None:
        """Ends it, and waits for that."""
        self.end()
        with suppress(OSError), self._process:
            pass


async def talk_to(script: str, talk: Callable[[Child], T], *, seconds: float) -> T:
    """Starts a script, and runs `talk` with it on a thread of its own. Raises `TimeoutError` or `ChildEnded`.

    A thread, since Daphne's loop cannot run subprocesses on Windows; its own, so that no shared pool is taken up.
    """
    result, unwanted, started = Future[T](), threading.Event(), list[Child]()
    result.set_running_or_notify_cancel()

    def converse() -> T:
        started.append(child := Child(script))
        try:
            if unwanted.is_set():
                raise ChildEnded
            return talk(child)
        finally:
            child.close()
            connection.close()

    def work() -> None:
        try:
            result.set_result(converse())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, name="sandbox", daemon=True).start()
    try:
        async with asyncio.timeout(seconds):
            return await asyncio.wrap_future(result)
    finally:
        unwanted.set()
        for child in started:
            child.end()
