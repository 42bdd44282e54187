"""Keeps reasoning apart from the reply where a model writes both as text, with tags between them."""

import re
from collections.abc import Iterator

from personas.providers.types import Delta, Reasoning, Retract, Text

_NAMES = ("think", "thinking", "thought")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile("|".join(_TAGS))
# A chunk may end inside a tag; and what follows a whole one helps to tell whether it is meant as one.
_UNDECIDED = re.compile("(?:" + "|".join({tag[:end] for tag in _TAGS for end in range(1, len(tag) + 1)}) + r")\Z")


class ThinkTags:
    def __init__(self) -> None:
        self._held = ""
        self._reply: list[str] = []
        self._closer = ""  # of the block that is open
        self._opened = False

    def feed(self, chunk: str, *, last: bool = False) -> Iterator[Delta]:
        text = self._held + chunk
        if "<" not in text:
            yield from self._pass(text)
            return
        undecided = None if last else _UNDECIDED.search(text)
        end = undecided.start() if undecided else len(text)
        self._held, start = text[end:], 0
        for tag in _TAG.finditer(text, 0, end):
            yield from self._pass(text[start : tag.start()])
            yield from self._take_tag(tag[0], ends_line=text[tag.end() : tag.end() + 1] in ("\n", "\r"))
            start = tag.end()
        yield from self._pass(text[start:end])

    def _take_tag(self, tag: str, *, ends_line: bool) -> Iterator[Delta]:
        if self._closer:
            if tag == self._closer:
                self._closer = ""
            else:
                yield from self._pass(tag)
        elif not tag.startswith("</"):
            self._opened = True
            if self._is_only_mentioned(ends_line):
                yield from self._pass(tag)
            else:
                self._closer = f"</{tag[1:]}"
        elif self._opened or self._is_only_mentioned(ends_line):
            yield from self._pass(tag)
        else:
            # Some chat templates put the opening tag in the prompt.
            self._opened, self._reply = True, []
            yield Retract()

    def _is_only_mentioned(self, ends_line: bool) -> bool:
        """A room of engineers may well discuss these very tags."""
        reply = "".join(self._reply)
        line = reply.rpartition("\n")[2]
        if reply.count("```") % 2 or line.replace("```", "").count("`") % 2:
            return True
        return bool(line.strip()) and line[-1] in " \"'(" and not ends_line

    def _pass(self, text: str) -> Iterator[Delta]:
        if self._closer and text:
            yield Reasoning(text)
        elif text := text if self._reply else text.lstrip():
            self._reply.append(text)
            yield Text(text)
