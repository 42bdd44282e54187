"""A reply's lines, and which of them are the seat's own words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from markdown_it import MarkdownIt

BULLET = r"(?:[-+*•]\s+|\(?\d{1,3}[.)]\s*)"
_BLOCKS = MarkdownIt("js-default").disable("inline")
_QUOTE = re.compile(rf"\s*{BULLET}*>")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("【】〔〕、。\u3000\xa0", "[][],.  ")


@dataclass(frozen=True)
class Line:
    text: str
    own: bool  # neither code nor a quotation
    stray: bool = False  # code by accident, perhaps: it is indented, or in a block that was never closed

    @property
    def narrow(self) -> str:
        return narrowed(self.text)


def narrowed(text: str) -> str:
    """With ASCII's signs for the full-width ones. Every character keeps its place."""
    return text if text.isascii() else text.translate(_NARROW)


def split_lines(reply: str) -> list[Line]:
    code: dict[int, bool] = {}
    for token in _BLOCKS.parse(f"{reply}\n"):
        if token.type in ("fence", "code_block") and token.map:
            is_closed = token.type == "fence" and token.map[1] - token.map[0] > token.content.count("\n") + 1
            code |= dict.fromkeys(range(*token.map), not is_closed)
    return [
        Line(text, own=False) if _QUOTE.match(text) else Line(text, index not in code, stray=code.get(index, False))
        for index, text in enumerate(re.split(r"\r\n?|\n", reply))
    ]


def joined(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def after_label(text: str, end: int) -> str:
    """What follows a label that ends there, without the other half of any emphasis that the label opened."""
    label, rest = re.sub(r"(?<!\S)\*\s", "", narrowed(text[:end])), text[end:]
    for sign in ("**", "__", "*", "_"):
        if label.count(sign) % 2:
            rest = rest.replace(sign, "", 1)
        label = label.replace(sign, "")
    return rest.strip()
