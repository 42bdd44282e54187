"""Shows a session in the terminal, and lets it be steered. However the command ends, the session is stopped."""

import asyncio
import signal
import sys
from contextlib import aclosing, suppress
from pathlib import Path

from meetingroom.cli.run.commands import run_line
from meetingroom.cli.run.display import Display
from meetingroom.cli.run.files import report_masked
from meetingroom.cli.run.options import Options
from meetingroom.cli.run.results import report_jobs
from meetingroom.cli.signals import until_interrupted
from meetingroom.cli.terminal import say, stderr, stdout
from meetingroom.lib.errors import Conflict, NotFound, Refusal, Unauthorized
from meetingroom.lib.tasks import until_one_ends
from meetingroom.lib.wording import usd
from meetingroom.sdk.agents import agents_seated
from meetingroom.sdk.host import Host
from meetingroom.sdk.running import is_extracting, wait_for_jobs, with_messages
from meetingroom.sdk.session import Session
from rooms.types import events
from rooms.types.replies import AttachmentOut, SeatOut
from rooms.types.requests import SessionRequest

CHOICES = "Enter to try again, another provider:model, 'skip' to go on without this seat, or 'stop': "


def run_to_the_end(
    host: Host, request: SessionRequest, attachments: list[AttachmentOut], options: Options
) -> tuple[Session, bool]:
    """Runs a session, and returns it with whether it was interrupted."""
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    started = host.start(request.model_copy(update={"on_failure": "pause" if can_ask else "fail"}))
    report_masked(started, attachments)
    watch = _Watch(host, started, options, can_ask=can_ask)
    try:
        asyncio.run(until_interrupted(watch.run(options.read), host.run_jobs(started.id)))
    except (asyncio.CancelledError, KeyboardInterrupt):
        pass
    finally:
        with suppress(Conflict, NotFound, Unauthorized):  # it has finished, or is no longer ours to stop
            host.steer(started.id, "stop")
    if interrupted := not watch.has_shown_the_ending:
        watch.show_ending()
        with suppress(asyncio.CancelledError, KeyboardInterrupt):  # the sinks still hear of the stop
            asyncio.run(until_interrupted(wait_for_jobs(host, started.id), host.run_jobs(started.id)))
    report_jobs(host, started.id)
    session = with_messages(host, started.id)
    tokens = session.usage.input_tokens + session.usage.output_tokens
    say(f"{'About ' * session.usage.estimated}{tokens:,} tokens, {usd(session.usage.usd)}. {session.url}", "dim")
    return session, interrupted


class _Watch:
    def __init__(self, host: Host, started: Session, options: Options, *, can_ask: bool) -> None:
        self._host, self._started, self._id = host, started, started.id
        self._console = stderr if options.as_json or options.answer else stdout
        self._can_ask, self._shows_the_result = can_ask, not options.answer
        self._display = Display(started, self._console)
        self._failed: list[SeatOut] = []  # the seats that await a decision
        self.has_shown_the_ending = False

    async def run(self, folder: Path | None) -> None:
        display = self._display
        async with agents_seated(self._host, self._started.seats, folder, display.tell):
            with display:
                typing = [self._read_lines()] if self._can_ask else []
                await until_one_ends(self._show_events(), display.keep_time(), *typing)
            await asyncio.to_thread(self.show_ending)
            if await asyncio.to_thread(is_extracting, self._host, self._id):
                say("Extracting a summary, tasks and wiki pages. Ctrl-C skips that.", "dim")
            await wait_for_jobs(self._host, self._id)

    def show_ending(self) -> None:
        session = self._host.session(self._id)
        if self._shows_the_result or not session.result:
            Display(session, self._console).show_ending()
        self.has_shown_the_ending = True

    async def _show_events(self) -> None:
        async with aclosing(self._host.events(self._id)) as stream:
            async for event in stream:
                self._display.show(event)
                if isinstance(event, events.SessionFinished):
                    return
                if isinstance(event, events.SessionPaused | events.SessionResumed) and self._can_ask:
                    session = await asyncio.to_thread(self._host.session, self._id)
                    self._failed = [seat for seat in session.seats if seat.problem and session.status == "paused"]
                    self._ask_about_a_failed_seat()

    async def _read_lines(self) -> None:
        from meetingroom.cli.run.keyboard import Keyboard  # slow to import, and a script has none

        keyboard = Keyboard(self._display.show_typing, lambda: signal.raise_signal(signal.SIGINT))
        with keyboard.listening():
            self._display.show_typing("")
            while True:
                await self._carry_out(await keyboard.lines.get())

    async def _carry_out(self, line: str) -> None:
        """While a seat has failed, a line decides what becomes of it."""
        try:
            if self._failed and not line.startswith("/"):
                await self._decide(self._failed[0], line)
                self._ask_about_a_failed_seat()
            elif line and (answer := await asyncio.to_thread(run_line, self._host, self._started, line)):
                self._display.tell(answer)
        except Refusal as refusal:
            self._display.tell(f"{refusal} You had typed: {line}", "red")

    async def _decide(self, seat: SeatOut, answer: str) -> None:
        if answer == "stop":
            self._failed = []
            await asyncio.to_thread(self._host.steer, self._id, "stop")
            return
        if answer == "skip":
            await asyncio.to_thread(self._host.skip_seat, self._id, seat.id)
        elif answer:
            await asyncio.to_thread(self._host.change_model, self._id, seat.id, answer)
        self._failed = [each for each in self._failed if each.id != seat.id]
        if not self._failed:
            with suppress(Conflict):  # skipping it may have ended the session
                await asyncio.to_thread(self._host.steer, self._id, "resume")

    def _ask_about_a_failed_seat(self) -> None:
        if self._failed:
            self._display.tell(f"{self._failed[0].name}: {CHOICES}", "bold")
