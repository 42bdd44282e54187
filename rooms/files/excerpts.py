"""Formats a file's lines for a seat. Each begins with a bar, so none can pass for a rule, a marker or the Boss."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from meetingroom.lib.tokens import estimate_tokens
from rooms.documents.diffs import rows_of
from rooms.documents.document import Kind
from rooms.models import RoomFile
from rooms.protocol.transcript import Span

_LINE_BREAKS = re.compile(r"[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass(frozen=True)
class Excerpt:
    text: str
    span: Span  # the lines that are in it whole; none, if the first alone was too long
    next: int  # where to go on


def on_one_line(line: str) -> str:
    return _LINE_BREAKS.sub("\ufffd", line)


def excerpt(file: RoomFile, first: int, last: int, *, room: int) -> Excerpt:
    """Returns as many of the lines `first` to `last` as fit in `room` tokens, under a heading."""
    lines: list[str] = []
    left = (room - estimate_tokens(_heading(file, first, last))) * 3
    for line in _numbered(file, first, last):
        if (size := len(line.encode()) + 1) > left:
            if not lines:
                cut = f"{line.encode()[: max(left, 0)].decode(errors='ignore')} [the rest of this line does not fit]"
                return Excerpt(f"{_heading(file, first, first)}\n{cut}", Span(file.pk, first, first - 1), first + 1)
            break
        lines.append(line)
        left -= size
    last = first + len(lines) - 1
    return Excerpt("\n".join([_heading(file, first, last), *lines]), Span(file.pk, first, last), last + 1)


def _heading(file: RoomFile, first: int, last: int) -> str:
    heading = f"[{file.path}, lines {first} to {last} of {file.line_count}"
    if file.kind == Kind.DIFF:
        return (
            f"{heading} of this diff. The number before a bar is the line in the changed file, which is what to cite]"
        )
    return f"{heading}]"


def _numbered(file: RoomFile, first: int, last: int) -> Iterator[str]:
    for part in (each for each in file.parts if each.first <= last and first <= each.last):
        for row in (each for each in rows_of(part, file.lines) if first <= each.number <= last):
            where = f"[within {part.path}]\n" if row.number == first > part.first else ""
            yield f"{where}{row.new or ''}| {on_one_line(row.text)}"
    pages = {line: page for page, line in enumerate(file.pages, 1)}
    pages[first] = sum(start <= first for start in file.pages)
    for number in () if file.parts else range(first, last + 1):
        where = f"[p. {pages[number]}]\n" if pages.get(number) else ""
        yield f"{where}{number}| {on_one_line(file.lines[number - 1])}"
