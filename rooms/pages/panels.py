"""The panels that only some formats show: how agreement moved, the board of ideas, and tallies."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.differences import changes
from personas.directory import is_small
from rooms.models import Seat
from rooms.protocol.course import Course
from rooms.protocol.defences import deliverable
from rooms.protocol.formats import format_named
from rooms.protocol.former_council import is_former
from rooms.protocol.ideas import Idea, list_ideas
from rooms.protocol.objections import open_objections
from rooms.protocol.tallies import Placing, Tally
from rooms.protocol.transcript import Phase
from rooms.record import Record

MOST_WORDS_COMPARED = 2500  # past that, whole lines are compared


@dataclass(frozen=True)
class Cell:
    """One cell of the agreement table: where a reviewer stood on one version."""

    number: int | None
    agrees: bool
    open: int


@dataclass(frozen=True)
class IdeaCard:
    idea: Idea
    standing: Placing | None
    dropped: bool


class Panels:
    def __init__(self, record: Record) -> None:
        self._record, self._transcript = record, record.transcript
        self._course = Course(record.setup, record.transcript)
        self._format = format_named(record.setup.format)
        self.has_board = self._format.shortlist is not None
        self.has_ranking = self._format.tallies is not None and not self.has_board
        if self._format.standing:
            self.has_ranking &= is_former(record.setup)

    @cached_property
    def versions(self) -> list[int | None]:
        answers = self._transcript.posted_in(Phase.ANSWER) if self._record.setup.having("answerer") else []
        return [answer.number for answer in answers]

    def changes_in(self, number: int) -> SafeString | None:
        """Renders a word diff of a version of the proposal against the one before."""
        for old, new in pairwise(self.versions):
            if new == number and old:
                return _differences(*(deliverable(self._transcript.posted[each]).content for each in (old, number)))
        return None

    @cached_property
    def agreement(self) -> list[tuple[Seat, list[Cell | None]]]:
        rounds = range(1, max(len(self.versions), 1) + 1)
        return [(seat, [self._cell(seat.pk, round_) for round_ in rounds]) for seat in self.reviewers]

    @property
    def reviewers(self) -> list[Seat]:
        return [self._record.seats[seat.id] for seat in self._record.setup.having("reviewer")]

    @cached_property
    def holders(self) -> dict[int, str]:
        """For each seat, who wrote in it: in a fork, that may be one and then another."""
        written = [(each.seat, each.author) for each in self._transcript.posted.values()]
        return {
            id_: ", then ".join(dict.fromkeys(author for seat, author in written if seat == id_)) or row.name
            for id_, row in self._record.seats.items()
        }

    @property
    def agreeing(self) -> int:
        last, by_turn = max(len(self.versions), 1), self._transcript.by_turn
        reviews = (by_turn.get((seat.pk, Phase.REVIEW, last, 0)) for seat in self.reviewers)
        return sum(bool(each and each.number and each.review.accepts) for each in reviews)

    @property
    def small_reviewer(self) -> bool:
        return any(is_small(seat.model) for seat in self.reviewers)

    @cached_property
    def tallies(self) -> dict[int, Tally]:
        """The tallies of the ballots that have closed, by round."""
        return {tally.round: tally for tally in self._format.tallies(self._course)} if self._format.tallies else {}

    @cached_property
    def board(self) -> list[IdeaCard]:
        ideas = {idea.id: idea for idea in list_ideas(self._transcript)}
        tally = next((each for each in self.tallies.values() if each.counted), None) if ideas else None
        shortlist = self._format.shortlist
        standings, kept = (tally.placings, len(shortlist(tally))) if tally and shortlist else ((), len(ideas))
        ordered = [ideas[each.candidate.label] for each in standings] or list(ideas.values())
        return [
            IdeaCard(idea, standing, index >= kept)
            for index, (idea, standing) in enumerate(zip_longest(ordered, standings))
        ]

    @property
    def kept_ideas(self) -> list[IdeaCard]:
        return [card for card in self.board if not card.dropped]

    @property
    def dropped_ideas(self) -> list[IdeaCard]:
        return [card for card in self.board if card.dropped]

    @cached_property
    def ranking(self) -> list[tuple[Seat, list[Placing | None]]]:
        """The seats, best first, with where each one's answer stood in each ballot."""
        tallies = list(self.tallies.values()) if self.has_ranking else []
        by_seat = [{each.candidate.source.seat: each for each in tally.placings} for tally in tallies]
        return [
            (self._record.seats[seat], [each.get(seat) for each in by_seat]) for last in by_seat[-1:] for seat in last
        ]

    def _cell(self, seat: int, round_: int) -> Cell | None:
        review = self._transcript.by_turn.get((seat, Phase.REVIEW, round_, 0))
        if review is None or review.number is None:
            return None
        standing = open_objections(self._transcript, through_round=round_)
        return Cell(review.number, review.review.accepts, sum(each.seat == seat for each in standing))


def _differences(old: str, new: str) -> SafeString:
    unit = r"\S+\s*" if max(len(old.split()), len(new.split())) <= MOST_WORDS_COMPARED else r".+\n*"
    parts = []
    for was, now, is_same in changes(re.findall(unit, old), re.findall(unit, new)):
        parts += [("span", now)] if is_same else [("del", was), ("ins", now)]
    return mark_safe("".join(f"<{tag}>{escape(''.join(pieces))}</{tag}>" for tag, pieces in parts if pieces))
