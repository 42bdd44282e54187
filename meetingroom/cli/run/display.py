"""A session in a terminal: posted messages scroll by, and drafts move in a region below them. Piped, it is plain."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from markdown_it import MarkdownIt
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.text import Text

from meetingroom.cli.terminal import harmless, say
from rooms.schemas import SessionOut
from rooms.templatetags.rooms import usd

COLOURS = ("blue", "red", "green", "magenta", "yellow", "cyan", "hot_pink3", "chartreuse4")  # as the page's hues
WIDEST = 100
_PARSER = MarkdownIt("js-default").disable("image")


class Display:
    def __init__(self, session: SessionOut, console: Console) -> None:
        self._session, self._console = session, console
        self._seats = {seat.id: seat for seat in session.seats}
        self._colours = dict(zip(self._seats, COLOURS, strict=False))
        self._drafts: dict[int, str] = {}
        self._activities: dict[int, str] = {}
        self._last_said: object = None
        self._live = Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)

    def __enter__(self) -> None:
        say(f"The room: {self._session.url}", "dim")
        if self._session.status == "queued":
            say("Too many sessions are running. This one starts when another ends.")
        self._print(Text(harmless(self._session.topic) + "\n", "bold"))
        if self._console.is_interactive:
            self._live.start()

    def __exit__(self, *_: object) -> None:
        if self._live.is_started:
            self._live.update("")
            self._live.stop()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Leaves the cursor alone while the user types."""
        was_live = self._live.is_started
        self.__exit__()
        yield
        if was_live:
            self._live.start()

    def show(self, frame: dict[str, Any]) -> None:
        match frame:
            case {"type": "turn.started", "seat": seat, "reask": False}:
                self._drafts[seat], self._activities[seat] = "", ""
            case {"type": "draft", "seat": seat, "offset": offset, "text": text}:
                self._drafts[seat] = self._drafts.get(seat, "")[:offset] + text
            case {"type": "activity", "seat": seat, "text": text, "fraction": fraction}:
                self._drafts.setdefault(seat, "")
                self._activities[seat] = text
                self._say_activity(seat, text, fraction)
            case {"type": "turn.held", "seat": seat}:
                self._activities[seat] = "written; posted when the round closes"
            case {"type": "message.posted", "message": message}:
                self._drafts.pop(message["seat"], None)
                self._show_message(message)
            case {"type": "turn.failed", "seat": seat, "error": error, "retry_at": retry_at, "at": at}:
                self._drafts.pop(seat, None)
                if retry_at:
                    wait = (datetime.fromisoformat(retry_at) - datetime.fromisoformat(at)).total_seconds()
                    self._say(f"{self._seats[seat].name}: {error} Trying again in {max(wait, 0):.1f} s.")
            case {"type": "seat.replaced", "seat": seat, "model": model, "reason": reason}:
                self._say(f"{self._seats[seat].name} goes on with {model}. {reason}")
            case {"type": "session.paused", "reason": reason}:
                self._say(reason)
        if self._live.is_started:
            self._live.update(Group(*map(self._draft, sorted(self._drafts))), refresh=True)

    def show_ending(self) -> None:
        session = self._session
        if session.result:
            verdict = f": {session.verdict.replace('_', ' ')}" if session.verdict else ""
            self._print(Text(f"Result{verdict}", "bold underline"))
            self._print_markdown(session.result)
        elif session.error:
            say(f"Failed. {session.error}", "red")
        else:
            say("Stopped. What was said is kept.", "yellow")
        tokens = session.usage.input_tokens + session.usage.output_tokens
        say(f"{tokens:,} tokens, {usd(session.usage.usd)}. {session.url}", "dim")

    def _show_message(self, message: dict[str, Any]) -> None:
        part = message["phase"] if message["phase"] != "discussion" else f"round {message['round']}"
        self._print(self._heading(message["seat"], f"#{message['number']} · {part} · {message['model']}"))
        self._print_markdown(message["content"], message["notes"])

    def _heading(self, seat_id: int, detail: str) -> Text:
        seat = self._seats[seat_id]
        name = harmless(f"{seat.name} ({seat.side})" if seat.side else seat.name)
        return Text.assemble((name, f"bold {self._colours[seat_id]}"), " ", (harmless(detail), "dim"))

    def _draft(self, seat: int) -> RenderableType:
        """Only its last lines: a live region taller than the screen cannot be redrawn."""
        height = max((self._console.height - 2) // len(self._drafts) - 2, 1)
        width = min(self._console.width, WIDEST) - 2
        lines = Text(harmless(self._drafts[seat][-height * width :].strip())).wrap(self._console, width)[-height:]
        heading = self._heading(seat, self._activities.get(seat) or "writing…")
        return Group(heading, Padding(Group(*lines), (0, 0, 1, 2), expand=False))

    def _print_markdown(self, text: str, notes: list[str] | None = None) -> None:
        if self._console.is_terminal:
            self._console.print(Padding(_markdown(text), (0, 0, 0, 2)), width=min(self._console.width, WIDEST))
        else:
            self._console.file.write(harmless(text) + "\n")
        for note in notes or []:
            self._print(Text(f"  ({note})", "dim"))
        self._print(Text())

    def _print(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)

    def _say_activity(self, seat: int, text: str, fraction: float | None) -> None:
        step = text if fraction is None else int(fraction * 10)  # a log gets a download in ten lines
        if text and step != self._last_said and not self._live.is_started:
            self._last_said = step
            say(f"{self._seats[seat].name}: {text}", "dim")

    def _say(self, text: str) -> None:
        if self._live.is_started:
            self._print(Text(harmless(text), "yellow"))  # through the console that knows where the live region is
        else:
            say(text, "yellow")


def _markdown(text: str) -> Markdown:
    # Rich's own parser would drop whatever looks like HTML, such as Vec<T>, and run marker lines together.
    rendered = Markdown("", hyperlinks=False)
    rendered.parsed = _PARSER.parse(harmless(text))
    for token in (child for block in rendered.parsed for child in block.children or []):
        if token.type == "softbreak":
            token.type = "hardbreak"
    return rendered
