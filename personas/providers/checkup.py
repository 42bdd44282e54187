"""Tries what sessions need on a real model, in a few short calls, and says how to mend what fails."""

import json
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError, ReasoningUsedLimit
from personas.providers.limits import ASSUMED_WINDOW
from personas.providers.pricing import list_price
from personas.providers.types import (
    ChatMessage,
    ChatRequest,
    Completion,
    Effort,
    Endpoint,
    ModelInfo,
    Text,
    ToolResult,
    ToolSpec,
    Usage,
)
from personas.providers.written_calls import written_calls

Grade = Literal["ok", "note", "fail", "skipped"]
Verdict = tuple[Grade, str, str]  # with what was seen, and the remedy

PARTS = ("key", "streaming", "usage", "window", "tools", "schema", "reasoning", "cache", "price")
OUTPUT_LIMIT, REASONING_LIMIT, SHORT_LIMIT = 120, 16_000, 32  # a small model would ramble on to any limit
SECONDS, SECONDS_IN_ALL = 90, 300  # for any one silence, and for any one call
CACHED_LINES, CACHED_LINES_IF_FREE = (
    500,
    40,
)  # of ten tokens. Hosted caches begin at up to 4,096, and local ones at once
SYSTEM = "You are being tested. Do just what is asked, and be brief."
TOOL = ToolSpec(
    "read_file",
    "Gives the text of a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}},
    "required": ["answer"],
    "additionalProperties": False,
}
_OTHER_MODEL = "Use another model, or a newer version of its server."


@dataclass(frozen=True)
class Row:
    """The result of one check."""

    name: str
    status: Grade
    detail: str
    remedy: str = ""


@dataclass
class Checkup:
    """The results of checking one model, and the usage of the calls that were made."""

    model: str
    rows: list[Row] = field(default_factory=list)
    calls: list[Usage] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(row.status != "fail" for row in self.rows)

    @property
    def tokens(self) -> int:
        return sum(each.input_tokens + each.output_tokens for each in self.calls)

    @property
    def usd(self) -> Decimal | None:
        costs = [each.usd for each in self.calls if each.usd is not None]
        return sum(costs, Decimal(0)) if len(costs) == len(self.calls) else None

    def cannot_begin(self, problem: str, remedy: str) -> None:
        """Records that no call could be made: the first check fails, and the rest are skipped."""
        self.rows = [Row("key", "fail", problem, remedy), *(Row(name, "skipped", "") for name in PARTS[1:])]


async def check_up(checkup: Checkup, endpoint: Endpoint, info: ModelInfo) -> None:
    """Runs every check, and fills in `checkup` as it goes, so that what an interrupted one cost is known too."""
    if info.price is None or info.price.output:  # a model that runs here may well be slow
        endpoint = replace(endpoint, first_token_seconds=min(endpoint.first_token_seconds, SECONDS))
    async with Client() as client:
        examiner = _Examiner(
            client, replace(endpoint, thinking_seconds=SECONDS, total_seconds=SECONDS_IN_ALL), info, checkup.calls
        )
        try:
            await examiner.first_call()
        except ProviderError as error:
            checkup.cannot_begin(error.message, remedy_for(error))
            return
        for name in PARTS:
            part: Callable[[], Awaitable[Verdict]] = getattr(examiner, name)
            try:
                checkup.rows.append(Row(name, *await part()))
            except ProviderError as error:
                checkup.rows.append(Row(name, "fail", error.message, remedy_for(error)))


def remedy_for(error: ProviderError) -> str:
    usual = "Try again in a while." if error.fault is Fault.TRANSIENT else _OTHER_MODEL
    return error.remedy.replace(", or skip this seat", "") or usual


class _Examiner:
    """Runs the checks. It has one method for each name in `PARTS`."""

    def __init__(self, client: Client, endpoint: Endpoint, info: ModelInfo, calls: list[Usage]) -> None:
        self._client, self._endpoint, self._info, self._calls = client, endpoint, info, calls
        self._window = info.window or ASSUMED_WINDOW
        self._is_free = info.price is not None and not info.price.output
        self._limit = OUTPUT_LIMIT
        self._times: list[float] = []  # at which the last reply's text came

    async def first_call(self) -> None:
        began = time.monotonic()
        self._first = await self._ask("Count from 1 to 20, with commas between the numbers.")
        self._pieces, self._wait = len(self._times), next(iter(self._times), began) - began

    async def key(self) -> Verdict:
        return "ok", f"{self._endpoint.name} {'took the key' if self._endpoint.api_key else 'needs no key'}.", ""

    async def streaming(self) -> Verdict:
        remedy = "Turn streaming on there, or buffering off in a proxy before it. Long replies will time out."
        if not self._first.streamed:
            return "fail", "The reply came whole, and not as a stream.", remedy
        if self._pieces == 1 and self._wait > 2 and len(self._first.text) > 40 and not self._first.reasoning:
            return "note", f"The reply came in one piece, after {self._wait:.1f} s.", remedy
        return "ok", f"The first words came after {self._wait:.1f} s.", ""

    async def usage(self) -> Verdict:
        if self._first.usage.estimated and not self._first.looped:
            remedy = "Have the server or gateway report usage in streams. Until then, costs are estimates."
            return "fail", "It reports no token counts, or only some.", remedy
        with suppress(ReasoningUsedLimit):
            await self._call("Count from 1 to 200, with commas between the numbers.", SHORT_LIMIT)
        if (last := self._calls[-1]).output_tokens > 4 * SHORT_LIMIT and not last.estimated:
            problem = f"It counted {last.output_tokens:,} tokens under an output limit of {SHORT_LIMIT}."
            return "fail", problem, "No cap in dollars or tokens can be kept. Set a limit at the provider."
        return "ok", "It counts tokens, and keeps to the output limit.", ""

    async def window(self) -> Verdict:
        info, remedy = self._info, "If that is wrong, set it with --context, or on the provider's page."
        if info.server == "Ollama":
            problem = "This is Ollama's compatible API, which silently drops what does not fit."
            return "fail", problem, "Add the provider again, with the kind ollama."
        if info.window is None:
            return "note", f"It is unknown, so {ASSUMED_WINDOW:,} tokens are assumed.", remedy
        if info.window_is_guessed:
            return "note", f"{info.window:,} tokens, going by the model's name.", remedy
        if info.window < 8192:
            return "note", f"{info.window:,} tokens, which is little for files.", "Load the model with a larger one."
        return "ok", f"{info.window:,} tokens.", ""

    async def tools(self) -> Verdict:
        remedy = f"Its seats get files in their prompts, and cannot search them. {_OTHER_MODEL}"
        if not self._info.takes_tools:
            return "fail", "The provider says that this model takes no tools.", remedy
        question = "Read notes.txt with the tool read_file."
        # As a session asks, since some models refuse tools only while they reason. A local one would be slow.
        ask = partial(
            self._ask, question, tools=(TOOL,), effort=Effort.NONE if self._is_free and self._info.reasons else None
        )
        try:
            reply = await ask()
        except ProviderError as error:
            return "fail", error.message, error.remedy or remedy
        written = written_calls(reply.text)
        if not reply.calls and written and written.is_whole and TOOL.name in [each.name for each in written.calls]:
            return "ok", "It called a tool. The call came as text, which is understood.", ""
        if not reply.calls:
            return (
                "fail",
                "It was asked to call a tool, and did not.",
                f"Its seats may leave files unread. {_OTHER_MODEL}",
            )
        results = tuple(ToolResult(call, "Buy milk.") for call in reply.calls)
        await ask(exchanges=(reply.exchange(results),))
        return "ok", "It called a tool, and took the result.", ""

    async def schema(self) -> Verdict:
        remedy = f"Unclear reviews and ballots are then asked for again in words, which is less sure. {_OTHER_MODEL}"
        try:
            reply = await self._ask('What is the capital of France? Reply in JSON, as {"answer": "…"}.', schema=SCHEMA)
            json.loads(reply.text)["answer"]
        except ProviderError as error:
            return "fail", error.message, remedy
        except (ValueError, LookupError, TypeError, RecursionError):
            return "fail", "The reply did not keep to its schema.", remedy
        return "ok", "The reply kept to its schema.", ""

    async def reasoning(self) -> Verdict:
        if self._info.reasons or not self._is_free:  # some take no effort at all under a low limit
            self._limit = REASONING_LIMIT
        try:
            reply = await self._ask("What is 17 times 23? Give only the number.", effort=Effort.LOW)
        except ReasoningUsedLimit:
            return "note", "It reasoned past this check's output limit.", "Sessions allow more. Try the effort none."
        if reply.dialect.effort is None:
            return "note", "It takes no effort.", "A seat's effort changes nothing on this model."
        if not (reply.reasoning or reply.usage.reasoning_tokens > 20):
            return "note", "It took the effort low, and showed no reasoning.", "It may be a model that does not reason."
        shown = "which it shows" if reply.reasoning else "which it hides"
        return "ok", f"With the effort low, about {reply.usage.reasoning_tokens:,} tokens of it, {shown}.", ""

    async def cache(self) -> Verdict:
        count = min(CACHED_LINES_IF_FREE if self._is_free else CACHED_LINES, self._window // 30)
        lines = [f"Line {number} of this list is only here to fill it." for number in range(count)]
        opening = "\n".join([f"List {secrets.token_hex(4)}.", *lines])
        for question in ("Reply with the one word OK.", "Reply with the one word YES."):
            usage = (await self._ask(f"{opening}\n\n{question}", opening=len(opening))).usage
        if not usage.estimated and estimate_tokens(opening) > 5 * usage.input_tokens > 5 * 500:
            problem = f"It counted only {usage.input_tokens:,} tokens of a longer prompt, so it may have cut it."
            return "fail", problem, "Set its real window with --context, or on the provider's page."
        if usage.cached_tokens:
            return "ok", f"{usage.cached_tokens:,} of {usage.input_tokens:,} tokens came from it the second time.", ""
        remedy = (
            "" if self._is_free else "Each turn may pay for the whole transcript. Ask whether the provider has a cache."
        )
        return "note", "A repeated prompt was not reported as cached.", remedy

    async def price(self) -> Verdict:
        if (price := list_price(self._endpoint, self._info)) is None:
            return "note", "It is unknown, so no cap in dollars can be kept.", "Enter it on the provider's page."
        if not (price.input or price.output):
            return "ok", "Free.", ""
        return "ok", f"${float(price.input):g} in and ${float(price.output):g} out, for a million tokens.", ""

    async def _ask(self, question: str, **fields: Any) -> Completion:
        if self._limit < REASONING_LIMIT:
            with suppress(ReasoningUsedLimit):
                reply = await self._call(question, self._limit, **fields)
                if not reply.is_crowded_out(self._limit):
                    return reply
            self._limit = REASONING_LIMIT
        return await self._call(question, self._limit, **fields)

    async def _call(self, question: str, limit: int, **fields: Any) -> Completion:
        """Makes one call and records its usage. Reasoning is turned off, unless `fields` gives an effort."""
        limit = min(limit, self._window // 2, self._info.max_output or limit)
        request = ChatRequest(self._info.name, SYSTEM, (ChatMessage("user", question),), limit, self._window, "check")
        request = replace(request, **{"effort": Effort.NONE if self._info.reasons else None, **fields})
        self._times = []

        def note(delta: object) -> None:
            self._times += [time.monotonic()] * isinstance(delta, Text)

        try:
            completion = await self._client.complete(self._endpoint, self._info, request, note)
        except ProviderError as error:
            self._calls += filter(None, [error.usage])
            raise
        self._calls.append(completion.usage)
        return completion
