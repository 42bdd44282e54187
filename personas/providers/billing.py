"""Estimates the most that a provider may bill for a call whose token counts never came."""

from personas.providers.types import FREE, Endpoint, ModelInfo

# These stop the model when the caller hangs up. Others, and any gateway, may let it write on to the limit.
_STOP_AT_ONCE = ("api.openai.com", "api.anthropic.com", "api.deepseek.com", "openai.azure.com")
FASTEST = 500  # tokens a second, which none of their models reaches
SECONDS_TO_HANG_UP = 5


def hidden_tokens_per_second(endpoint: Endpoint | None, model: ModelInfo) -> int | None:
    """The tokens a second that a call may run up unseen until we hang up. None if it may go on even then."""
    if endpoint is None or endpoint.prices.get(model.name, model.price) == FREE:
        return 0
    return FASTEST if any(f".{endpoint.host}".endswith(f".{host}") for host in _STOP_AT_ONCE) else None


def output_after_hanging_up(limit: int, seconds: float, pace: int | None) -> int:
    """Returns the most output tokens that may be billed for a call that we dropped after `seconds`."""
    return limit if pace is None else min(limit, round(pace * (seconds + SECONDS_TO_HANG_UP)))
