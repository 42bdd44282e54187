"""Renders untrusted Markdown as HTML that can neither run nor fetch anything, nor be far longer than its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape, unescape
from urllib.parse import quote, unquote

import nh3
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.commonmark import to_html
from meetingroom.lib.highlighting import Code, highlighted
from meetingroom.lib.literals import as_meant
from meetingroom.lib.stand_ins import BREAK, FORMULA, FORMULA_END, SHOWN, shown
from meetingroom.lib.typesetting import typeset

HEADING_SHIFT = 2  # a page's own headings rank above those of a message
# Past any of these, a text is shown as it was typed.
LONGEST_TEXT, MOST_GROWTH, DEEPEST = 500_000, 12, 64
MOST_CHIPS = 1000

_TAG = re.compile(r"(<[^>]*+>)")
_HEADING = re.compile(r"(</?h)([1-6])>")
_CODE = re.compile(r'(?<=<pre><code class="language-)([^"]*+)">([^<]*+)')
_FORMULA = re.compile(f"{FORMULA}([^{FORMULA}{FORMULA_END}]*+){FORMULA_END}")
_IN_ADDRESS = re.compile("%EF%B7%[9A][0-9A-F]|%F0%[9AB]F%BF%B[EF]")  # stand-ins, in UTF-8
_AS_HTML = str.maketrans(
    {**{hidden: escape(sign).replace("&#x27;", "'") for hidden, sign in SHOWN.items()}, BREAK: "<br />"}
    | {FORMULA: "", FORMULA_END: ""}
)
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},  # a model could leak the transcript in the address of one
    attributes={"a": {"href", "class"}, "span": {"class"}, "ol": {"start"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},  # they scroll sideways
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


@dataclass(frozen=True)
class Chip:
    """A word to be shown as a link, wherever it stands in plain text."""

    word: str
    href: str
    style: str
    label: str = ""  # shown in place of the word


def render(text: str, chips: Sequence[Chip] = ()) -> SafeString:
    """Renders Markdown as safe HTML.

    It may wait for the highlighter or the typesetter, so call it neither on a loop nor inside a write.
    """
    meant = as_meant(text) if len(text) <= LONGEST_TEXT else None
    html = None if meant is None else to_html(meant)
    if html is None or len(html) > MOST_GROWTH * len(text) + 20_000 or _is_too_deep(html):
        return mark_safe(f'<pre class="plain" tabindex="0">{escape(text, quote=False)}</pre>')
    html, formulas = _with_signs_shown(
        _HEADING.sub(lambda tag: f"{tag[1]}{min(int(tag[2]) + HEADING_SHIFT, 6)}>", html)
    )
    html = _CLEANER.clean(_with_colours(_with_chips(html, chips) if chips else html))
    return mark_safe(_with_formulas(html, formulas, room=MOST_GROWTH * len(text) + 20_000 - len(html)))


def _with_signs_shown(html: str) -> tuple[str, list[str]]:
    """Brings the hidden signs back. Each formula outside code is taken out, and leaves a mark in its place."""
    formulas, parts, in_code = list[str](), _TAG.split(html), False
    for index, part in enumerate(parts):
        if index % 2:
            in_code = part.startswith("<code") or (in_code and part != "</code>")
            part = _IN_ADDRESS.sub(lambda found: quote(shown(unquote(found[0])), "/!$*+,=:@~()?#"), part)
            parts[index] = part.replace(FORMULA, "")
        elif not part.isascii():
            pieces = [part] if in_code else _FORMULA.split(part)
            formulas += map(shown, pieces[1::2])
            parts[index] = FORMULA.join(each.translate(_AS_HTML) for each in pieces[::2])
    return "".join(parts), formulas


def _with_formulas(html: str, formulas: list[str], *, room: int) -> str:
    first, *rest = html.split(FORMULA)
    pieces = [first]
    for source, mathml, after in zip(formulas, typeset(formulas), rest, strict=True):
        if mathml is None or (room := room - len(mathml)) < 0 or _is_too_deep(mathml):
            mathml = escape(source, quote=False).replace("\n", "<br>\n")
        pieces += [mathml, after]
    return "".join(pieces)


def _is_too_deep(html: str) -> bool:
    """Whether the tags nest too deeply. Cleaning and showing HTML cost as much as its depth for each tag."""
    depth = 0
    for tag in _TAG.findall(html):
        depth += -1 if tag[1] == "/" else tag[-2] != "/"
        if depth > DEEPEST:
            return True
    return False


def _with_colours(html: str) -> str:
    blocks = [Code(unescape(code), unescape(name)) for name, code in _CODE.findall(html) if name != "text"]
    coloured = iter(highlighted(blocks))
    return _CODE.sub(lambda block: f'{block[1]}">{(block[1] != "text" and next(coloured)) or block[2]}', html)


def _with_chips(html: str, chips: Sequence[Chip]) -> str:
    by_word = {escape(chip.word, quote=False).replace('"', "&quot;"): chip for chip in chips}
    words = re.compile(r"(?<!\w)(?:\[\[[^\[\]\n]++\]\]|#?\w++)(?!\w)", re.ASCII)
    left = MOST_CHIPS

    def link(word: re.Match[str]) -> str:
        nonlocal left
        if not (left and (chip := by_word.get(word[0]))):
            return word[0]
        left -= 1
        return f'<a href="{escape(chip.href)}" class="chip {chip.style}">{escape(chip.label or chip.word)}</a>'

    parts, within = _TAG.split(html), 0  # a link, or code
    for index, part in enumerate(parts):
        if index % 2:
            within += part.startswith(("<a ", "<code")) - (part in ("</a>", "</code>"))
        elif not within:
            parts[index] = words.sub(link, part)
    return "".join(parts)
