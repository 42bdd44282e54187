"""The validated persona card that every file reader produces."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator

from meetingroom.lib.errors import Invalid
from meetingroom.lib.frontmatter import check_size
from meetingroom.lib.validation import Input, Line, Text, validate

LONGEST_NAME, LONGEST_SUMMARY, MOST_TAGS = 60, 200, 20


class NoPersona(Invalid):
    """The file is of another kind, which is no error if it only came along in a folder."""


class Card(Input):
    """A persona's text fields, validated."""

    name: Line = Field(min_length=1, max_length=LONGEST_NAME)
    summary: Line = Field("", max_length=LONGEST_SUMMARY)
    group: Line = Field("", max_length=LONGEST_NAME)
    tags: list[Line] = Field(default_factory=list)
    prompt: Text = Field(min_length=1)

    @field_validator("tags", mode="before")
    @classmethod
    def _listed(cls, tags: Any) -> Any:
        return tags.split(",") if isinstance(tags, str) else tags

    @field_validator("tags")
    @classmethod
    def _tidy(cls, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tag[:LONGEST_NAME] for tag in tags if tag))[:MOST_TAGS]


@dataclass
class ImportedCard:
    """A persona read from a file, with its slug, its picture and remarks on the import."""

    card: Card
    slug: str
    remarks: list[str] = field(default_factory=list)  # what was changed or left out
    picture: bytes = b""


def found(slug: str, remarks: list[str], *, name: Any, prompt: Any, summary: Any = "", **more: Any) -> ImportedCard:
    """Validates a file's fields into an `ImportedCard`. A long name or summary is shortened, and not refused."""
    if isinstance(name, str) and len(" ".join(name.split())) > LONGEST_NAME:
        remarks = [*remarks, "Its name was shortened."]
    if isinstance(prompt, str) and not prompt.strip():
        raise Invalid("It has no text that describes the persona.")
    card = validate(
        Card, {"name": _cut(name, LONGEST_NAME), "summary": _cut(summary, LONGEST_SUMMARY), "prompt": prompt, **more}
    )
    check_size(len(card.prompt.encode()))
    return ImportedCard(card, slug_of(slug or card.name), remarks)


def slug_of(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text.lower().replace("'", ""))[:70].strip("-.") or "persona"


def _cut(text: Any, length: int) -> Any:
    line = " ".join(text.split()) if isinstance(text, str) else ""
    return text if len(line) <= length else f"{line[: length - 1].rpartition(' ')[0] or line[: length - 1]}…"
