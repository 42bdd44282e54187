"""Splits a reply into lines, and tells the seat's own words from code and quotations."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from meetingroom.lib.commonmark import code_blocks

BULLET = r"(?:[-+*•]\s+|\(?\d{1,3}[.)]\s*)"
_QUOTE = re.compile(rf"\s*+{BULLET}*+>")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("【】〔〕、。\u3000\xa0", "[][],.  ")


@dataclass(frozen=True)
class Line:
    text: str
    own: bool  # neither code nor a quotation
    stray: bool = False  # code by accident, perhaps: it is indented, or in a block that was never closed

    @property
    def narrow(self) -> str:
        """The text with full-width characters replaced by ASCII ones."""
        return ascii_width(self.text)


def ascii_width(text: str) -> str:
    """Replaces full-width characters with their ASCII equivalents. Every character keeps its index."""
    return text if text.isascii() else text.translate(_NARROW)


def split_lines(reply: str) -> list[Line]:
    code = {index: not block.is_closed for block in code_blocks(reply) for index in block.lines}
    return [
        Line(text, own=False) if _QUOTE.match(text) else Line(text, index not in code, stray=code.get(index, False))
        for index, text in enumerate(re.split(r"\r\n?|\n", reply))
    ]


def joined(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())


def quote(text: str) -> str:
    """Formats text as a Markdown block quote."""
    return "\n".join(map(str.rstrip, map("> ".__add__, text.splitlines())))  # it is run at every replay


def after_label(text: str, end: int) -> str:
    """Returns the text after a label that ends at `end`, without the other half of any emphasis that it opened."""
    label, rest = re.sub(r"(?<!\S)\*\s", "", ascii_width(text[:end])), text[end:]
    for sign in ("**", "__", "*", "_"):
        if label.count(sign) % 2:
            rest = rest.replace(sign, "", 1)
        label = label.replace(sign, "")
    return rest.strip()
