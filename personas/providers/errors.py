"""The errors of a call to a provider."""

import re
from enum import StrEnum

from personas.providers.types import Usage

_PICTURES = re.compile(r"image|\bvision\b|multi-?modal|mmproj", re.IGNORECASE)


class Fault(StrEnum):
    """The kind of a provider's failure, which decides whether and how the call is tried again."""

    TRANSIENT = "transient"  # worth another try
    SILENCE = "silence"  # worth one more, with more patience: each may be billed in full
    PERMANENT = "permanent"  # needs a person, or another model
    OVERFLOW = "overflow"  # needs a smaller prompt
    NO_TOOLS = "no tools"  # needs a request without any
    NO_ROOM = "no room"  # reasoning used up the output limit, so it needs a higher one


class ProviderError(Exception):
    """A failed call. `message` is in the provider's own words, less the key; `remedy` is in ours."""

    def __init__(
        self, fault: Fault, message: str, *, remedy: str = "", retry_after: float | None = None, cut_off: bool = False
    ) -> None:
        super().__init__(f"{message} {remedy}".strip())
        self.fault = fault
        self.message = message
        self.remedy = remedy
        self.retry_after = retry_after
        self.cut_off = cut_off or fault is Fault.SILENCE  # the request was sent, and the model may still be at it
        self.status: int | None = None  # of HTTP, if the provider answered
        self.complaint = ""  # all that it said, if it refused what the request holds
        self.usage: Usage | None = None  # a failed call may still have been paid for

    @property
    def is_about_pictures(self) -> bool:
        """Whether it names them. llama.cpp refuses them with a 500, and OpenRouter with a 404."""
        return self.status not in (401, 402, 429) and bool(_PICTURES.search(self.message))

    @property
    def is_costly(self) -> bool:
        """Whether the failed call may have been billed in full, and so is tried only once more.

        Six more would spend the budget, and hide the fault behind that.
        """
        return self.fault is Fault.SILENCE or bool(self.cut_off and self.usage and self.usage.usd)


class ReasoningUsedLimit(ProviderError):
    """The model spent its whole output limit on reasoning."""

    def __init__(self, limit: int, *, cut_off: bool = False) -> None:
        problem = f"The model spent its output limit of {limit:,} tokens on reasoning."
        remedy = "Lower the effort, raise max_output_tokens, or use a model with a larger window."
        super().__init__(Fault.NO_ROOM, problem, remedy=remedy, cut_off=cut_off)
        self.limit = limit  # as it was sent
