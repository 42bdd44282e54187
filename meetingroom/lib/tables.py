"""Reads CSV as spreadsheets save it: with any of the usual delimiters, and perhaps a title above the header."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import StringIO

from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import LARGEST_FILE

MOST_LINES_ABOVE, LONGEST_HEADER, MOST_LINES, MOST_CELLS = 20, 2000, 200_000, 2_000_000

csv.field_size_limit(LARGEST_FILE)


@dataclass(frozen=True)
class Table:
    header: list[str]  # in lower case
    delimiter: str
    above: int  # the lines up to and including the header
    body: str

    def rows(self) -> Iterator[tuple[int, dict[str, str]] | Invalid]:
        """Yields each row with its line number, or an error. Empty rows and repeats of the header are passed over."""
        rows = csv.reader(StringIO(self.body), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line, width = self.above + 1, len(self.header)
        try:
            for row in rows:
                if any(cell.strip() for cell in row[width:]):
                    advice = f"Quote a text that holds {self.delimiter!r}."
                    yield Invalid(f"Line {line}: It has more cells than the header. {advice}")
                elif any(cell.strip() for cell in row) and _names(row) != self.header:
                    yield line, dict(zip(self.header, [*row, *[""] * width], strict=False))
                line = self.above + rows.line_num + 1
        except csv.Error:
            yield Invalid(f"Line {line}: A quote is not closed, or text follows it, so nothing from here on was read.")


def find_table(text: str, is_header: Callable[[set[str]], bool]) -> Table | None:
    if text.count("\n") > MOST_LINES:
        raise Invalid(f"It has too many lines: the limit is {MOST_LINES:,}.")
    lines = text.split("\n", MOST_LINES_ABOVE)
    for number, line in enumerate(lines[:MOST_LINES_ABOVE], 1):
        for delimiter in ",;\t|" if len(line) <= LONGEST_HEADER else ():
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if is_header(set(header)):
                if text.count(delimiter) > MOST_CELLS:
                    raise Invalid(f"It has too many cells: the limit is {MOST_CELLS:,}.")
                return Table(header, delimiter, number, "\n".join(lines[number:]))
    return None


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]
