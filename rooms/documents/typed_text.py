"""Masks the credentials in what people type or paste for the seats to read."""

from typing import Any, NamedTuple, TypeVar, cast

from meetingroom.lib.errors import Invalid, Unreadable
from meetingroom.lib.validation import InputT, validate
from rooms.documents.masking import Finding, mask
from rooms.documents.work_limit import WorkLimit

MOST_NAMED = 20
TOO_LONG = "It holds a credential, and is too long once that is masked. Take it out."
Value = TypeVar("Value")


class ScreenedText(NamedTuple):
    field: str
    text: str
    findings: list[Finding]

    @property
    def lacks_changes(self) -> bool:
        return any(each.kind.startswith("changes to ") for each in self.findings)


class Screen:
    """Masks the fields of one request, and collects what to tell its writer. They share one limit of CPU time."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}
        self._spent = 0.0

    def text(self, field: str, text: str, *, part: str = "") -> ScreenedText:
        """Masks a text of many lines, which may be only a `part` of the field."""
        screened = self._screened(field, text)
        where = f" of {part}" if part else ""
        self._note(field, [f"{each.kind} at line {each.line}{where}" for each in screened.findings])
        return screened

    def strings(self, field: str, value: Value, *, longest: int | None = None, part: str = "") -> Value:
        """Masks a short text, or each one in nested lists and dicts."""
        masked: Any = value
        if isinstance(value, dict):
            masked = {name: self.strings(field, each, longest=longest, part=part) for name, each in value.items()}
        elif isinstance(value, list):
            masked = [self.strings(field, each, longest=longest, part=part) for each in value]
        elif isinstance(value, str) and value:
            _, masked, findings = self._screened(field, value)
            if findings and longest and len(masked) > longest:
                raise Invalid(TOO_LONG, field)
            self._note(field, [f"{each.kind} in {part}" if part else each.kind for each in findings])
        return cast("Value", masked)

    def fields(self, field: str, given: InputT, *names: str) -> InputT:
        """Masks those fields of a validated input, and holds them to their limits again."""
        typed = given.model_dump(include=set(names), exclude_unset=True)
        if (masked := self.strings(field, typed)) == typed:
            return given
        try:
            return validate(type(given), given.model_dump(exclude_unset=True) | masked)
        except Invalid:
            raise Invalid(TOO_LONG, field) from None

    @property
    def left_out(self) -> list[dict[str, Any]]:
        return [
            {"name": name_of_secrets_in(field), "reason": _told(places), "in_folder": False}
            for field, places in self._places.items()
        ]

    @property
    def notes(self) -> list[str]:
        return [_told(places) for places in self._places.values()]

    def _screened(self, field: str, text: str) -> ScreenedText:
        limit = WorkLimit(self._spent)
        try:
            screened = ScreenedText(field, *mask(text, limit))
        except Unreadable as why:
            raise Invalid(str(why), field) from None
        self._spent = limit.spent
        return screened

    def _note(self, field: str, places: list[str]) -> None:
        if places:
            self._places.setdefault(field, []).extend(places)


def name_of_secrets_in(field: str) -> str:
    return f"secrets in the {field}"


def screen_text(field: str, text: str) -> ScreenedText:
    return Screen().text(field, text)


def _told(places: list[str]) -> str:
    places = list(dict.fromkeys(places))
    more = f", and {len(places) - MOST_NAMED:,} more" if places[MOST_NAMED:] else ""
    return f"Masked: {', '.join(places[:MOST_NAMED])}{more}."
