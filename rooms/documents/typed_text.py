"""What people type or paste for the seats to read, without its credentials."""

from typing import Any, NamedTuple

from meetingroom.lib.errors import Invalid, Unreadable
from rooms.documents.masking import Finding, mask

MOST_NAMED = 20


class ScreenedText(NamedTuple):
    field: str
    text: str
    findings: list[Finding]

    @property
    def lacks_changes(self) -> bool:
        return any(each.kind.startswith("changes to ") for each in self.findings)

    @property
    def left_out(self) -> list[dict[str, Any]]:
        places = ", ".join(f"{each.kind} at line {each.line}" for each in self.findings[:MOST_NAMED])
        more = f", and {len(self.findings) - MOST_NAMED:,} more" if self.findings[MOST_NAMED:] else ""
        note = {"name": name_of_secrets_in(self.field), "reason": f"Masked: {places}{more}.", "in_folder": False}
        return [note] if places else []


def name_of_secrets_in(field: str) -> str:
    return f"secrets in the {field}"


def screen_text(field: str, text: str) -> ScreenedText:
    try:
        return ScreenedText(field, *mask(text))
    except Unreadable as why:
        raise Invalid(str(why), field) from None
