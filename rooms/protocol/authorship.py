"""Cuts a reply where it begins to write as another speaker, since only the server says who speaks."""

import re
from collections.abc import Iterable

from rooms.protocol.form_reader import WrittenTurn
from rooms.protocol.formats import format_named
from rooms.protocol.forms import FormKind
from rooms.protocol.lines import Line, ascii_width, joined, split_lines
from rooms.protocol.markers import is_marker
from rooms.protocol.review_markers import is_review_marker
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Seat, Setup
from rooms.protocol.verdict_markers import verdict_in

RESERVED_NAMES = ("Boss", "CSO")


def own_words(text: str, turn: Turn, setup: Setup, truncated: bool) -> WrittenTurn:
    """Splits a reply into the seat's own lines, without its name label, and the rest written as someone else."""
    own_names, text = _names([turn.seat]), text.strip()
    if label := _speaker_label(own_names).match(ascii_width(text)):
        text = text[label.end() :].strip()
    topics = {role.name for role in format_named(setup.format).roles if role.is_a_topic}
    others = (_names(setup.seats) | {name.casefold() for name in RESERVED_NAMES}) - own_names
    roles, other = {name for seat in setup.seats for name in (seat.role, seat.title)}, _speaker_label(others)

    def speaks_as_another(line: Line) -> bool:
        if not (label := other.match(line.narrow) if line.own else None):
            return False
        name, rest = label["name"].casefold(), line.text[label.end() :].strip()
        if verdict_in(Line(rest, own=True)):
            return True
        # "**Security**: …" heads a part of the seat's own turn, and so may any role's name in a review.
        is_a_heading = name in roles and turn.form is FormKind.REVIEW and re.search(r"[#*_]", label[0])
        if name in topics or (is_a_heading and not re.match(r"(?:I|We)\b", rest)):
            return False
        return not (is_marker(line) or (is_review_marker(line) and verdict_in(line) is None))

    lines = split_lines(text)
    end = next((index for index, line in enumerate(lines) if speaks_as_another(line)), len(lines))
    if end == len(lines):
        return WrittenTurn(lines, (), truncated)
    return WrittenTurn(split_lines(joined(lines[:end])), lines[end:])


def _names(seats: Iterable[Seat]) -> set[str]:
    return {name.casefold() for seat in seats for name in (seat.name, seat.role, seat.title)}


def _speaker_label(names: set[str]) -> re.Pattern[str]:
    """Matches `Analyst:`, `**Analyst (analyst):**` or `[#3] Analyst:`. A list item only reports on a seat."""
    choices = "|".join(re.escape(ascii_width(name)) for name in sorted(names))
    return re.compile(
        rf"\s*+(?:#{{1,6}}\s+)?[*_]*+(?:\[#\d+\]\s*)?\[?(?P<name>{choices})\]?[*_]*+"
        r"(?:\s*\([^()\n]*\))?[*_]*+\s?:[*_]*",
        re.IGNORECASE,
    )
