"""The sink that runs a command."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from pydantic import ConfigDict, Field

from artifacts.bundle.files import write_to
from artifacts.delivery.sink import LONGEST_REPLY, NotDelivered, Parcel, Sink, as_a_reply
from meetingroom.lib.validation import Text


class CommandSink(Sink):
    model_config = ConfigDict(str_strip_whitespace=False)

    type: str = "command"
    argv: list[Text] = Field(min_length=1)
    timeout_seconds: float = Field(60, gt=0, le=3600)

    @property
    def target(self) -> str:
        return repr(self.argv)

    @property
    def description(self) -> str:
        return f"the command {Path(self.argv[0]).name}"

    async def send(self, parcel: Parcel) -> str:
        """Runs the command with the event's JSON as its input, and the bundle in `{dir}`.

        It uses files and polling, since the server's event loop cannot watch child processes on every system.
        """
        with TemporaryDirectory(prefix="meetingroom-", ignore_cleanup_errors=True) as scratch:
            process = await asyncio.to_thread(self._start, Path(scratch), parcel, await parcel.bundle())
            try:
                async with asyncio.timeout(self.timeout_seconds):
                    while process.poll() is None:  # noqa: ASYNC110
                        await asyncio.sleep(0.05)
            except TimeoutError:
                said = _output_tail(Path(scratch, "output"))
                raise NotDelivered(f"It was ended after {self.timeout_seconds:g} s. {said}".strip()) from None
            finally:
                _end(process)
            reply = f"Exit status {process.returncode}. {_output_tail(Path(scratch, 'output'))}".strip()
        if process.returncode:
            raise NotDelivered(reply)
        return reply

    def _start(self, scratch: Path, parcel: Parcel, files: dict[str, bytes]) -> "subprocess.Popen[bytes]":
        write_to(scratch / "bundle", files)
        (scratch / "input").write_bytes(parcel.body.encode())
        argv = [each.replace("{dir}", str(scratch / "bundle")) for each in self.argv]
        environment = {**os.environ, "MEETINGROOM_DELIVERY_ID": parcel.id}
        with (scratch / "input").open("rb") as given, (scratch / "output").open("wb") as said:
            return subprocess.Popen(
                argv, stdin=given, stdout=said, stderr=said, cwd=settings.HOME, env=environment, start_new_session=True
            )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kills the process and whatever it started, if it is still running."""
    if process.poll() is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)


def _output_tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - LONGEST_REPLY + 40, 0))
        return as_a_reply(file.read(LONGEST_REPLY))
