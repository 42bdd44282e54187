"""Learns from a server's refusals which request options it accepts: its dialect.

No request suits every server, and a gateway hides which one it is.
"""

import re
import time
from dataclasses import replace

from personas.providers.limits import will_reason
from personas.providers.types import THINKING_OFF, ChatRequest, Dialect, Effort, Endpoint, Kind, ModelInfo

KEEP_SECONDS = 3600  # the model behind a name may change
LOWEST_LIMIT = 256
LONGEST_COMPLAINT = 4000
_HYPHENATED = re.compile(r"(?<![\w.:])[a-z][\w.]*+(?:-[\w.:]++)+", re.IGNORECASE)
_REFUSED = re.compile(
    r"support|unknown|unrecogni|unexpected|invalid (value|param|think|reason)|not (allowed|permitted|enabled|valid)"
    r"|extra_forbidden|mandatory|cannot|can't|must|should be|does not match|verified",
    re.IGNORECASE,
)
_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens|maxOutputTokens|num_predict", re.IGNORECASE)
_TOO_HIGH = re.compile(r"too (large|high|big)|at most|less than|maximum|exceed|range|greater|<=|>", re.IGNORECASE)
_SUMMARY = re.compile(r"reasoning[. ]summar|include_thoughts|extra_body|thinking\S*\.display", re.IGNORECASE)
_EFFORT = re.compile(r"effort|\breasoning\b|\bthink(ing)?\b", re.IGNORECASE)

_learnt: dict[tuple[object, ...], tuple[float, Dialect]] = {}


def dialect_of(endpoint: Endpoint, model: ModelInfo, effort: Effort | None) -> Dialect:
    """Returns the dialect that was learnt for this model and effort, or else a first guess."""
    until, dialect = _learnt.get(_key(endpoint, model, effort), (0, None))
    if dialect and until > time.monotonic():
        return dialect
    if effort is Effort.NONE and not {*THINKING_OFF} & {*model.thinking_types}:
        effort = Effort.LOW
    return Dialect(
        effort=effort if model.takes_effort else None,
        thinking_types=model.thinking_types,
        asks_for_summary=will_reason(model, effort),
        wants_reasoning=endpoint.is_at("deepseek.com"),
        switches_template=model.server == "llama.cpp",
    )


def remember(endpoint: Endpoint, model: ModelInfo, effort: Effort | None, dialect: Dialect) -> None:
    """Caches a dialect. Give it only one that the server accepted, so that a misread refusal leaves nothing behind."""
    _learnt[_key(endpoint, model, effort)] = (time.monotonic() + KEEP_SECONDS, dialect)


def forget() -> None:
    _learnt.clear()


def corrected(endpoint: Endpoint, request: ChatRequest, complaint: str) -> Dialect:
    """Returns the dialect to try after a refusal. It is the request's own if no other would meet the complaint."""
    # A name may hold a number, or the word "thinking".
    dialect, complaint = request.dialect, _HYPHENATED.sub("", complaint[:LONGEST_COMPLAINT])
    if endpoint.kind == Kind.OPENAI_COMPATIBLE and not dialect.uses_responses:
        if "v1/responses" in complaint and not request.exchanges:
            return replace(dialect, uses_responses=True)
        if "reasoning_content" in complaint:
            return replace(dialect, wants_reasoning=True)
        if "stream_options" in complaint and dialect.asks_for_usage:
            return replace(dialect, asks_for_usage=False)
        if (
            "max_completion_tokens" in complaint
            and dialect.limit_field == "max_tokens"
            and not _TOO_HIGH.search(complaint)
        ):
            return replace(dialect, limit_field="max_completion_tokens")
    if _LIMIT.search(complaint) and _TOO_HIGH.search(complaint) and request.max_tokens > LOWEST_LIMIT:
        return replace(dialect, most_output=_limit_in(complaint, below=request.max_tokens))
    if not _REFUSED.search(complaint):
        return dialect
    if dialect.asks_for_summary and (_SUMMARY.search(complaint) or (not dialect.effort and _EFFORT.search(complaint))):
        return replace(dialect, asks_for_summary=False)
    if dialect.effort and _EFFORT.search(complaint):
        return _with_another_effort(endpoint, dialect)
    return dialect


def _with_another_effort(endpoint: Endpoint, dialect: Dialect) -> Dialect:
    """Returns the next way to ask for the effort: other terms, else low in place of none, else not at all."""
    if endpoint.kind == Kind.ANTHROPIC and (refused := dialect.thinking_type):
        dialect = replace(dialect, thinking_types=tuple(each for each in dialect.thinking_types if each != refused))
        if dialect.thinking_type:
            return dialect
    if dialect.effort is Effort.NONE:
        return replace(dialect, effort=Effort.LOW)
    if endpoint.kind == Kind.OLLAMA and dialect.takes_levels:
        return replace(dialect, takes_levels=False)
    return replace(dialect, effort=None, asks_for_summary=False)


def _limit_in(complaint: str, *, below: int) -> int:
    numbers = (int(each.replace(",", "")) for each in re.findall(r"\b\d{1,3}(?:,\d{3})+\b|\b\d{3,9}\b", complaint))
    named = [number for number in numbers if LOWEST_LIMIT <= number < below and number not in (400, 422)]
    return max(named, default=max(below // 2, LOWEST_LIMIT))


def _key(endpoint: Endpoint, model: ModelInfo, effort: Effort | None) -> tuple[object, ...]:
    return endpoint.name, endpoint.kind, endpoint.base_url, model.name, effort
