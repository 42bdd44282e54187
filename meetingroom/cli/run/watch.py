"""Starts a session and stays with it. However this command ends, the session does not run on unwatched."""

import asyncio
import signal
import sys
from contextlib import aclosing, nullcontext, suppress
from pathlib import Path

from rich.console import Console

from meetingroom.cli.run.agents import agents_seated
from meetingroom.cli.run.display import Display
from meetingroom.cli.run.files import tell_of_the_typed
from meetingroom.cli.run.host import Host
from meetingroom.cli.run.keyboard import Keyboard
from meetingroom.cli.run.results import report_jobs, wait_for_jobs
from meetingroom.cli.run.typed import obey
from meetingroom.cli.signals import until_interrupted
from meetingroom.cli.terminal import say, stderr, stdout
from meetingroom.lib.errors import Conflict, Refusal
from meetingroom.lib.tasks import until_one_ends
from meetingroom.lib.wording import usd
from rooms.types.replies import SeatOut, SessionOut
from rooms.types.requests import SessionRequest

CHOICES = "Enter to try again, another provider:model, 'skip' to go on without this seat, or 'stop': "


def run_to_the_end(
    host: Host, request: SessionRequest, *, check: bool, keep_stdout_free: bool, folder: Path | None
) -> tuple[SessionOut, bool]:
    """Returns the finished session, and whether it was interrupted."""
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    started = host.start(request.model_copy(update={"on_failure": "pause" if can_ask else "fail"}), check=check)
    tell_of_the_typed(started)
    ending = _Ending(host, stderr if keep_stdout_free else stdout)
    try:
        asyncio.run(until_interrupted(_watch(host, started, ending, folder, can_ask), host.run_jobs()))
    except (asyncio.CancelledError, KeyboardInterrupt):
        pass
    finally:
        with suppress(Conflict):
            host.steer("stop")
    interrupted = not ending.was_shown
    if interrupted:
        ending.show()
        with suppress(asyncio.CancelledError, KeyboardInterrupt):  # the sinks still hear of the stop
            asyncio.run(until_interrupted(wait_for_jobs(host), host.run_jobs()))
    report_jobs(host)
    session = host.session()
    say(
        f"{session.usage.input_tokens + session.usage.output_tokens:,} tokens, {usd(session.usage.usd)}. {session.url}",
        "dim",
    )
    return session, interrupted


class _Ending:
    def __init__(self, host: Host, console: Console) -> None:
        self._host, self.console, self.was_shown = host, console, False

    def show(self) -> None:
        Display(self._host.session(), self.console).show_ending()
        self.was_shown = True


async def _watch(host: Host, started: SessionOut, ending: _Ending, folder: Path | None, can_ask: bool) -> None:
    display = Display(started, ending.console)
    keyboard = Keyboard(display.show_typing, lambda: signal.raise_signal(signal.SIGINT))
    async with agents_seated(host, started.seats, folder, display.tell):
        with display, keyboard.listening() if can_ask else nullcontext():
            failed: list[SeatOut] = []
            typing = [_obey_lines(host, display, keyboard, failed)] if can_ask else []
            await until_one_ends(_show_frames(host, display, failed if can_ask else None), display.keep_time(), *typing)
        await asyncio.to_thread(ending.show)
        await wait_for_jobs(host)


async def _show_frames(host: Host, display: Display, failed: list[SeatOut] | None) -> None:
    async with aclosing(host.frames()) as frames:
        async for frame in frames:
            display.show(frame)
            if frame["type"] == "session.finished":
                return
            if frame["type"] in ("session.paused", "session.resumed") and failed is not None:
                session = await asyncio.to_thread(host.session)
                failed[:] = [seat for seat in session.seats if seat.problem and session.status == "paused"]
                _ask_about(failed, display)


async def _obey_lines(host: Host, display: Display, keyboard: Keyboard, failed: list[SeatOut]) -> None:
    """While a seat has failed, a line decides what becomes of it."""
    display.show_typing("")
    while True:
        line = await keyboard.lines.get()
        try:
            if failed and not line.startswith("/"):
                await _decide(host, failed, line)
                _ask_about(failed, display)
            elif line and (answer := await asyncio.to_thread(obey, host, display.seats, line)):
                display.tell(answer)
        except Refusal as refusal:
            display.tell(f"{refusal} You had typed: {line}", "red")


async def _decide(host: Host, failed: list[SeatOut], answer: str) -> None:
    seat = failed[0]
    if answer == "stop":
        failed.clear()
        return await asyncio.to_thread(host.steer, "stop")
    if answer == "skip":
        await asyncio.to_thread(host.skip_seat, seat.id)
    elif answer:
        await asyncio.to_thread(host.change_model, seat.id, answer)
    failed[:] = [each for each in failed if each.id != seat.id]
    if not failed:
        with suppress(Conflict):  # skipping it may have ended the session
            await asyncio.to_thread(host.steer, "resume")
    return None


def _ask_about(failed: list[SeatOut], display: Display) -> None:
    if failed:
        display.tell(f"{failed[0].name}: {CHOICES}", "bold")
