"""Renders an objection for every page, so that none can leave out its detail or a quote that was not found."""

from dataclasses import dataclass

from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from meetingroom.lib.markdown import render
from rooms.models import Seat
from rooms.pages.message_html import citation_chip, with_citations
from rooms.protocol.forms import RaisedObjection
from rooms.protocol.objections import Objection, beyond_title, fix_in_words

LONGEST_GIST = 240


@dataclass(frozen=True)
class ObjectionCard:
    objection: Objection
    seat: Seat

    @property
    def tone(self) -> str:
        return "bad" if self.objection.blocks else "warn" if self.objection.stands else "good"

    @property
    def gist(self) -> SafeString:
        return gist_html(self.objection.raised)

    @property
    def html(self) -> SafeString:
        return whole_html(self.objection.raised)

    @property
    def has_more(self) -> bool:
        raised = self.objection.raised
        return bool(len(raised.title) > LONGEST_GIST or beyond_title(raised.title, raised.detail, raised.fix))

    @property
    def defence(self) -> SafeString:
        defence = self.objection.defence
        return with_citations(defence.text, defence.citations) if defence else render("")


def gist_html(raised: RaisedObjection) -> SafeString:
    """Renders an objection's title, after its place and every place whose quote was not found."""
    places = {each.label: each for each in raised.citations if each is raised.place or each.found is False}
    labels = (raised.detail[each.start : each.end] for each in places.values())
    title = raised.title.removeprefix(next(labels, "")).lstrip(" :,—–-") if places else raised.title
    chips = format_html_join(" ", "{}", ([citation_chip(each)] for each in places.values()))
    return chips + render(Truncator(title).chars(LONGEST_GIST))


def whole_html(raised: RaisedObjection) -> SafeString:
    return with_citations(raised.detail, raised.citations) + render(fix_in_words(raised.fix))
