"""`run` with no server. The session has a process of its own.

Django is set up once for a whole process, and takes over its logging and its time zone. This way the caller's are
untouched, the caller may itself be a Django project, and each call reads the environment as it is then.
"""

import asyncio
import json
import logging
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from meetingroom.lib.errors import Error, error_for
from meetingroom.sdk.requests import Options, PathLike, build_request
from meetingroom.sdk.session import Session, unless_failed
from rooms.types.events import Event, parse_event

# With the caller's import path, so that it finds this same copy of the package, and the same plugins.
# Our `artifacts` is imported first, from our own folder, since a caller may well have a module of that name.
_MAIN = """
import sys
sys.path[:] = sys.argv[1:]
import artifacts
del sys.path[0]
from meetingroom.sdk.child import main
main()
"""

logger = logging.getLogger("meetingroom")


def run(
    scenario: PathLike, topic: str, *, on_event: Callable[[Event], object] | None = None, **options: Unpack[Options]
) -> Session:
    """Runs a session on this computer, and returns it with its messages. An interrupt stops it.

    `scenario` is a slug or a file, and the options are the fields of `POST /sessions`. `on_event` is called with each
    event. Raises `Invalid` for a bad request, and `SessionFailed` if the session fails.
    """
    return _Child(scenario, topic, options).wait(on_event)


async def arun(
    scenario: PathLike, topic: str, *, on_event: Callable[[Event], object] | None = None, **options: Unpack[Options]
) -> Session:
    """`run` for asyncio. Cancelling it stops the session. `on_event` is called on another thread."""
    child = await asyncio.to_thread(_Child, scenario, topic, options)
    waiting = asyncio.ensure_future(asyncio.to_thread(child.wait, on_event))
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        child.stop()
        with suppress(Error):
            await waiting
        raise


class _Child:
    """Sends the request to the child as one line of JSON, and reads lines of JSON back."""

    def __init__(self, scenario: PathLike, topic: str, options: Options) -> None:
        self._request, self._left_out = build_request(scenario, topic, {"on_failure": "fail", **options})
        self._process = subprocess.Popen(
            [sys.executable, "-c", _MAIN, *map(str, [Path(__file__).parents[2], *sys.path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the caller, who may handle it
        )

    def wait(self, on_event: Callable[[Event], object] | None) -> Session:
        process = self._process
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError, ValueError):  # it has failed, or was stopped; the reply says which
                process.stdin.write(self._request.model_dump_json(exclude_unset=True).encode() + b"\n")
                process.stdin.flush()
            for line in process.stdout:
                match json.loads(line):
                    case {"event": frame} if on_event:
                        on_event(parse_event(frame))
                    case {"notice": text}:
                        logger.warning("%s", text)
                    case {"status": status, "error": message}:
                        raise error_for(status, message)
                    case {"session": fields}:
                        session = Session.model_validate(fields)
                        session.left_out += self._left_out
                        return unless_failed(session)
        finally:
            self.stop()
            process.stdout.close()
            process.wait()
        raise Error(f"The session's process ended with status {process.returncode}. Standard error has the cause.")

    def stop(self) -> None:
        """Closes the child's input, which is also how it learns that its parent has died."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()
