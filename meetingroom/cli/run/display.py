"""A session in a terminal: posted messages scroll by, and drafts move in a region below them. Piped, it is plain."""

import asyncio
import time
from textwrap import shorten

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.text import Text

from meetingroom.cli.terminal import WIDEST, print_markdown, say, stderr, without_controls
from rooms.protocol.rankings import ranking_in_words
from rooms.types import events
from rooms.types.replies import FormOut, MessageOut, SessionOut

COLOURS = ("blue", "red", "green", "magenta", "yellow", "cyan", "hot_pink3", "chartreuse4")  # as the page's hues


class Display:
    def __init__(self, session: SessionOut, console: Console) -> None:
        self._session, self._console = session, console
        self._seats = {seat.id: seat for seat in session.seats}
        self._sides = {seat.id: seat.side for seat in session.seats}
        self._colours = dict(zip(self._seats, COLOURS, strict=False))
        self._drafts: dict[int, str] = {}
        self._activities: dict[int, str] = {}
        self._since: dict[int, float] = {}  # when each activity began
        self._last_said: object = None
        self._typing: str | None = None
        self._live = Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)

    def __enter__(self) -> None:
        say(f"The room: {self._session.url}", "dim")
        if self._session.status == "queued":
            say("Too many sessions are running. This one starts when another ends.")
        self._print(Text(without_controls(self._session.topic) + "\n", "bold"))
        if self._console.is_interactive:
            self._live.start()

    def __exit__(self, *_: object) -> None:
        if self._live.is_started:
            self._live.update("")
            self._live.stop()

    def show_typing(self, line: str) -> None:
        if not self._live.is_started:  # the transcript is going elsewhere, so the line is echoed by itself
            stderr.file.write(f"\r\x1b[K{without_controls(line)}" if line or self._typing else "")
            stderr.file.flush()
        self._typing = line
        self._redraw()

    def show(self, event: events.Event) -> None:
        match event:
            case events.SeatJoined(seat=seat):
                self.tell(f"{self._name(seat)} has joined.", "dim")
            case events.TurnStarted(seat=seat, model=None) if self._seats[seat].kind == "agent":
                self._drafts[seat], self._activities[seat] = "", "has the floor"
            case events.TurnStarted(seat=seat, model=None):
                self.tell(f"It is {self._name(seat)}'s turn, in the room's page: {self._session.url}")
            case events.TurnStarted(seat=seat, reask=False):
                self._drafts[seat], self._activities[seat] = "", ""
            case events.Draft(seat=seat, offset=offset, text=text):
                self._drafts[seat] = self._drafts.get(seat, "")[:offset] + text
            case events.Activity(seat=seat, text=text, fraction=fraction):
                self._drafts.setdefault(seat, "")
                self._activities[seat], self._since[seat] = text, time.monotonic()
                self._say_activity(seat, text, fraction)
            case events.ToolCalled(seat=seat, tool=tool, arguments=arguments, failed=failed, evidence=id_):
                step = " ".join(f"{tool} {arguments or ''}".split())[:160]
                self.tell(f"{self._name(seat)}: {step}{' (failed)' * failed}{f' [{id_}]' * bool(id_)}", "dim")
            case events.TurnHeld(seat=seat):
                self._activities[seat] = "written; posted when the round closes"
            case events.MessagePosted(seat=seat, message=message):
                self._drafts.pop(seat or 0, None)
                self.show_message(message)
            case events.CsoPassed(seat=seat, error=error):
                self._drafts.pop(seat, None)
                self.tell(f"The CSO could not be heard: {error}" if error else "The CSO has nothing to add.")
            case events.SessionRoundsAdded(rounds=rounds):
                self.tell(f"It now has {rounds} rounds.")
            case events.ObjectionOverruled(objection=objection, by=by):
                self.tell(f"{by} overruled {objection}.")
            case events.SeatSkipped(seat=seat):
                self._drafts.pop(seat, None)
                self.tell(f"{self._name(seat)} takes no more turns.")
            case events.TurnFailed(seat=seat, error=error, retry_at=retry_at, at=at):
                self._drafts.pop(seat, None)
                if retry_at and at:
                    wait = (retry_at - at).total_seconds()
                    self.tell(f"{self._name(seat)}: {error}" + f" Trying again in {wait:.1f} s." * (wait > 0.05))
            case events.SeatReplaced(seat=seat, model=model, reason=reason):
                self.tell(f"{self._name(seat)} goes on with {model}. {reason}")
            case events.SessionStalled(seconds=seconds, waiting_for=awaited):
                self.tell(f"Silent for {seconds} s. It waits for {', '.join(each.name for each in awaited)}.")
            case events.SessionPaused(reason=reason) | events.SessionWrappingUp(reason=reason):
                self.tell(reason)
        self._redraw()

    async def keep_time(self) -> None:
        """Redraws each second while a model thinks, since it sends nothing that would move its clock."""
        while True:
            await asyncio.sleep(1)
            if "thinking" in self._activities.values():
                self._redraw()

    def _redraw(self) -> None:
        if self._live.is_started:
            hint = Text("Type to steer, or /help", "dim")
            line = Text(without_controls(self._typing)[-self._console.width + 3 :]) if self._typing else hint
            prompt = [] if self._typing is None else [Text.assemble(("> ", "bold"), line)]
            self._live.update(Group(*map(self._draft, sorted(self._drafts)), *prompt), refresh=True)

    def show_ending(self) -> None:
        session = self._session
        if session.result:
            verdict = f": {state.replace('_', ' ')}" if (state := session.verdict or session.firmness) else ""
            self._print(Text(f"Result{verdict}", "bold underline"))
            self._print_markdown(session.result)
        elif session.error:
            say(f"Failed. {session.error}", "red")
        else:
            say("Stopped. What was said is kept.", "yellow")

    def show_message(self, message: MessageOut) -> None:
        part = message.phase if message.phase != "discussion" else f"round {message.round}"
        to = f"to {self._name(message.to)}" if message.to else ""
        detail = " · ".join(filter(None, [f"#{message.number}", part, to, message.model]))
        self._print(self._heading(message.seat or 0, detail, message))
        checked = [
            f"quote {'found' if each.found else 'NOT FOUND'} at {each.path}"
            + (f" p. {each.page}" if each.page else f":{each.line}" * bool(each.line))
            + f": {shorten(each.quote, 60, placeholder='…')}"
            for each in message.quotes
            if each.found is not None
        ]
        checked += [f"it cites {each.id}, and there is NO SUCH EVIDENCE" for each in message.evidence if not each.found]
        self._print_markdown(_readable(message), [*checked, *_about_its_form(message.form), *message.notes])

    def _name(self, seat_id: int) -> str:
        return self._seats[seat_id].name if seat_id in self._seats else "CSO"

    def _heading(self, seat_id: int, detail: str, message: MessageOut | None = None) -> Text:
        name, side = (message.author, message.side) if message else (self._name(seat_id), self._sides.get(seat_id))
        style = f"bold {self._colours.get(seat_id, 'reverse')}"
        return Text.assemble(
            (without_controls(f"{name} ({side})" if side else name), style), " ", (without_controls(detail), "dim")
        )

    def _draft(self, seat: int) -> RenderableType:
        """Draws a draft's last lines: a live region taller than the screen cannot be redrawn."""
        height = max((self._console.height - 3) // len(self._drafts) - 2, 1)
        width = min(self._console.width, WIDEST) - 2
        lines = Text(without_controls(self._drafts[seat][-height * width :].strip())).wrap(self._console, width)[
            -height:
        ]
        activity = self._activities.get(seat) or "writing…"
        if activity == "thinking":
            activity += " · {}:{:02}".format(*divmod(int(time.monotonic() - self._since[seat]), 60))
        heading = self._heading(seat, activity)
        return Group(heading, Padding(Group(*lines), (0, 0, 1, 2), expand=False))

    def _print_markdown(self, text: str, notes: list[str] | None = None) -> None:
        print_markdown(self._console, text, indent=2)
        for note in notes or []:
            self._print(Text(f"  ({note})", "dim"))
        self._print(Text())

    def _print(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)

    def _say_activity(self, seat: int, text: str, fraction: float | None) -> None:
        step = text if fraction is None else int(fraction * 10)  # a log gets a download in ten lines
        if text and step != self._last_said and not self._live.is_started:
            self._last_said = step
            say(f"{self._name(seat)}: {text}", "dim")

    def tell(self, text: str, style: str = "yellow") -> None:
        if self._live.is_started:
            self._print(Text(without_controls(text), style))  # through the console that knows where the live region is
        else:
            say(text, style)


def _readable(message: MessageOut) -> str:
    """Returns a message's text. A ballot's letters are spelt out, since each voter has its own."""
    if not ((form := message.form) and form.ranking and form.ranked):
        return message.content
    return f"{form.reason}\n\nRanking: {ranking_in_words(form.ranking, form.ranked)}".strip()


def _about_its_form(form: FormOut | None) -> list[str]:
    """Says what a second call found a turn to have decided, since its text does not show that."""
    if not (form and form.second_call):
        return []
    verdict = {True: "it accepts", False: "it does not accept", None: ""}[form.accepts]
    said = verdict or form.conclusion or ", ".join(form.ranked or form.ranking or ()) or "nothing is counted"
    return [f"{'No form could be had' if form.source == 'none' else 'Asked for its form'}: {said}."]
