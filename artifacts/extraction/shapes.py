"""The schema that an extraction asks the model for, and the parser of its reply."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, OnErrorOmit, StringConstraints, ValidationError
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import from_json

from artifacts.tasks import LONGEST_TITLE
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import as_invalid


def _numbers(value: object) -> object:
    """Reads message numbers from any value, since models also write "#3" and "3, 4"."""
    return [int(each) for each in re.findall(r"(?<![\w.-])\d{1,6}(?![\w.])", str(value))]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _storable(text: object) -> object:
    return text.replace("\0", "").strip() if isinstance(text, str) else "" if text is None else text


Words = Annotated[str, BeforeValidator(_storable)]
Phrase = Annotated[Words, StringConstraints(min_length=1), AfterValidator(_one_line)]
Hint = Annotated[str, BeforeValidator(lambda text: _storable(text) if isinstance(text, str) else "")]
Sources = Annotated[list[int], BeforeValidator(_numbers)]


class Item(BaseModel):
    title: Annotated[Phrase, AfterValidator(lambda title: title[:LONGEST_TITLE].strip())]
    content: Words = ""
    sources: Sources = []


class Task(Item):
    assignee: Hint = ""
    due: Hint = ""


class Change(BaseModel):
    kind: Literal["added", "dropped", "changed"]
    text: Phrase
    sources: Sources = []


class Extracted(BaseModel):
    """One unreadable item must not cost the others."""

    headline: Annotated[Words, AfterValidator(_one_line)]
    changes: list[OnErrorOmit[Change]] = []
    tasks: list[OnErrorOmit[Task]] = []
    pages: list[OnErrorOmit[Item]] = []
    offered: SkipJsonSchema[int] = 0  # with the unreadable ones


def read_extracted(reply: str) -> Extracted:
    """Parses the model's reply, or raises `Invalid`.

    Where the schema was not enforced, the object may stand in a code fence or between remarks.
    """
    try:
        fields = from_json(reply[max(reply.find("{"), 0) : reply.rfind("}") + 1 or None])
    except ValueError as error:
        raise Invalid(f"It is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Invalid("It is no JSON object.")
    lists = {name: fields.get(name) or [] for name in ("changes", "tasks", "pages")}
    offered = sum(len(each) for each in lists.values() if isinstance(each, list))
    try:
        return Extracted.model_validate({**fields, **lists, "offered": offered})
    except ValidationError as error:
        raise as_invalid(error.errors()[0]) from None


def schema(*, bounded: bool, numbers: Sequence[int]) -> dict[str, Any]:
    """Returns the reply's JSON schema, in the subset that every provider takes.

    `bounded` limits its lengths. A small model needs that to ever end, and some others refuse it.
    """
    whole = Extracted.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = whole["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        match node["type"]:
            case "object":
                left_out = ("assignee", "due") if bounded else ()  # it would have to invent them
                properties = {name: plain(each) for name, each in node["properties"].items() if name not in left_out}
                return {
                    "type": "object",
                    "properties": properties,
                    "required": [*properties],
                    "additionalProperties": False,
                }
            case "array" if bounded and node["items"].get("type") == "integer":
                return {"type": "array", "items": {"enum": list(numbers)}, "minItems": 1, "maxItems": 2}
            case "array":
                return {"type": "array", "items": plain(node["items"]), **({"maxItems": 2} if bounded else {})}
            case "string" if bounded and "enum" not in node:
                return {"type": "string", "minLength": 1, "maxLength": 200}
        return {name: value for name, value in node.items() if name in ("type", "enum")}

    return plain(whole)
