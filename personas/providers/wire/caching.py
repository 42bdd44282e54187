"""Adds cache breakpoints for Claude, which caches a prompt only up to those, whichever protocol reaches it."""

from typing import Any

_MARK = {"cache_control": {"type": "ephemeral"}}


def mark_for_the_cache(messages: list[dict[str, Any]], opening: int) -> None:
    """Marks two cache breakpoints in `messages`, in place.

    One is at the end, which the next request extends. The other is after the opening, which even a ballot or a refitted
    prompt shares.
    """
    first, last = messages[0], messages[-1]
    for message in (first, last):
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
    text = first["content"][0]["text"]
    if opening:
        rest = [{"type": "text", "text": text[opening:]}] if text[opening:].strip() else []
        first["content"] = [{"type": "text", "text": text[:opening], **_MARK}, *rest]
    last["content"][-1] |= _MARK
