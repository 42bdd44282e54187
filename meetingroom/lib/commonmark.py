"""Parses Markdown at a cost that grows no faster than the text. Its HTML is not sanitised, so not fit for a page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import comrak

from meetingroom.lib.stand_ins import hidden

# comrak cannot be told to leave HTML blocks, images, ~this~ and a lone = or - as text, so their first signs are hidden.
_TO_HIDE = re.compile(
    r"^[ \t>*+\-\d.)]*+<(?![a-zA-Z][\w+.-]{1,31}+:[^\s<>]*+>)|(?<!\\)!(?=\[)|(?<![~\\])~(?!~)"
    r"|^[ \t>]*+[=-](?=[=-]?[ \t]*+$)",
    re.MULTILINE,
)
_DELIMITER_ROW = re.compile(r"[\s>|:-]*+")
_CODE = re.compile(r'<pre data-sourcepos="(\d+):\d+-(\d+):\d+"><code( class="[^"]*+")?>([^<]*+)')
_FENCE = re.compile(r"[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+")
_BLOCK_TAG = re.compile(r'<(/?)(p|h\d|hr|pre|ul|ol|blockquote|table)\b(?: data-sourcepos="(\d+))?')


class CodeBlock(NamedTuple):
    lines: range  # from 0, with its fences
    is_closed: bool  # by a fence


def to_html(text: str, *, with_places: bool = False) -> str:
    """Renders a text, and leaves the stand-ins of its hidden signs in the HTML."""
    extensions, parsing, rendering = comrak.ExtensionOptions(), comrak.ParseOptions(), comrak.RenderOptions()
    text = with_oddities_hidden(re.sub(r"\r\n?", "\n", text))
    extensions.strikethrough, extensions.table = True, has_modest_tables(text)
    parsing.default_info_string = "text"  # which tells a fence from an indented block
    rendering.escape, rendering.hardbreaks, rendering.sourcepos = True, True, with_places
    return comrak.render_markdown(text.encode(errors="replace").decode(), extensions, parsing, rendering)


def with_oddities_hidden(text: str) -> str:
    return _TO_HIDE.sub(lambda found: found[0][:-1] + hidden(found[0][-1]), text)


def has_modest_tables(text: str) -> bool:
    """Whether the text's tables are small enough to render.

    A short row is filled up with empty cells, so a wide table can have far more cells than it has characters.
    """
    cells = columns = 0
    for line in text.split("\n") if "|" in text else ():
        if not line.strip(" \t"):
            columns = 0
        elif _DELIMITER_ROW.fullmatch(line):
            columns = max(columns, line.count("|") + 1)
        cells += columns
    return cells <= len(text) + 1000


def code_blocks(text: str) -> Iterator[CodeBlock]:
    if not re.search(r"```|~~~|    |\t", text):
        return
    lines = [*re.split(r"\r\n?|\n", text), "", ""]
    for block in _CODE.finditer(to_html(f"{text}\n", with_places=True)):
        first, last, is_fenced, length = int(block[1]) - 1, int(block[2]) - 1, bool(block[3]), block[4].count("\n")
        # Where a block that was never closed ends is not to be relied on, but what it holds is.
        is_closed = is_fenced and last == first + length + 1 and bool(_FENCE.fullmatch(lines[last]))
        yield CodeBlock(range(first, first + length + is_fenced + is_closed), is_closed)


def finished_blocks(draft: str) -> str:
    """Returns a text that is still being written, without its last block, which may yet grow."""
    depth, last = 0, 1
    for closing, name, line in _BLOCK_TAG.findall(to_html(draft, with_places=True)):
        last = int(line) if line and not depth else last
        depth += -1 if closing else name != "hr"
    return "".join(f"{line}\n" for line in draft.split("\n")[: last - 1])
