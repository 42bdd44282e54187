"""Gathers a stream's parts into a reply, or finds that they do not make one."""

import codecs
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.billing import FASTEST, output_after_hanging_up
from personas.providers.errors import Fault, ProviderError, ReasoningUsedLimit
from personas.providers.loops import LoopWatch
from personas.providers.thinking import ThinkTags
from personas.providers.types import (
    LONGEST_MESSAGE,
    Carried,
    ChatRequest,
    Completion,
    Delta,
    Ending,
    Part,
    Reasoning,
    Retract,
    Text,
    ToolCall,
    Usage,
)

LONGEST_REASONING = 500_000  # only a server that ignores the output limit gets this far
SECONDS_TO_REFUSE = 10


class ReplyBuffer:
    """Collects the parts of one streamed reply, passes its deltas on, and builds the `Completion`."""

    def __init__(self, request: ChatRequest, on_delta: Callable[[Delta], None], pace: int | None = 0) -> None:
        """Starts an empty reply. `pace` is the result of `billing.hidden_tokens_per_second`."""
        self._request, self._on_delta, self._pace = request, on_delta, pace
        self._began, self._silent, self._hides_reasoning = time.monotonic(), 0.0, False
        self._tags, self._loop = ThinkTags(), LoopWatch()
        # JSON can carry half of a surrogate pair, with the other half in the next chunk or nowhere.
        self._characters = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._text = self._reasoning = ""
        self._reported: Usage | None = None
        self._calls: list[ToolCall] = []
        self._carried: object = None
        self.ending: Ending | None = None

    @property
    def is_full(self) -> bool:
        """Whether to stop reading, since the reply is too long or has begun to loop."""
        too_long = len(self._text) > LONGEST_MESSAGE or len(self._reasoning) > LONGEST_REASONING
        return too_long or self._loop.cut_at is not None

    @property
    def first_token_seconds(self) -> float | None:
        return self._silent or None

    @property
    def may_have_thought(self) -> bool:
        """Whether it has gone without text for so long that a failure now may follow billed reasoning."""
        return self._pace != 0 and not self._text and time.monotonic() - self._began > SECONDS_TO_REFUSE

    def usage_after(self, error: ProviderError) -> Usage | None:
        """Returns the usage to record for a failed call. None if the provider turned the request away."""
        self._reported = self._reported or error.usage
        begun = self._reported or self.ending or self._hides_reasoning or self._text or self._reasoning or self._calls
        return self._usage(cut_off=error.cut_off) if begun or error.cut_off else None

    def _usage(self, *, cut_off: bool) -> Usage:
        reported, limit = self._reported or Usage(), self._request.max_tokens
        said = estimate_tokens("".join([self._text, *(call.arguments for call in self._calls)]))
        seen = estimate_tokens(self._reasoning) if self._reasoning else 0
        if self.ending and reported.input_tokens and reported.output_tokens and not cut_off:
            return replace(reported, reasoning_tokens=max(reported.output_tokens - said, 0))
        seconds = time.monotonic() - self._began
        if cut_off:
            unseen = output_after_hanging_up(limit, seconds, self._pace)
        elif self.ending and reported.output_tokens:
            unseen = said = seen = 0  # only the input is missing
        elif self.ending and self.ending.truncated:
            unseen = limit
        elif self._pace != 0 and (self._hides_reasoning or (self._request.reasons and not seen)):
            unseen = output_after_hanging_up(limit, seconds, FASTEST)
        else:  # it may have reasoned for as long as it was silent
            unseen = round(self._silent * FASTEST) if self._pace != 0 and self._silent > 1 else 0
        output = max(reported.output_tokens, min(said + seen + unseen, limit))
        prompt = estimate_tokens("".join(text for _, text in self._request.parts())) + self._request.unseen_tokens
        prompt = reported.input_tokens or prompt
        return replace(reported, input_tokens=prompt, output_tokens=output, estimated=True, reasoning_tokens=seen)

    def add(self, part: Part) -> None:
        if isinstance(part, Text):
            self._take(self._tags.feed(self._storable(part.text)))
        elif isinstance(part, Reasoning):
            self._hides_reasoning |= not part.text
            self._take([Reasoning(self._storable(part.text))])
        elif isinstance(part, Retract):
            self._take([*self._tags.feed("", last=True), part])
            self._tags = ThinkTags()
        elif isinstance(part, Usage):
            self._reported = part  # always a running total
        elif isinstance(part, ToolCall):
            made_up = secrets.token_hex(5)[:9]  # Mistral's models take only nine letters or digits
            self._calls.append(ToolCall(part.id or made_up, self._storable(part.name), self._storable(part.arguments)))
        elif isinstance(part, Carried):
            self._carried = part.value
        else:
            self.ending = part

    def complete(self, provider: str) -> Completion:
        self._take(self._tags.feed("", last=True))
        ending = Ending(truncated=True) if self.is_full else self.ending
        if ending is None:
            problem = f"The stream from {provider} broke off before the reply was finished."
            raise ProviderError(Fault.TRANSIENT, problem, cut_off=True)
        text, looped = self._text[: self._loop.cut_at][:LONGEST_MESSAGE].strip(), self._loop.cut_at is not None
        calls = tuple(self._calls) if self._request.tools else ()
        if text or calls:
            usage, reasoning = self._usage(cut_off=self.is_full), self._reasoning.strip()
            return Completion(text, reasoning, usage, ending.truncated, calls, self._carried, looped, ending.streamed)
        if ending.truncated:
            raise ReasoningUsedLimit(self._request.max_tokens, cut_off=self.is_full)
        raise ProviderError(Fault.TRANSIENT, f"{provider} sent a reply with no text.")

    def _storable(self, text: str) -> str:
        return self._characters.decode(text.encode("utf-16-le", "surrogatepass")).replace("\0", "")

    def _take(self, deltas: Iterable[Delta]) -> None:
        for delta in deltas:
            self._silent = self._silent or time.monotonic() - self._began
            if isinstance(delta, Text):
                self._text += delta.text
                self._loop.look(self._text)
            elif isinstance(delta, Reasoning):
                self._reasoning += delta.text
            else:
                self._reasoning, self._text, self._loop = self._reasoning + self._text, "", LoopWatch()
            self._on_delta(delta)
