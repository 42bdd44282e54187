import re

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

WIDEST = 100
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Raises, so that a session is stopped on the way out. Rich would exit from whichever thread wrote."""
        self.quiet = True
        raise BrokenPipeError


stdout = _Console(highlight=False)
stderr = _Console(highlight=False, stderr=True)


def without_controls(text: str) -> str:
    """Without the control characters through which a model's text could command the terminal."""
    return _CONTROL.sub("", text)


def say(text: str, style: str = "") -> None:
    """Progress and errors."""
    stderr.print(Text(without_controls(text), style), soft_wrap=True)


def print_finding(grade: str, part: str, text: str, remedy: str) -> None:
    """A row of `doctor` or of `provider check`."""
    style = {"ok": "green", "note": "yellow", "skipped": "dim"}.get(grade, "bold red")
    stdout.print(Text.assemble((f"{grade:<8}", style), f"{part:<10}", without_controls(text)), soft_wrap=True)
    if remedy:
        stdout.print(Text(f"{'':<18}{without_controls(remedy)}"), soft_wrap=True)


def print_markdown(console: Console, text: str, *, indent: int = 0) -> None:
    """Styles it in a terminal. A pipe gets it as it was written."""
    if console.is_terminal:
        from meetingroom.cli.run.markdown import styled

        if markdown := styled(text):
            return console.print(Padding(markdown, (0, 0, 0, indent)), width=min(console.width, WIDEST))
    print(without_controls(text), file=console.file, flush=True)
    return None
