"""A persona as Markdown: optional frontmatter, then the prompt."""

from typing import Any

from pydantic import Field, field_validator

from meetingroom.lib import frontmatter
from meetingroom.lib.validation import Input, Line, Text, validate


class Card(Input):
    name: Line = Field(max_length=60)
    summary: Line = Field("", max_length=200)
    group: Line = Field("", max_length=60)
    tags: list[Line] = Field(default_factory=list)
    prompt: Text = Field(min_length=1)

    @field_validator("tags", mode="before")
    @classmethod
    def _listed(cls, tags: Any) -> Any:
        return tags.split(",") if isinstance(tags, str) else tags


def read_card(source: str, slug: str) -> Card:
    document = frontmatter.parse(source)
    with document.naming_lines():
        return validate(Card, {"name": slug.replace("-", " ").capitalize(), **document.fields, "prompt": document.body})
