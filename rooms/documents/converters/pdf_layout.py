"""Lays a page's phrases out as lines, and as the rows of a table where they stand in columns.

No phrase is dropped, and running text keeps the order in which it was drawn.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from rooms.documents.converters.conversion import table_row
from rooms.documents.converters.pdf_glyphs import RIGHT_TO_LEFT
from rooms.documents.converters.pdf_phrases import Phrase

PROSE_LINES, PROSE_WIDTH = 6, 12  # a stack of so many phrases, so many ems wide, is running text
TALLEST_CELL = 12  # lines
WIDEST_ROW_GAP = 3  # ems
_LIST_MARK = re.compile(r"[-–•▪●■➢*\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]")


@dataclass
class Line:
    phrases: list[Phrase]
    is_prose: bool = False

    @property
    def first(self) -> Phrase:
        return self.phrases[0]


@dataclass
class _Column:
    left: float
    right: float
    cells: dict[int, str] = field(default_factory=dict)  # by row

    def shares(self, other: "Phrase | _Column") -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def lines_up_with(self, other: "_Column") -> bool:
        return min(abs(self.left - other.left), abs(self.right - other.right)) < 1

    @property
    def is_a_heading(self) -> bool:
        return len(self.cells) == 1 and any(map(str.isalpha, *self.cells.values()))


class Layout:
    """Remembers the last table of a page, since its rest on the next may have no header, and an empty column."""

    def __init__(self) -> None:
        self._last_table: list[_Column] = []

    def of_page(self, phrases: Sequence[Phrase]) -> list[str]:
        carried, self._last_table, texts = self._last_table, [], list[str]()
        for turn in dict.fromkeys(each.turn for each in phrases):
            for block in _blocks(_lines([each for each in phrases if each.turn == turn])):
                columns = _columns(block)
                continued = _continued(carried, columns, block)
                if len({row for each in columns[1:] for row in each.cells}) > 1:
                    carried, self._last_table = [], continued or columns
                texts += _written(block, continued or columns, goes_on=bool(continued))
        return texts


def _continued(table: list[_Column], columns: list[_Column], block: list[Line]) -> list[_Column]:
    """Returns the table's columns with the block's cells, if it lacks some and has no others."""
    places = [[at for at, each in enumerate(table) if each.shares(column) > 0] for column in columns]
    if not 1 < len(columns) < len(table) or any(len(each) != 1 for each in places):
        return []
    cells = {at: column.cells for (at,), column in zip(places, columns, strict=True)}
    # A lone line may as well be the page's heading.
    is_lined_up = block[1:] or all(table[at].lines_up_with(it) for (at,), it in zip(places, columns, strict=True))
    if len(cells) < len(columns) or not is_lined_up:
        return []
    return [replace(each, cells=cells.get(at, {})) for at, each in enumerate(table)]


def _stacks(phrases: Sequence[Phrase]) -> Iterator[list[Phrase]]:
    """Yields the runs of phrases of which each stands just below the one before."""
    stack: list[Phrase] = []
    for phrase in phrases:
        if stack and not (phrase.overlaps(stack[-1]) and 0 < stack[-1].baseline - phrase.baseline < 3 * phrase.size):
            yield stack
            stack = []
        stack.append(phrase)
    yield stack


def _lines(phrases: Sequence[Phrase]) -> list[Line]:
    """Puts each phrase in the latest line at its height, unless they belong to different columns of running text."""
    lines: list[Line] = []
    for stack in _stacks(phrases):
        is_prose = len(stack) >= PROSE_LINES and median((it.right - it.left) / it.size for it in stack) > PROSE_WIDTH
        for phrase in stack:
            age, line = next(((age, it) for age, it in enumerate(reversed(lines)) if _is_level(it, phrase)), (0, None))
            if line and (phrase.is_laid_over or _may_join(phrase, line, age, is_prose)):
                line.phrases.append(phrase)
            elif phrase.is_laid_over:
                above = [at for at, each in enumerate(lines, 1) if each.first.baseline > phrase.baseline]
                lines.insert(min(above, key=lambda at: lines[at - 1].first.baseline, default=0), Line([phrase]))
            else:
                lines.append(Line([phrase], is_prose))
    return [_tidied(line) for line in lines]


def _is_level(line: Line, phrase: Phrase) -> bool:
    leeway = max(line.first.size, phrase.size) * (0.7 if phrase.is_laid_over else 0.4)
    return abs(line.first.baseline - phrase.baseline) < leeway


def _may_join(phrase: Phrase, line: Line, age: int, is_prose: bool) -> bool:
    is_of_its_column = age == 0 if is_prose else age < TALLEST_CELL or not line.is_prose
    return is_of_its_column and not any(map(phrase.overlaps, line.phrases))


def _tidied(line: Line) -> Line:
    first, *rest = line.phrases = sorted(line.phrases, key=lambda each: each.left)
    if len(rest) == 1 and _LIST_MARK.fullmatch(first.text):
        line.phrases = [replace(first, right=rest[0].right, text=f"{first.text} {rest[0].text}")]
    return line


def _blocks(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Yields the runs of lines that may be one table. Each begins with a line of several phrases, or is one line."""
    block: list[Line] = []
    fullest: list[Phrase] = []
    for line in lines:
        if block and not _belongs(line, block[-1], fullest):
            yield block
            block, fullest = [], []
        block.append(line)
        fullest = max(fullest, line.phrases, key=len)
    yield block


def _belongs(line: Line, above: Line, fullest: list[Phrase]) -> bool:
    if len(fullest) < 2:
        return False
    if line.phrases[1:]:  # one with more columns than the table so far begins another
        return all(sum(map(each.overlaps, line.phrases)) < 2 for each in fullest) or len(line.phrases) <= len(fullest)
    is_near = abs(above.first.baseline - line.first.baseline) < WIDEST_ROW_GAP * line.first.size
    return is_near and sum(map(line.first.overlaps, fullest)) < 2


def _written(block: list[Line], columns: list[_Column], *, goes_on: bool) -> Iterator[str]:
    letters = [each for line in block for phrase in line.phrases for each in phrase.text if each.isalpha()]
    step = -1 if len(RIGHT_TO_LEFT.findall("".join(letters))) > len(letters) / 2 else 1
    rows = {row for column in columns[::step][1:] for row in column.cells}
    for row, line in enumerate(block):
        if (len(rows) > 1 or goes_on) and row <= max(rows):
            yield table_row([each.cells.get(row, "") for each in columns[::step]])
        else:
            yield "  ".join(each.text for each in line.phrases[::step])


def _columns(block: list[Line]) -> list[_Column]:
    columns: list[_Column] = []
    for row, line in sorted(enumerate(block), key=lambda each: -len(each[1].phrases)):
        for phrase in line.phrases:
            free = [each for each in columns if each.shares(phrase) > 0 and row not in each.cells]
            if not free:
                columns.append(column := _Column(phrase.left, phrase.right))
            elif len(free) == 1:
                column = free[0]
                column.left, column.right = min(column.left, phrase.left), max(column.right, phrase.right)
            else:
                column = min(free, key=lambda each: each.left)  # it spans them
            column.cells[row] = phrase.text
    # A heading may be set to the left and its numbers to the right.
    joined: list[_Column] = []
    for column in sorted(columns, key=lambda each: each.left):
        last = joined[-1] if joined else None
        if last and (last.is_a_heading or column.is_a_heading) and last.cells.keys().isdisjoint(column.cells):
            last.cells, last.right = last.cells | column.cells, max(last.right, column.right)
        else:
            joined.append(column)
    return joined
