"""A message's Markdown as HTML, with its objections and citations as links."""

import re
from collections.abc import Sequence

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.markdown import Chip, render
from rooms.protocol.markers import OBJECTION, find_objections, split_lines
from rooms.protocol.objections import Objection
from rooms.protocol.transcript import Citation

_CITATION = re.compile(r"#(\d{1,4})|O\d{1,4}")
_MARK = "\ue000"  # around the number of a file's citation, while the Markdown is rendered
_CHECKS = {
    True: ("good", "✓ ", "", "The quote is in the file. That does not show that the conclusion is right."),
    False: ("bad", "✗ ", " · quote not found", "Code did not find these words there."),
    None: ("cite", "", "", "It came with no quote to check."),
}


def citation_chip(citation: Citation) -> SafeString:
    style, sign, verdict, title = _CHECKS[citation.found]
    if citation.found and citation.place != citation.cited:
        verdict = f" (cited as {citation.cited})"
    words = f"{sign}{citation.label}{verdict}"
    if not citation.file:
        return format_html('<span class="chip {}" title="{}">{}</span>', style, title, words)
    link = f"{reverse('file', args=[citation.file])}?line={citation.row}#L{citation.row}"
    return format_html('<a class="chip {}" title="{}" href="{}">{}</a>', style, title, link, words)


def message_html(
    content: str, number: int | None, objections: Sequence[Objection], citations: Sequence[Citation]
) -> SafeString:
    """It depends only on what came before the message, so it is rendered once."""
    if number is None:
        return render(content)
    known = {each.id: each for each in objections if (each.raised.number or 0) <= number}
    raised = {each.text: each.id for each in known.values() if each.raised.number == number}
    marked = content.replace(_MARK, "\ufffd")
    for index, cited in reversed(list(enumerate(citations))):
        marked = f"{marked[: cited.start]}{_MARK}{index}{_MARK}{marked[cited.end :]}"
    content = _with_ids(content, marked, raised) if raised else marked
    chips = {}
    for citation in _CITATION.finditer(content):
        word = citation[0]
        if word in known:
            chips[word] = Chip(word, f"#{word}", "warn" if word in raised.values() else "cite")
        elif citation[1] and 0 < int(citation[1]) < number:
            chips[word] = Chip(word, f"#m{int(citation[1])}", "cite")
    html = render(content, tuple(chips.values()))
    chip_of = {f"{_MARK}{index}{_MARK}": citation_chip(cited) for index, cited in enumerate(citations)}
    return mark_safe(re.sub(rf"{_MARK}\d+{_MARK}", lambda mark: chip_of.pop(mark[0], ""), html))


def _with_ids(content: str, marked: str, ids: dict[str, str]) -> str:
    """Puts each objection's id where its marker stood."""
    lines = split_lines(content)
    texts = marked.split("\n")
    for index, objection in find_objections(lines):
        if objection in ids and (marker := OBJECTION.match(texts[index])):
            open_emphasis = "**" * (marker[0].count("**") % 2)
            texts[index] = f"\n{ids[objection]} {open_emphasis}{texts[index][marker.end() :]}"
    return "\n".join(texts)
