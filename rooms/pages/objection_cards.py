"""Renders an objection for every page, so that none can leave out its detail or a quote that was not found."""

from dataclasses import dataclass

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from meetingroom.lib.markdown import render
from rooms.models import Seat
from rooms.pages.message_html import citation_chip, with_citations
from rooms.pages.reference_chips import Link, reference_chips, unlinked
from rooms.protocol.forms import RaisedObjection
from rooms.protocol.objections import CHECKED_BEFORE, Objection, beyond_title, fix_in_words

LONGEST_GIST = 240


@dataclass(frozen=True)
class ObjectionCard:
    objection: Objection
    seat: Seat
    link: Link
    could_check: bool  # the session's seats

    @property
    def author(self) -> str:
        return self.objection.review.author or self.seat.name

    @property
    def tone(self) -> str:
        return "bad" if self.objection.blocks else "warn" if self.objection.stands else "good"

    @property
    def gist(self) -> SafeString:
        return gist_html(self.objection.raised, self.link)

    @property
    def html(self) -> SafeString:
        return whole_html(self.objection.raised, self.link)

    @property
    def backing(self) -> SafeString:
        return backing_html(self.objection.raised, self.link, could_check=self.could_check)

    @property
    def has_more(self) -> bool:
        raised = self.objection.raised
        return bool(len(raised.title) > LONGEST_GIST or beyond_title(raised.title, raised.detail, raised.fix))

    @property
    def defence(self) -> SafeString:
        defence, message = self.objection.defence, self.objection.defended
        if not (defence and message):
            return render("")
        return with_citations(defence.text, defence.citations, message.marks.evidence, self.link)


def backing_html(raised: RaisedObjection, link: Link, *, could_check: bool) -> SafeString:
    """Renders the evidence that backs an objection. The lack of any is told only where a check was possible."""
    if found := [each for each in raised.evidence if each.found]:
        return format_html('<span class="backing">backed by {}</span>', reference_chips(found, link))
    words = CHECKED_BEFORE if raised.checked_before else "only argued" * could_check
    return format_html('<span class="backing">{}</span>', words) if words else SafeString()


def gist_html(raised: RaisedObjection, link: Link = unlinked) -> SafeString:
    """Renders an objection's title, after its place and every place whose quote was not found."""
    places = {each.label: each for each in raised.citations if each is raised.place or each.found is False}
    labels = (raised.detail[each.start : each.end] for each in places.values())
    title = raised.title.removeprefix(next(labels, "")).lstrip(" :,—–-") if places else raised.title
    chips = format_html_join(" ", "{}", ([citation_chip(each)] for each in places.values()))
    return chips + with_citations(Truncator(title).chars(LONGEST_GIST), (), raised.evidence, link)


def whole_html(raised: RaisedObjection, link: Link = unlinked) -> SafeString:
    detail = with_citations(raised.detail, raised.citations, raised.evidence, link)
    return detail + with_citations(fix_in_words(raised.fix), (), raised.evidence, link)
