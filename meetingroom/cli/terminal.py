import re

from rich.console import Console
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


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
