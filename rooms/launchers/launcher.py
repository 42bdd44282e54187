"""Keeps a CLI in its seat, on this computer: starts it, starts it again if it leaves early, and ends it."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import monotonic
from typing import IO
from urllib.parse import urlsplit

from rich.text import Text

from meetingroom.lib.errors import Invalid, Unauthorized
from meetingroom.lib.network import LOOPBACK_NAMES
from meetingroom.lib.tasks import until_one_ends
from rooms.launchers.clis.cli import TOKEN_VARIABLE, Cli, Servers
from rooms.types.agents import LONGEST_OUTPUT, AgentReport, SeatStatus

RESTARTS = 3  # without a turn taken in between
PAUSE_SECONDS = 0.5
REPORT_SECONDS = 2
GRACE_SECONDS = 5  # to leave by itself, once it is no longer wanted
PATIENT_SECONDS = 60  # a CLI that ran this long before it exited was not broken, but gave up waiting
VERSION_SECONDS = 20
_NAMED_AS_A_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_NOT_WANTED = SeatStatus(wanted=False, stuck=False, due=False, turns_taken=0)


def require_installed(cli: Cli) -> str:
    if path := shutil.which(cli.program):
        return os.path.abspath(path)  # noqa: PTH100 - `resolve` would rename a link
    raise Invalid(f"{cli.title} is not installed on this computer: there is no `{cli.program}` on PATH.")


def version_of(cli: Cli) -> str:
    """Returns the CLI's version. Raises `Invalid` if it is not installed, or does not start."""
    command = [require_installed(cli), "--version"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=_environment(), timeout=VERSION_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Invalid(f"{cli.title} does not start: {error}") from None
    if done.returncode:
        raise Invalid(f"{cli.title} does not start: {done.stderr.decode(errors='replace').strip()[-200:]}")
    number = re.search(r"\d+(\.\d+)+[\w.+-]{0,30}", done.stdout.decode(errors="replace"))
    return number[0][:60] if number else "unknown"


def further_arguments(cli: Cli) -> list[str]:
    variable = f"MEETINGROOM_{cli.name.upper()}_ARGS"
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise Invalid(f"{error}.", variable) from None


@dataclass(frozen=True)
class Launcher:
    cli: Cli
    mcp_url: str
    token: str = field(repr=False)
    folder: Path | None
    report: Callable[[AgentReport], Awaitable[SeatStatus]]  # it waits for a server that is down
    tell: Callable[[str], None]

    async def keep_seated(self) -> bool:
        """Runs and restarts the CLI. Returns True once it is no longer wanted, or False if it was given up on."""
        failures = 0
        status = await self._until(lambda now: not now.stuck)
        while status.wanted:
            began, taken = monotonic(), status.turns_taken
            output = await self._run_once()
            if not (status := await self._report(AgentReport(state="exited"))).wanted:
                break
            failures = 1 if status.turns_taken > taken else failures + 1
            if failures > RESTARTS:
                await self._report(AgentReport(state="gave_up", output=output))
                return False
            self.tell(f"{self.cli.title} exited early, and is started again ({failures} of {RESTARTS}).")
            if monotonic() - began > PATIENT_SECONDS:
                status = await self._until(lambda now: now.due)
            else:
                await asyncio.sleep(PAUSE_SECONDS * failures)
        return True

    async def _report(self, report: AgentReport) -> SeatStatus:
        try:
            return await self.report(report)
        except Unauthorized:  # someone else has the seat now, or the room is gone
            return _NOT_WANTED

    async def _until(self, is_ready: Callable[[SeatStatus], bool]) -> SeatStatus:
        while (status := await self._report(AgentReport())).wanted and not is_ready(status):  # noqa: ASYNC110
            await asyncio.sleep(REPORT_SECONDS)
        return status

    async def _wait_until_unwanted(self) -> None:
        await self._until(lambda _: False)
        await asyncio.sleep(GRACE_SECONDS)

    async def _run_once(self) -> str:
        """Runs the CLI until it exits or is no longer wanted, and returns its last output."""
        with (
            TemporaryDirectory(prefix="meetingroom-seat-", ignore_cleanup_errors=True) as scratch,
            TemporaryFile() as output,  # a pipe would stay open for as long as any of its children
        ):
            try:
                process = await self._start(Path(scratch), output)
            except (Invalid, OSError) as error:
                return str(error)[:LONGEST_OUTPUT]
            try:
                await until_one_ends(process.wait(), self._wait_until_unwanted())
            finally:
                await _end(process)
            output.seek(max(output.seek(0, os.SEEK_END) - 20 * LONGEST_OUTPUT, 0))
            return self._redacted_tail(output.read().decode(errors="replace"))

    async def _start(self, scratch: Path, output: IO[bytes]) -> asyncio.subprocess.Process:
        folder = (sys.executable, "-m", "meetingroom", "mcp", "--folder", str(self.folder)) if self.folder else ()
        launch, work = self.cli.launch(Servers(self.mcp_url, folder), self.token), scratch / "desk"
        work.mkdir()
        for name, text in {**launch.files, "../prompt": launch.stdin}.items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_text(text, encoding="utf-8")
        environment = _environment() | launch.environment | {TOKEN_VARIABLE: self.token, "PWD": str(work)}
        if (host := urlsplit(self.mcp_url).hostname) in LOOPBACK_NAMES:
            spared = environment.get("no_proxy") or environment.get("NO_PROXY")
            environment |= dict.fromkeys(("no_proxy", "NO_PROXY"), f"{spared},{host}" if spared else host)
        command = [require_installed(self.cli), *launch.arguments, *further_arguments(self.cli)]
        with (scratch / "prompt").open("rb") as prompt:
            return await asyncio.create_subprocess_exec(
                *command, cwd=work, env=environment, stdin=prompt, stdout=output, stderr=output, start_new_session=True
            )

    def _redacted_tail(self, output: str) -> str:
        """Returns the last lines of the output with secrets hidden, since everyone in the room reads them."""
        text = Text.from_ansi(output.replace("\r\n", "\n")).plain.replace("\0", "")
        secrets = [value for name, value in os.environ.items() if _NAMED_AS_A_SECRET.search(name) and len(value) >= 8]
        for secret in (self.token, *secrets):
            text = text.replace(secret, "[hidden]")
        lines = [line for line in text.strip().split("\n") if line.strip()]
        return "\n".join(lines[-12:])[-LONGEST_OUTPUT:]


def _environment() -> dict[str, str]:
    """Returns the environment without our own variables.

    The CLI needs its own login, but none of our secrets: a member's token would reach far past the seat.
    """
    return {name: value for name, value in os.environ.items() if not name.startswith("MEETINGROOM_")}


async def _end(process: asyncio.subprocess.Process) -> None:
    """Ends the process and its children, since the command is often only a wrapper."""
    if sys.platform == "win32":
        if process.returncode is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)  # noqa: ASYNC221
        return
    try:
        with suppress(ProcessLookupError, PermissionError, TimeoutError):
            os.killpg(process.pid, signal.SIGTERM)
            await asyncio.wait_for(process.wait(), 0.8)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
