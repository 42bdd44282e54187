"""What a converter gives, and the wording that all of them use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

HIDDEN = "Its hidden text was left out."
MOST_NAMED = 10
_ROMAN = (("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


@dataclass(frozen=True)
class Rendering:
    """A picture as seats get it."""

    page: int  # counted from 1. The page's last line stands for it
    media_type: str
    width: int
    height: int
    base64: str = field(repr=False)


@dataclass
class Conversion:
    pages: list[str]
    remarks: list[str] = field(default_factory=list)  # what was not read, or had to be guessed
    pictures: list[Rendering] = field(default_factory=list)
    is_paged: bool = False  # or else its pages are no pages to the reader


def unread(count: int, noun: str) -> str:
    if count == 1:
        return f"Its {noun} was not read."
    return f"Its {count:,} {noun}s were not read." if count else ""


def listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return ", ".join(str(name)[:100] for name in names[:MOST_NAMED]) + more


def comment(author: str, text: str, *, on: str = "") -> str:
    return (
        " ".join(f"[Comment {on and f'on {on}'} {author and f'by {author}'}".split()) + f": {' '.join(text.split())}]"
    )


def table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def list_label(marker: str, number: int) -> str:
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif marker.endswith("roman") and 0 < number < 40:
        label = ""
        for sign, worth in _ROMAN:
            label, number = label + sign * (number // worth), number % worth
    return "-" if marker == "bullet" else f"{label.upper() if marker.startswith('upper') else label}."
