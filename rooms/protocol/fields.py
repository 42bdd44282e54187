"""A form as a seat fills it in: an agent's arguments, a person's controls, or a model's JSON."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, ValidationError
from pydantic_core import from_json

from meetingroom.lib.validation import Input, Line, Text
from rooms.protocol import lines
from rooms.protocol.forms import FormKind, RaisedObjection, Resolution, Severity
from rooms.protocol.markers import letters_in, says_nothing
from rooms.protocol.review_markers import SEVERITIES, objection_marker

LONGEST_TITLE = 500
_ONLY_A_PATH = re.compile(r"[^\s:]+\.[A-Za-z]\w{0,7}")
Short = Annotated[Line, StringConstraints(max_length=LONGEST_TITLE)]


class ObjectionFields(Input):
    title: Annotated[Short, Field(min_length=1, description="What is wrong, in one line.")]
    severity: Literal["blocker", "suggestion"] = Field("blocker", description="A blocker must be mended first.")
    detail: Text = Field("", description="Why, with the steps or the input that show it. Markdown.")
    place: Short = Field("", description="As in app/pay.py:12, or plan.pdf p. 3.")
    quote: Text = Field("", description="The exact words at that place, which code checks.")
    fix: Text = ""

    def as_raised(self) -> RaisedObjection:
        """Converts the fields to a `RaisedObjection`.

        The place and the quote are written as a seat would cite them, so that they are checked in the same way.
        """
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.quote))])
        is_a_block = "\n" in self.quote or "`" in self.quote
        quoted = f"\n{fence}\n{self.quote}\n{fence}" if is_a_block else f" `{self.quote}`" * bool(self.quote)
        place = f"{self.place}:1" if _ONLY_A_PATH.fullmatch(self.place) else self.place  # a found quote corrects it
        if self.quote and not re.search(r"\d", place):
            place = f"{place} (a quote with no place in a file, so not checked):"
        parts = dict.fromkeys([self.title, f"{place}{quoted}".strip(), self.detail])
        return RaisedObjection(self.title, "\n\n".join(filter(None, parts)), Severity(self.severity), self.fix)


class ClosingFields(Input):
    id: Annotated[str, StringConstraints(pattern=r"^[Oo][0-9]{1,4}$")]
    resolution: Literal["fixed", "withdrawn"]


Accepts = Annotated[bool | None, Field(description="In a review: whether you accept it as it stands.")]
Objections = Annotated[list[ObjectionFields], Field(max_length=50, description="In a review: your new objections.")]
Closes = Annotated[list[ClosingFields], Field(max_length=200, description="In a review: earlier ones of yours.")]
Ranking = Annotated[
    Annotated[list[Short], Field(max_length=200)] | None,
    Field(description="In a ballot: the candidates' letters, best first. An empty list abstains."),
]
Conclusion = Annotated[
    Short, Field(description="In an answer of a council or a synthesis: your conclusion, in one line.")
]


class FormFields(Input):
    accepts: Accepts = None
    objections: Objections = []
    closes: Closes = []
    ranking: Ranking = None
    conclusion: Conclusion = ""

    @property
    def given(self) -> dict[str, FormKind]:
        """The fields that say something, each with the kind of turn that takes it."""
        said = (name for name in _KINDS if getattr(self, name) not in (None, "", []))
        return {name: _KINDS[name] for name in said}


_KINDS = {
    **dict.fromkeys(("accepts", "objections", "closes"), FormKind.REVIEW),
    "ranking": FormKind.BALLOT,
    "conclusion": FormKind.ANSWER,
}


def schema_of(kind: FormKind, *, letters: Sequence[str], open_ids: Sequence[str]) -> dict[str, Any]:
    """Returns a form's JSON Schema, in the subset that every provider takes.

    A review's `finding` is not kept: it is asked for so that the verdict follows from it.
    """
    text = {"type": "string"}
    if kind is FormKind.BALLOT:
        return _object(ranking={"type": "array", "items": _one_of(letters)})
    if kind is FormKind.ANSWER:
        return _object(conclusion=text)
    objection = _object(title=text, detail=text, place=text, quote=text, fix=text, severity=_one_of(list(Severity)))
    closing = _object(id=_one_of(open_ids), resolution=_one_of(list(Resolution)))
    closes = {"closes": {"type": "array", "items": closing}} if open_ids else {}
    return _object(
        finding=text, accepts={"type": "boolean"}, objections={"type": "array", "items": objection}, **closes
    )


def fields_in(reply: str) -> FormFields | None:
    """Parses a model's JSON reply into form fields, or returns None.

    Where the schema was not enforced, the object may stand in a fence or between remarks, and stray from it.
    """
    try:
        written = from_json(reply[reply.index("{") : reply.rindex("}") + 1])
        ranking, conclusion = written.get("ranking"), written.get("conclusion")
        if isinstance(ranking, list):
            ranking = ", ".join(map(str, ranking))
        return FormFields.model_validate(
            {
                "accepts": written.get("accepts"),
                "objections": list(filter(None, map(_tidy_objection, written.get("objections") or ()))),
                "closes": [each for each in map(_tidy_closing, written.get("closes") or ()) if each],
                "ranking": None if ranking is None else letters_in(str(ranking)),
                "conclusion": None if conclusion is None else str(conclusion)[:LONGEST_TITLE],
            }
        )
    except (ValueError, TypeError, ValidationError):
        return None


def _tidy_objection(written: object) -> dict[str, str] | None:
    given = written if isinstance(written, dict) else {"detail": written}
    fields = {name: str(given.get(name) or "").strip() for name in ObjectionFields.model_fields}
    fields = {name: "" if says_nothing(text) else text for name, text in fields.items()}
    title = fields["title"][objection_marker(lines.Line(fields["title"], own=True)) :]  # as it was in the review
    if not (title := title or fields["detail"]):
        return None
    severity = SEVERITIES.get(fields["severity"].casefold(), Severity.BLOCKER).value
    return fields | {"title": title[:LONGEST_TITLE], "place": fields["place"][:LONGEST_TITLE], "severity": severity}


def _tidy_closing(written: object) -> ClosingFields | None:
    try:
        return ClosingFields.model_validate(written)
    except ValidationError:
        return None


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _one_of(choices: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": [str(each) for each in choices]}
