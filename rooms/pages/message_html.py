"""Renders a message's Markdown as HTML, with its objections, citations and evidence as links."""

import re
from collections.abc import Sequence

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.markdown import Chip, render
from rooms.pages.reference_chips import Link, Placed, placed_references, unlinked
from rooms.protocol.citations import Citation
from rooms.protocol.lines import Line, after_label
from rooms.protocol.objections import Objection
from rooms.protocol.references import Reference
from rooms.protocol.review_markers import objection_marker

_CITATION = re.compile(r"#(\d{1,4})|O\d{1,4}")
_MARK = "\ue000"  # around the number of a chip, while the Markdown is rendered
_CHECKS = {
    True: ("good", "✓ ", "", "The quote is in the file. That does not show that the conclusion is right."),
    False: ("bad", "✗ ", " · quote not found", "Code did not find these words there."),
    None: ("cite", "", "", "It was not checked: it has no quote, or the room no files."),
}
# They leave out the address: the text may cite the page only as evidence, which need not be public.
_PAGE_CHECKS = {
    True: ("good", "These words are on the page that was fetched. That does not make them true.", "✓ quote found"),
    False: ("bad", "Code did not find these words on the page that was fetched.", "✗ quote not found on the page"),
}


def citation_chip(citation: Citation) -> SafeString:
    if citation.is_of_a_web_page:
        return format_html('<span class="chip {}" title="{}">{}</span>', *_PAGE_CHECKS[bool(citation.found)])
    style, sign, verdict, title = _CHECKS[citation.found]
    if citation.found and citation.place != citation.cited:
        verdict = f" (cited as {citation.cited})"
    words = f"{sign}{citation.label}{verdict}"
    if not citation.file:
        return format_html('<span class="chip {}" title="{}">{}</span>', style, title, words)
    link = f"{reverse('file', args=[citation.file])}?line={citation.row}#L{citation.row}"
    return format_html('<a class="chip {}" title="{}" href="{}">{}</a>', style, title, link, words)


def message_html(
    content: str,
    number: int | None,
    objections: Sequence[Objection],
    citations: Sequence[Citation],
    references: Sequence[Reference] = (),
    link: Link = unlinked,
) -> SafeString:
    if number is None:
        return with_citations(content, (), references, link)
    known = {each.id: each for each in objections if (each.review.number or 0) <= number}
    raised = [each for each in known.values() if each.review.number == number]
    placed = _placed(content, citations, references, link)
    marked = _with_ids(_marked(content, placed), raised)
    chips = {}
    for citation in _CITATION.finditer(marked):
        word = citation[0]
        if word in known:
            chips[word] = Chip(word, f"#{word}", "warn" if known[word].review.number == number else "cite")
        elif citation[1] and 0 < int(citation[1]) < number:
            chips[word] = Chip(word, f"#m{int(citation[1])}", "cite")
    return _with_chips(render(marked, tuple(chips.values())), placed)


def with_citations(text: str, citations: Sequence[Citation], references: Sequence[Reference], link: Link) -> SafeString:
    placed = _placed(text, citations, references, link)
    return _with_chips(render(_marked(text, placed)), placed)


def _placed(text: str, citations: Sequence[Citation], references: Sequence[Reference], link: Link) -> list[Placed]:
    cited = ((each.start, each.end, citation_chip(each)) for each in citations)
    return sorted([*cited, *placed_references(text, references, link)])


def _marked(text: str, placed: Sequence[Placed]) -> str:
    text, pieces, at = text.replace(_MARK, "\ufffd"), [], 0
    for index, (start, end, _) in enumerate(placed):
        if start >= at:
            pieces += [text[at:start], " " * (start == end), f"{_MARK}{index}{_MARK}"]
            at = end
    return "".join([*pieces, text[at:]])


def _with_chips(html: str, placed: Sequence[Placed]) -> SafeString:
    chip_of = {f"{_MARK}{index}{_MARK}": chip for index, (*_, chip) in enumerate(placed)}
    return mark_safe(re.sub(rf"{_MARK}\d+{_MARK}", lambda mark: chip_of.pop(mark[0], ""), html))


def _with_ids(content: str, raised: Sequence[Objection]) -> str:
    """Puts each objection's id where its marker stood."""
    texts = content.split("\n")
    for each in raised:
        if (at := each.raised.line) is not None and (end := objection_marker(Line(texts[at], own=True))):
            texts[at] = f"\n{each.id} *{each.raised.severity}:* {after_label(texts[at], end)}"
    return "\n".join(texts)
