"""Reads a task's due date from what a model wrote."""

import re
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
# Figures alone, as in 8/1, are left out: which of them is the month depends on the writer. So is "next Friday".
_DATE = (
    rf"(?:(?:{'|'.join(_WEEKDAYS)}),? )?(?:the )?"
    rf"(?:(\d{{4}}-\d\d-\d\d)|(?:{_DAY}\.? (?:of )?({_MONTH})|({_MONTH})\.? {_DAY})\b(?:\.?,? (\d{{4}}))?)"
    rf"|(?<!next )({'|'.join(_WEEKDAYS)}|tomorrow)"
)
_IN_A_FIELD = re.compile(rf"\b(?:{_DATE})(?![a-su-z\d])")
_IN_A_TEXT = re.compile(rf"\b(?:by|before|until|due(?: on| by)?|deadline(?: is)?|no later than):? (?:{_DATE})\b")


def due_date(given: str, text: str, meeting: date) -> date | None:
    """Returns the date that the model gave, or else one that the task's text names as a deadline.

    One that is not after the meeting is passed over: models put in the year of their training, or the meeting's day.
    """
    for pattern, words in ((_IN_A_FIELD, given), (_IN_A_TEXT, text)):
        for match in pattern.finditer(" ".join(words.lower().split())):
            with suppress(ValueError):
                if (found := _date(match, meeting)) > meeting:
                    return found
    return None


def _date(match: re.Match[str], meeting: date) -> date:
    iso, day, month, month_first, day_second, year, relative = match.groups()
    if iso:
        return date.fromisoformat(iso)
    if relative:
        ahead = 1 if relative == "tomorrow" else (_WEEKDAYS.index(relative) - meeting.weekday()) % 7 or 7
        return meeting + timedelta(days=ahead)
    number = [name[:3] for name in _MONTHS].index((month or month_first)[:3]) + 1
    day = int(day or day_second)
    return date(int(year or meeting.year + ((number, day) < (meeting.month, meeting.day))), number, day)
