"""A CSV file with a persona in each row, as awesome-chatgpt-prompts has."""

import csv
import re
from collections.abc import Iterator
from io import StringIO

from meetingroom.lib.batches import LARGEST_FILE
from meetingroom.lib.errors import Invalid
from personas.cards.card import Found, NoPersona, found

MOST_LINES_ABOVE = 20
_VARIABLE = re.compile(r"\$\{([^{}:\n]{1,80})(?::([^{}]{0,500}))?\}")
# A sample task at the end, which a seat would answer in place of the room's question.
_FIRST_TASK = re.compile(r"(?<=[.!?\"]) +My first (?:\w+ ){1,3}?(?:(?:is|are|will be)\b|[–-])[^\n]{0,400}\Z")

csv.field_size_limit(LARGEST_FILE)


def read_table(text: str, group: str) -> Iterator[Found | Invalid]:
    lines = text.split("\n")
    above, delimiter, header = _header_in(lines)
    name_at, prompt_at = header.index("act" if "act" in header else "name"), header.index("prompt")
    rows = csv.reader(StringIO("\n".join(lines[above:])), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in rows:
            cells = [*row, *[""] * len(header)]
            if any(cell.strip() for cell in cells[len(header) :]):
                yield Invalid(f"Line {line}: It has more cells than the header. Quote a text that holds {delimiter!r}.")
            elif any(cell.strip() for cell in row) and [cell.strip().lower() for cell in row] != header:
                yield _persona(cells[name_at], cells[prompt_at], group, line)
            line = above + rows.line_num + 1
    except csv.Error:
        yield Invalid(f"Line {line}: A quote is not closed, or text follows it, so nothing from here on was read.")


def _header_in(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:MOST_LINES_ABOVE], 1):
        for delimiter in ",;\t|":
            header = [
                cell.strip().lower()
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if "prompt" in header and {"act", "name"} & set(header):
                return number, delimiter, header
    raise NoPersona("It has no header row with the columns act and prompt.")


def _persona(name: str, prompt: str, group: str, line: int) -> Found | Invalid:
    filled = _VARIABLE.sub(lambda match: match[2] or match[1], prompt.strip())
    kept = _FIRST_TASK.sub("", filled)
    remarks = ["Its variables were filled in."] * (filled != prompt.strip()) + ["Its sample task was left out."] * (
        kept != filled
    )
    try:
        return found("", remarks, name=name.replace("`", ""), summary=kept, group=group, prompt=kept)
    except Invalid as error:
        return Invalid(f"Line {line}: {error}")
