"""Classifies a provider's error by its status, code and message together: a 429 can be lasting, a 400 unpaid."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import unescape

import nh3

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Endpoint, Usage

LONGEST_MESSAGE = 600
PROXY_REFUSED = "Check HTTPS_PROXY or ALL_PROXY, with its user name and password, or name the host in NO_PROXY."


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context[ _](length|window|size)[ _](has been )?exceeded",
    r"exceed\w*[ _](the )?(available |max |model's )?context",
    r"max(imum)? (allowed )?(context|prompt|input) length",
    r"(longer|greater) than the (model's )?context length",
    r"(prompt|input) (is )?too long",
    r"prompt exceeds max",
    r"(input|prompt) token count.{0,40}exceeds",
    r"context window exceeds",
    r"exceeded model token limit",
    r"configured context size is",
    r"range of input length",
    r"reduce the length of the messages",
    r"tokens must be reduced",  # one request is past a limit per minute
)
_NO_TOOLS = _any_of(
    r"(not|n't) support (the use of )?(tool|function)",
    r"support tool use",
    r"tool choice requires",
    r"tools param requires",
    r"\b(tools?|function[ _]call\w*)\W+(\w+ ){0,4}(not (supported|enabled|available)|unsupported)",
    r"(unsupported|unknown|unrecognized) (\w+ )?(parameter|param|field|argument)\W+(supplied\W+)?tools\b",
)
_UNPAID = _any_of(
    r"insufficient[ _](quota|balance|credits|funds)",
    r"credit[ _]balance",
    r"billing_(error|hard_limit)",
    r"(spend|spending|usage)[ _]limit",
    r"quotaId\W+\w*PerDay",
    r"недостаточно средств",
)
_BAD_KEY = _any_of(
    r"API_KEY_INVALID", r"(invalid|incorrect)[ _](x-)?api[ _-]key", r"api key is disabled", r"pass a valid api key"
)
_REJECTED = _any_of(r"invalid_request", r"invalid_prompt", r"permission_error", r"not_found_error", r"_policy")
_NO_WORKSPACE = (
    "Give the provider the header anthropic-workspace-id: in the set-up, or with `provider add --header`. "
    "For the preset, set ANTHROPIC_WORKSPACE_ID."
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


def diagnose(endpoint: Endpoint, body: object, status: int = 200, headers: Mapping[str, str] = {}) -> ProviderError:
    """Turns an error response into a `ProviderError`, with its fault and remedy.

    `body` is the error as text or as parsed JSON. Inside a stream, the status is the 200 that it began with.
    """
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    whole = json.dumps(body, ensure_ascii=False)
    words = without_secrets(endpoint, _words(body) or "no reason given")
    words = " ".join(words.replace("\0", "").encode(errors="replace").decode().split())[:LONGEST_MESSAGE]
    said = f"{endpoint.name} said{f' (HTTP {status})' if status != 200 else ''}: {sentence(words)}"
    status = _status_within(body) if status == 200 else status
    error = _classify(endpoint, said, whole, status, headers)
    error.status = status
    # Only these are about what the request holds. A 402 may name a field too, and is about money.
    if (
        status in (200, 400, 404, 422)
        and error.fault in (Fault.PERMANENT, Fault.NO_TOOLS)
        and not _UNPAID.search(whole)
    ):
        error.complaint = whole
    return error


def without_secrets(endpoint: Endpoint, words: str) -> str:
    """Redacts the key and the headers' values from a text.

    A header of a few characters, such as a version, is no secret, and would blot out parts of other words.
    """
    words = words.replace(endpoint.api_key, "[the key]") if endpoint.api_key else words
    for name, value in endpoint.headers.items():
        for secret in (value, value.rpartition(" ")[2]):  # also without its scheme
            words = words.replace(secret, f"[{name}]") if len(secret) > 5 else words
    return words


def _classify(endpoint: Endpoint, said: str, whole: str, status: int, headers: Mapping[str, str]) -> ProviderError:
    if "tool_use_failed" in whole:  # Groq's: the model wrote a bad call, which follows and may hold any words
        error = ProviderError(Fault.TRANSIENT, said)
        error.usage = Usage(output_tokens=estimate_tokens(whole))
        return error
    wait = _retry_after(headers, whole)

    # Mistral's 429 with the whole minute's tokens unspent means that this one prompt is over the budget.
    allowance = headers.get("x-ratelimit-limit-tokens-minute")
    never_fits = status == 429 and allowance and allowance == headers.get("x-ratelimit-remaining-tokens-minute")
    if _OVERFLOW.search(whole) or status == 413 or never_fits:
        return ProviderError(Fault.OVERFLOW, said)
    if _NO_TOOLS.search(whole):
        return ProviderError(Fault.NO_TOOLS, said)
    if _UNPAID.search(whole) or (status == 402 and wait is None):
        return ProviderError(Fault.PERMANENT, said, remedy="Add credit or raise the limit there, or use another model.")
    if "anthropic-workspace-id" in whole:
        return ProviderError(Fault.PERMANENT, said, remedy=_NO_WORKSPACE)
    if status == 407:
        return ProviderError(Fault.PERMANENT, said, remedy=PROXY_REFUSED)
    if status == 401 or _BAD_KEY.search(whole):
        where = f"in {endpoint.key_variable}" if endpoint.key_variable else f"that was entered for {endpoint.name}"
        return ProviderError(Fault.PERMANENT, said, remedy=f"Check the key {where}.")
    if status == 404 or 300 <= status < 400:
        return ProviderError(
            Fault.PERMANENT, said, remedy="Check the model's name and the provider's base URL, which often ends in /v1."
        )
    if '"session_failed"' in whole:  # a room that answers as a model has tried its seats again already
        return ProviderError(Fault.PERMANENT, said, remedy="Use another model, or skip this seat.")
    if status in (504, 524):  # a gateway has stopped waiting for the model
        return ProviderError(Fault.SILENCE, said, remedy="Lower the effort, or have the gateway wait longer.")
    if status in (402, 408, 409, 425, 429, 498) or status >= 500 or (status == 200 and not _REJECTED.search(whole)):
        return ProviderError(Fault.TRANSIENT, said, retry_after=wait)
    return ProviderError(Fault.PERMANENT, said, remedy="Use another model, or skip this seat.")


def refusal(endpoint: Endpoint, words: str) -> ProviderError:
    """Returns the lasting error for a model's or a filter's refusal, which must not be posted as a seat's opinion."""
    error = diagnose(endpoint, {"message": words})
    return ProviderError(Fault.PERMANENT, error.message, remedy="It refused to answer. Use another model.")


def sentence(words: str) -> str:
    """Adds a full stop, unless the text already ends a sentence."""
    return words if words.endswith((".", "!", "?", "。")) else f"{words}."


def _words(body: object) -> str:
    match body:
        case str() if body.lstrip().startswith("<"):  # a proxy's page
            return unescape(nh3.clean(body.replace("<", " <"), tags=set()))
        case str():
            return body
        case [first, *_]:
            return _words(first)
        case {"message": message, "metadata": {"raw": str(upstream)}}:
            return f"{_words(message)}: {upstream}"
        case dict():
            told = (_words(body[name]) for name in ("error", "message", "detail") if body.get(name))
            return next(told, json.dumps(body, ensure_ascii=False))
    return ""


def _status_within(body: object) -> int:
    match body:
        case {"error": {"code": int(code)}} | {"code": int(code)} if 400 <= code < 600:
            return code
    return 200


def _retry_after(headers: Mapping[str, str], whole: str) -> float | None:
    for name, seconds_each in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value := headers.get(name, "")):
            return float(value) * seconds_each
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds(), 0)
    return float(delay[1]) if (delay := _RETRY_DELAY.search(whole)) else None
