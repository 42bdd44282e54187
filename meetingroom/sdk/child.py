"""The process in which `meetingroom.run` runs a session. When its input closes, it stops the session."""

import asyncio
import gc
import json
import os
from contextlib import suppress
from threading import Thread

from django.db import OperationalError

from meetingroom.home import prepare_home
from meetingroom.lib.errors import Refusal
from meetingroom.lib.validation import validate
from meetingroom.sdk.running import run_session
from rooms.types.requests import SessionRequest


class _Parent:
    """The two pipes. They are taken away from the standard streams, which a plugin or a library may use."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def read_line(self) -> bytes:
        with os.fdopen(self._input, "rb", closefd=False) as lines:
            return lines.readline()

    def send(self, **fields: object) -> None:
        data = memoryview(json.dumps(fields).encode() + b"\n")
        with suppress(OSError):  # it has gone, and the closed input will stop the session
            while data:
                data = data[self._output.write(data) :]

    def cancel_when_it_leaves(self, task: asyncio.Task[None]) -> None:
        def watch() -> None:
            os.read(self._input, 1)
            with suppress(RuntimeError):  # the loop has closed
                task.get_loop().call_soon_threadsafe(task.cancel)

        Thread(target=watch, daemon=True).start()


def main() -> None:
    gc.set_threshold(100_000)  # it begins with imports, which leave no garbage to look for
    parent = _Parent()
    if not (line := parent.read_line()).endswith(b"\n"):
        return
    try:
        prepare_home()
        with suppress(asyncio.CancelledError):
            asyncio.run(_run(parent, validate(SessionRequest, json.loads(line))))
    except OperationalError as error:
        from meetingroom.lib.db.outages import database

        parent.send(status=503, error=str(database.refusal(error)))
    except Refusal as refusal:
        parent.send(status=refusal.status, error=str(refusal))


async def _run(parent: _Parent, request: SessionRequest) -> None:
    from meetingroom.sdk.local import LocalHost

    task, host = asyncio.current_task(), LocalHost()
    assert task
    parent.cancel_when_it_leaves(task)
    for notice in (await asyncio.to_thread(host.estimate, request)).notices:
        parent.send(notice=notice)
    session = await run_session(
        host,
        request,
        lambda event: parent.send(event=event.model_dump(mode="json")),
        lambda text: parent.send(notice=text),
        waits_for_jobs=True,
    )
    parent.send(session=session.model_dump(mode="json"))
