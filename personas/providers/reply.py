"""Gathers a stream's parts into a reply, or finds that they do not make one."""

import codecs
import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.errors import Fault, ProviderError
from personas.providers.loops import LoopWatch
from personas.providers.thinking import ThinkTags
from personas.providers.types import (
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

LONGEST_MESSAGE = 50_000
LONGEST_REASONING = 500_000  # only a server that ignores the output limit gets this far


class Reply:
    def __init__(self, request: ChatRequest, on_delta: Callable[[Delta], None]) -> None:
        self._request, self._on_delta = request, on_delta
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
        too_long = len(self._text) > LONGEST_MESSAGE or len(self._reasoning) > LONGEST_REASONING
        return too_long or self._loop.cut_at is not None

    @property
    def usage(self) -> Usage | None:
        reported = self._reported or Usage()
        if reported.input_tokens + reported.output_tokens and not self.is_full:  # or we hung up before the last count
            return reported
        if not (self._text or self._reasoning or self._calls):
            return None
        prompt = reported.input_tokens or estimate_tokens("".join(text for _, text in self._request.parts()))
        output = estimate_tokens("".join([self._text, self._reasoning, *(call.arguments for call in self._calls)]))
        return replace(reported, input_tokens=prompt, output_tokens=max(output, reported.output_tokens), estimated=True)

    def add(self, part: Part) -> None:
        if isinstance(part, Text):
            self._take(self._tags.feed(self._storable(part.text)))
        elif isinstance(part, Reasoning):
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
        ending, usage = Ending(truncated=True) if self.is_full else self.ending, self.usage
        if ending is None:
            raise ProviderError(Fault.PASSING, f"The stream from {provider} broke off before the reply was finished.")
        text, looped = self._text[: self._loop.cut_at][:LONGEST_MESSAGE].strip(), self._loop.cut_at is not None
        calls = tuple(self._calls) if self._request.tools else ()
        if usage and (text or calls):
            return Completion(text, self._reasoning.strip(), usage, ending.truncated, calls, self._carried, looped)
        if ending.truncated:
            # Not retried: each try would pay for the whole limit again.
            raise ProviderError(
                Fault.LASTING,
                f"The model spent its whole output limit of {self._request.max_tokens:,} tokens on reasoning.",
                remedy="Use a model that reasons less, or one with a larger window.",
            )
        raise ProviderError(Fault.PASSING, f"{provider} sent a reply with no text.")

    def _storable(self, text: str) -> str:
        return self._characters.decode(text.encode("utf-16-le", "surrogatepass")).replace("\0", "")

    def _take(self, deltas: Iterable[Delta]) -> None:
        for delta in deltas:
            if isinstance(delta, Text):
                self._text += delta.text
                self._loop.look(self._text)
            elif isinstance(delta, Reasoning):
                self._reasoning += delta.text
            else:
                self._reasoning, self._text, self._loop = self._reasoning + self._text, "", LoopWatch()
            self._on_delta(delta)
