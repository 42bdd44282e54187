"""Reads a CSV file with a persona in each row, as awesome-chatgpt-prompts has."""

import re
from collections.abc import Iterator

from meetingroom.lib.errors import Invalid
from meetingroom.lib.tables import find_table
from personas.cards.card import ImportedCard, NoPersona, found

_VARIABLE = re.compile(r"\$\{([^{}:\n]{1,80})(?::([^{}]{0,500}))?\}")
# A sample task at the end, which a seat would answer in place of the room's question.
_FIRST_TASK = re.compile(r"(?<=[.!?\"]) +My first (?:\w+ ){1,3}?(?:(?:is|are|will be)\b|[–-])[^\n]{0,400}\Z")


def read_table(text: str, group: str) -> Iterator[ImportedCard | Invalid]:
    table = find_table(text, lambda names: "prompt" in names and bool({"act", "name"} & names))
    if table is None:
        raise NoPersona("It has no header row with the columns act and prompt.")
    for row in table.rows():
        if isinstance(row, Invalid):
            yield row
        else:
            line, cells = row
            yield _persona(cells["act" if "act" in cells else "name"], cells["prompt"], group, line)


def _persona(name: str, prompt: str, group: str, line: int) -> ImportedCard | Invalid:
    filled = _VARIABLE.sub(lambda match: match[2] or match[1], prompt.strip())
    kept = _FIRST_TASK.sub("", filled)
    remarks = ["Its variables were filled in."] * (filled != prompt.strip()) + ["Its sample task was left out."] * (
        kept != filled
    )
    try:
        return found("", remarks, name=name.replace("`", ""), summary=kept, group=group, prompt=kept)
    except Invalid as error:
        return Invalid(f"Line {line}: {error}")
