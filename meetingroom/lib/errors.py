"""Errors whose message is written for the user. Each surface maps them to a status or an exit code."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar

MOST_CHOICES_SHOWN = 40
_NEEDS_A_SUBJECT = ("This is", "It ", "Its ", "Too ", "Should ", "Input ", "String ", "Value ", "Decimal ", "Holds ")
_LABELS = {
    **dict.fromkeys(("topic", "question"), "The question"),
    "content": "The text",
    "usd": "The cap in dollars",
    "tokens": "The cap in tokens",
    "minutes": "The cap in minutes",
    "max_output_tokens": "The most tokens in a reply",
    "q": "The search",
    "due_on": "The due date",
    "revisit_on": "The date to revisit it",
}


class Error(Exception):
    """The base of every error that the Python API raises."""


class ServerError(Error):
    """A server did not answer, or failed."""


class Refusal(Error):
    """A request that was not carried out. `status` is the one that it has over HTTP."""

    status: ClassVar[int]

    @property
    def in_words(self) -> str:
        """Its message for a page, whose controls do not bear the names of the API's fields."""
        return str(self)


class Unauthorized(Refusal):
    status = 401

    def __init__(
        self, problem: str = "Send an API token that is valid and has not expired, as Authorization: Bearer TOKEN."
    ) -> None:
        super().__init__(problem)


class Forbidden(Refusal):
    """The user may see the thing, but not do this to it."""

    status = 403


class NotFound(Refusal):
    """Missing or hidden: the two must look the same."""

    status = 404

    def __init__(self, problem: str = "Not found.") -> None:
        super().__init__(problem)


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    """Bad input. `field` is the path to the value at fault, such as `("seats", 1, "model")`."""

    status = 422

    def __init__(self, problem: str, *field: str | int) -> None:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in field).removeprefix(".")
        super().__init__(f"{path}: {problem}" if path else problem)
        self.problem = problem
        self.field = field

    @property
    def in_words(self) -> str:
        match self.field:
            case ("seats", int(index), *_):
                return f"Seat {index + 1}: {self.problem}"
            case (*_, str(name)) if self.problem.startswith(_NEEDS_A_SUBJECT):
                return f"{_LABELS.get(name) or 'The ' + name.replace('_', ' ')}: {self.problem}"
        return self.problem


class OverQuota(Refusal):
    status = 429

    def __init__(self, problem: str, *, retry_after: int | None = None) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class Unavailable(Refusal):
    status = 503
    known_cause: ClassVar[str] = ""  # `outages` sets it while the disk is full, so that every surface gives it

    def __init__(self) -> None:
        super().__init__(self.known_cause or "The database does not answer. Try again in a moment.")


class Unreadable(Exception):
    """One file among others cannot be read. The message says why, in a sentence about "it"."""


def error_for(status: int, message: str) -> Error:
    """Rebuilds an error that another process has reported."""
    for kind in (Unauthorized, Forbidden, NotFound, Conflict, TooLarge, OverQuota):
        if kind.status == status:
            return kind(message)
    return Invalid(message) if 400 <= status < 500 else ServerError(message)


def unknown(what: str, given: str, choices: Iterable[str]) -> str:
    """Says that `given` does not exist and lists what does: the nearest, if there are too many to read."""
    names = sorted(choices)
    shown = names
    if len(names) > MOST_CHOICES_SHOWN:
        shown = get_close_matches(given[:200], names, n=MOST_CHOICES_SHOWN, cutoff=0)
    more = f", and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    return f"Unknown {what} {given[:200]!r}. Choose from: {', '.join(shown) or '(there are none)'}{more}."
