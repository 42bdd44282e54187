from enum import StrEnum

from personas.providers.types import Usage


class Fault(StrEnum):
    PASSING = "passing"  # worth another try
    LASTING = "lasting"  # needs a person, or another model
    OVERFLOW = "overflow"  # needs a smaller prompt
    NO_TOOLS = "no tools"  # needs a request without any


class ProviderError(Exception):
    """A failed call. `message` is in the provider's own words, less the key; `remedy` is in ours."""

    def __init__(self, fault: Fault, message: str, *, remedy: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{message} {remedy}".strip())
        self.fault = fault
        self.message = message
        self.remedy = remedy
        self.retry_after = retry_after
        self.usage: Usage | None = None  # a failed call may still have been paid for
