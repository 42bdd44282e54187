"""Builds a review's form from its markers and from what its seat filled in.

What is filled in can add to the markers, and settle what they leave open. It cannot undo a NOT AGREED or a marked
blocker, so a rejection stays one whatever else the seat says.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from rooms.protocol.defences import current_answer
from rooms.protocol.fields import FormFields
from rooms.protocol.forms import Closing, RaisedObjection, Resolution, ReviewForm, Severity, Source
from rooms.protocol.objections import Objection
from rooms.protocol.review_markers import MarkedReview, title_of
from rooms.protocol.transcript import Phase, Transcript

MOST_PROSE = 300  # characters outside a rejection's markers. More may hold a further objection
SAME_POINT = 0.7  # the share of an objection's words that an earlier one must have
MOST_COMPARED = 50
_PLACES = re.compile(r"(?m)^\S[^`\n]{0,200} `[^`\n]*`$")  # two objections may well share their place and quote
_OPENS_WITH_AN_ID = re.compile(r"[\W_]*(O\d{1,4})\b")


@dataclass(frozen=True)
class Filled:
    """The form values that a seat gave apart from its review's text: as typed fields, or in a second call."""

    accepts: bool | None = None
    objections: Sequence[RaisedObjection] = ()
    closes: Mapping[int, Resolution | None] = field(default_factory=dict)
    is_json: bool = False

    @classmethod
    def of(cls, fields: FormFields, *, is_json: bool = False) -> Self:
        closes = {int(each.id[1:]): Resolution(each.resolution) for each in fields.closes}
        return cls(fields.accepts, [each.as_raised() for each in fields.objections], closes, is_json)


@dataclass(frozen=True)
class Review:
    """A parsed review and its seat's earlier objections, from which its form is built."""

    content: str
    marked: MarkedReview
    own: Sequence[Objection]  # the seat's earlier ones
    transcript: Transcript

    @cached_property
    def standing(self) -> list[Objection]:
        """The seat's earlier objections that are still open."""
        return [each for each in self.own if each.stands]

    @cached_property
    def raised(self) -> list[RaisedObjection]:
        """The marked objections, without those that only restate an open one."""
        return [each for each in self.marked.objections if not self._restates(each)]

    @property
    def rejects(self) -> bool:
        """Whether the markers reject the work beyond doubt."""
        marked = self.marked
        return marked.rejects or any(
            each.blocks and not (marked.agrees and each in marked.ungraded) for each in self.raised
        )

    @property
    def doubt(self) -> str:
        """Why a second call is needed. Empty if the markers suffice."""
        marked = self.marked
        if self.rejects:
            kept = (each for each in self.standing if each.raised.blocks and each.number not in marked.closes)
            if not (any(kept) or any(each.blocks for each in self.raised)) and (marked.prose or marked.objections):
                return "It did not accept, and marked no blocker."
            return "Much of it is outside its markers." if len(marked.prose) > MOST_PROSE else ""
        if not marked.agrees:
            return "It gave no clear verdict."
        if any(each.blocks for each in marked.objections):
            return "It has an objection beside its AGREED."
        return "Its other words could change what its AGREED means." if marked.qualified else ""

    def form(self, source: Source, given: Filled | None = None) -> ReviewForm:
        given = given or Filled()
        wants = self.marked.agrees if given.accepts is None else given.accepts
        objections = self._merged(given.objections, source, given.is_json and wants and self.marked.agrees)
        is_blocked = self.rejects or any(each.blocks for each in (*objections, *given.objections))
        accepts = wants and source is not Source.NONE and not is_blocked
        said = {**self.marked.closes, **given.closes}
        # An acceptance closes the seat's blockers, but not those of an earlier review, which it may have overlooked.
        closed = [it for it in self.standing if it.number in said or (accepts and it.blocks and not it.is_carried)]
        numbers = {each.number for each in closed}
        kept = [each.raised for each in self.standing if each.number not in numbers]
        # The reason for a rejection must not vanish from the record because it lacks our markers.
        blockers = (each for each in (*objections, *(kept if source is not Source.NONE else ())) if each.blocks)
        if not (accepts or any(blockers)) and (self.marked.prose or source is Source.NONE):
            opening = re.sub(r"(?m)^#.*", "", self.marked.prose).strip()
            opening = opening or next((each.title for each in objections), self.content)
            objections.append(RaisedObjection(title_of(opening), self.content))
        overruled = (each.raised for each in self.own if each.overruled)
        return ReviewForm(
            accepts,
            tuple(_without_repeats(objections, [*kept, *overruled])),
            tuple(Closing(each.number, said.get(each.number) or self._resolution(each)) for each in closed),
            source,
        )

    def _merged(self, added: Iterable[RaisedObjection], source: Source, accepted_twice: bool) -> list[RaisedObjection]:
        """Merges the filled-in objections into the marked ones.

        A marked objection keeps its own words. A model that lists it again can give it a severity, or a fix.

        One with no severity is a suggestion if the seat has accepted twice: by its marker, and in its JSON.
        """
        marked, ungraded = self.raised, self.marked.ungraded
        objections = [
            replace(each, severity=Severity.SUGGESTION) if accepted_twice and each in ungraded else each
            for each in marked
        ]
        for new in added:
            at = next((at for at, each in enumerate(marked[:MOST_COMPARED]) if _is_the_same(each, new)), None)
            if source is not Source.TYPED and at is not None:
                severity = new.severity if new.blocks or marked[at] in ungraded else marked[at].severity
                objections[at] = replace(marked[at], severity=severity, fix=marked[at].fix or new.fix)
            elif source is Source.TYPED or not self._repeats(new):
                objections.append(new)
        return objections

    def _restates(self, objection: RaisedObjection) -> bool:
        opening = _OPENS_WITH_AN_ID.match(objection.title)
        return opening is not None and any(
            opening[1] == each.id and each.raised.blocks >= objection.blocks for each in self.standing
        )

    def _repeats(self, new: RaisedObjection) -> bool:
        earlier = (each.raised for each in self.standing[:MOST_COMPARED] if each.raised.blocks >= new.blocks)
        return self._restates(new) or any(_is_the_same(each, new) for each in earlier)

    def _resolution(self, objection: Objection) -> Resolution:
        """Infers a resolution that the seat left out: fixed if the answer has changed since, or else withdrawn."""
        if objection.is_carried:
            return Resolution.WITHDRAWN if self.transcript.handover.news == () else Resolution.FIXED
        versions = self.transcript.posted_in(Phase.ANSWER)
        then = [each for each in versions if each.round <= objection.review.round]
        changed = then and current_answer(then).content != current_answer(versions).content
        return Resolution.FIXED if changed else Resolution.WITHDRAWN


def _is_the_same(old: RaisedObjection, new: RaisedObjection) -> bool:
    """Whether the new one says little that the old one did not."""
    ours, theirs = (set(re.findall(r"\w{3,}", _PLACES.sub("", each.detail).casefold())) for each in (new, old))
    return new.title == old.title or len(ours & theirs) > SAME_POINT * len(ours)


def _without_repeats(
    objections: Iterable[RaisedObjection], earlier: Iterable[RaisedObjection]
) -> Iterable[RaisedObjection]:
    known = {(each.severity, each.detail) for each in earlier}
    for each in objections:
        if (each.severity, each.detail) not in known:
            known.add((each.severity, each.detail))
            yield each
