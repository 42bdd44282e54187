"""Keeps reasoning apart from the reply where a model writes both as text, with marks between them."""

import re
from collections.abc import Iterator

from personas.providers.types import Delta, Reasoning, Retract, Text

_FINAL_CHANNEL = "<|channel|>final"
# What opens a block of reasoning, and what may close it. The first closer also counts with no opener before it,
# since some chat templates put that in the prompt.
BLOCKS = {
    **{f"<{name}>": (f"</{name}>",) for name in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": ("[/THINK]",),  # Magistral
    "◁think▷": ("◁/think▷",),  # Kimi
    "<|channel|>analysis": (_FINAL_CHANNEL, "<|end|>"),  # gpt-oss
    "<|channel|>commentary": (_FINAL_CHANNEL, "<|end|>"),
}
# The rest of gpt-oss's framing, which belongs to neither part.
FRAMING = (
    *("<|start|>assistant", _FINAL_CHANNEL, "<|message|>", "<|end|>", "<|return|>"),
    *("<|constrain|>json", "<|constrain|>JSON"),
)

_LONE_CLOSERS = {closers[0] for closers in BLOCKS.values()}
_MARKS = {*BLOCKS, *_LONE_CLOSERS, *FRAMING}
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_MAY_HOLD_ONE = re.compile("|".join({re.escape(mark[0]) for mark in _MARKS}))
# A chunk may end inside a mark; and what follows a whole one helps to tell whether it is meant as one.
_BEGINNINGS = {mark[:end] for mark in _MARKS for end in range(1, len(mark) + 1)}
_LONGEST = max(map(len, _MARKS))


class ThinkTags:
    """Splits streamed text into reply and reasoning, at tags such as <think>."""

    def __init__(self) -> None:
        self._held = ""
        self._closers: tuple[str, ...] = ()  # of the block that is open
        self._opened = False
        self._start_reply()

    def feed(self, chunk: str, *, last: bool = False) -> Iterator[Delta]:
        text = self._held + chunk
        if not _MAY_HOLD_ONE.search(text):
            yield from self._pass(text)
            return
        tails = () if last else range(max(len(text) - _LONGEST, 0), len(text))
        end = next((at for at in tails if text[at:] in _BEGINNINGS), len(text))
        self._held, start = text[end:], 0
        for mark in _MARK.finditer(text, 0, end):
            yield from self._pass(text[start : mark.start()])
            yield from self._take_mark(mark[0], follows=text[mark.end() : mark.end() + 1])
            start = mark.end()
        yield from self._pass(text[start:end])

    def _start_reply(self) -> None:
        self._begun = self._in_fence = False
        self._line = ""  # the reply's last

    def _take_mark(self, mark: str, *, follows: str) -> Iterator[Delta]:
        if mark in self._closers:
            self._closers = ()
        elif self._closers:
            yield from self._pass("" if mark in FRAMING else mark)
        elif self._is_only_mentioned(follows):
            self._opened |= mark in BLOCKS
            yield from self._pass(mark)
        elif mark in BLOCKS:
            self._opened, self._closers = True, BLOCKS[mark]
        elif mark in _LONE_CLOSERS and not self._opened:
            self._opened = True
            self._start_reply()
            yield Retract()
        elif mark not in FRAMING:
            yield from self._pass(mark)

    def _is_only_mentioned(self, follows: str) -> bool:
        """Whether the tag is only being talked about, as in code or in the middle of a sentence."""
        line = self._line
        if (self._in_fence + line.count("```")) % 2 or line.replace("```", "").count("`") % 2:
            return True
        if follows in ("\n", "\r") or (follows.isalnum() and line.endswith((". ", "! ", "? "))):
            return False
        return bool(line.strip()) and line[-1] in " \"'("

    def _pass(self, text: str) -> Iterator[Delta]:
        if self._closers and text:
            yield Reasoning(text)
        elif text := text if self._begun else text.lstrip():
            self._begun = True
            if "\n" in text:
                done, _, self._line = (self._line + text).rpartition("\n")
                self._in_fence ^= bool(done.count("```") % 2)
            else:
                self._line += text
            yield Text(text)


def split_reasoning(text: str) -> tuple[str, str]:
    """Splits a whole text into the reply and the reasoning."""
    reply = reasoning = ""
    for delta in ThinkTags().feed(text, last=True):
        if isinstance(delta, Text):
            reply += delta.text
        elif isinstance(delta, Reasoning):
            reasoning += delta.text
        else:
            reply, reasoning = "", reasoning + reply
    return reply.strip(), reasoning.strip()
