"""A message's Markdown as HTML, with its objections and citations as links."""

import re
from collections.abc import Sequence

from django.utils.safestring import SafeString

from meetingroom.lib.markdown import Chip, render
from rooms.protocol.markers import OBJECTION, find_objections, split_lines
from rooms.protocol.objections import Objection

_CITATION = re.compile(r"#(\d{1,4})|O\d{1,4}")


def message_html(content: str, number: int | None, objections: Sequence[Objection]) -> SafeString:
    """It depends only on what came before the message, so it is rendered once."""
    if number is None:
        return render(content)
    known = {each.id: each for each in objections if (each.raised.number or 0) <= number}
    raised = {each.text: each.id for each in known.values() if each.raised.number == number}
    if raised:
        content = _with_ids(content, raised)
    chips = {}
    for citation in _CITATION.finditer(content):
        word = citation[0]
        if word in known:
            chips[word] = Chip(word, f"#{word}", "warn" if word in raised.values() else "cite")
        elif citation[1] and 0 < int(citation[1]) < number:
            chips[word] = Chip(word, f"#m{int(citation[1])}", "cite")
    return render(content, tuple(chips.values()))


def _with_ids(content: str, ids: dict[str, str]) -> str:
    """Puts each objection's id where its marker stood."""
    lines = split_lines(content)
    texts = [line.text for line in lines]
    for index, objection in find_objections(lines):
        if objection in ids and (marker := OBJECTION.match(texts[index])):
            open_emphasis = "**" * (marker[0].count("**") % 2)
            texts[index] = f"\n{ids[objection]} {open_emphasis}{texts[index][marker.end() :]}"
    return "\n".join(texts)
