import re

from rich.console import Console
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


def harmless(text: str) -> str:
    """Without the control characters through which a model's text could command the terminal."""
    return _CONTROL.sub("", text)


def say(text: str, style: str = "") -> None:
    """Progress and errors."""
    stderr.print(Text(harmless(text), style), soft_wrap=True)
