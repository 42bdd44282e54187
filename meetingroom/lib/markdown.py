"""Markdown from people and models, as HTML that can neither run nor fetch anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import nh3
import pygments
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

HEADING_SHIFT = 2  # a page's own headings rank above those of a message


@dataclass(frozen=True)
class Chip:
    """A word to be shown as a link, wherever it stands in plain text."""

    word: str
    href: str
    style: str
    label: str = ""  # shown in place of the word


def _highlight(code: str, language: str, _attributes: str) -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        return ""  # markdown-it then escapes the code itself
    return pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))


# Images are off because a model could leak the transcript in the address of one.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "highlight": _highlight}).disable("image")
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href", "class"}, "span": {"class"}, "ol": {"start"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},  # they scroll sideways
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


@lru_cache(maxsize=2048)
def render(text: str, chips: tuple[Chip, ...] = ()) -> SafeString:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + HEADING_SHIFT, 6)}"
        if chips and token.children:
            token.children = list(_with_chips(token.children, chips))
    return mark_safe(_CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})))


def finished_blocks(draft: str) -> str:
    """The start of a text that is still being written, up to the block that may yet grow."""
    lines = draft.split("\n")
    starts = [token.map[0] for token in _MARKDOWN.parse(draft) if token.level == 0 and token.map]
    return "".join(f"{line}\n" for line in lines[: starts[-1]]) if starts else ""


def _with_chips(tokens: list[Token], chips: tuple[Chip, ...]) -> Iterator[Token]:
    by_word = {chip.word: chip for chip in chips}
    words = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, by_word))})(?!\w)", re.ASCII)
    in_link = False
    for token in tokens:
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type != "text" or in_link:
            yield token
            continue
        for index, part in enumerate(words.split(token.content)):
            text = Token("text", "", 0, content=part)
            if index % 2:
                text.content = by_word[part].label or part
                link = {"href": by_word[part].href, "class": f"chip {by_word[part].style}"}
                yield from (Token("link_open", "a", 1, attrs={**link}), text, Token("link_close", "a", -1))
            else:
                yield text
