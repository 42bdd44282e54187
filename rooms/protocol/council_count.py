"""Counts a council: which position leads, whether the chair's conclusion stands, and how firm the answer is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from rooms.protocol.ballots import Ballot
from rooms.protocol.course import Course
from rooms.protocol.lines import split_lines
from rooms.protocol.markers import find_answers
from rooms.protocol.positions import Position, held, list_positions
from rooms.protocol.standing import Firmness, Standing, agreement, caveats, retractions, unheard
from rooms.protocol.tallies import Candidate, Tally
from rooms.protocol.transcript import Message, Phase

BALLOT_ROUND = 3


def candidates_of(positions: Sequence[Position]) -> list[Candidate]:
    """Presents each position by one answer, so that nobody can count its holders.

    If no two members share one, as with an open question, each would rank its own first. So then that is not counted.
    """
    is_shared = any(len(each.held) > 1 for each in positions)

    def candidate(position: Position) -> Candidate:
        case, cited = position.best_case, ", ".join(f"E{number}" for number in position.evidence)
        parts = [
            f"Conclusion: {position.conclusion}" * position.is_stated,
            _working(case),
            cited and f"Evidence: [{cited}]",
        ]
        name = position.conclusion * position.is_stated
        return Candidate(position.id, "\n\n".join(filter(None, parts)), case, None if is_shared else case.seat, name)

    return list(map(candidate, positions))


def _working(answer: Message) -> str:
    """Returns an answer without the last line, if that only repeats its conclusion. A small model would copy it."""
    working, _, last = answer.content.rpartition("\n")
    return (
        working.strip()
        if find_answers(split_lines(last)) and len(last) <= len(answer.answer.conclusion) + 30
        else answer.content
    )


class Count:
    def __init__(self, course: Course, members: int) -> None:
        self._course, self._members = course, members
        self._all = list_positions(course.transcript)
        self.ballot = Ballot(course, BALLOT_ROUND, candidates_of(held(self._all)))
        self.closing: Message | None = next(iter(course.transcript.last_words(Phase.CLOSING)), None)

    @cached_property
    def tally(self) -> Tally | None:
        return self.ballot.tally()

    @cached_property
    def ranked(self) -> list[Position]:
        """The positions that are held, by their points, and then by the number of their holders."""
        return sorted(held(self._all), key=self._score, reverse=True)

    @property
    def leaders(self) -> list[Position]:
        return [each for each in self.ranked if self._score(each) == self._score(self.ranked[0])]

    @property
    def choices(self) -> tuple[str, ...]:
        """The conclusions that the chair can adopt."""
        return tuple(each.conclusion for each in (*self.ranked, *self._abandoned) if each.is_stated)

    @property
    def departs(self) -> bool:
        """Whether the chair concluded something other than a leading position."""
        stated = [each.conclusion for each in self.leaders if each.is_stated]
        return bool(self._chairs and stated) and self._chairs not in stated

    @property
    def is_set_aside(self) -> bool:
        """Whether the chair departed with no ground, so that its write-up is not the answer."""
        return self.departs and not self._ground

    @property
    def adopted(self) -> Position | None:
        """The position that is the answer. None for a tie that nobody broke, or for the chair's own conclusion."""
        if self._chairs and not self.is_set_aside:
            return next((each for each in self._all if each.conclusion == self._chairs), None)
        return self.leaders[0] if len(self.leaders) == 1 else None

    def standing(self) -> Standing | None:
        if not self.ranked:
            return None
        adopted = self.adopted
        conclusion = adopted.conclusion * adopted.is_stated if adopted else self._chairs * (not self.is_set_aside)
        if self.departs and not self.is_set_aside:
            over = " and ".join(f"“{each.conclusion}”" for each in self.leaders)
            firmness, words = Firmness.SPLIT, f"Split: the chair departed from the members' {over}, {self._ground}."
        elif retractions(self.ranked, self._course.transcript):
            firmness, words = Firmness.SPLIT, "Split: a member changed its answer after the count."
        elif len(self.ranked) == 1:
            firmness, words = agreement(self.ranked[0], self._course.setup, self._members)
        else:
            firmness, words = Firmness.SPLIT, self._how_it_split(adopted)
        words = f"{words} {caveats(adopted) if adopted and not self.departs else ''}".strip()
        positions = sorted(self.ranked, key=lambda each: each is not adopted)
        return Standing(positions, self._abandoned, conclusion, firmness, words, self.tally)

    @property
    def before_the_closing(self) -> "Count":
        """The count as the chair was given it."""
        transcript = self._course.transcript
        earlier = tuple(each for each in transcript.messages if each.phase is not Phase.CLOSING)
        return Count(replace(self._course, transcript=replace(transcript, messages=earlier)), self._members)

    @property
    def _abandoned(self) -> list[Position]:
        return [each for each in self._all if each.is_stated and not each.held]

    @property
    def _chairs(self) -> str:
        return self.closing.answer.conclusion if self.closing else ""

    @property
    def _ground(self) -> str:
        """What lets the chair depart: evidence that it cites, or the Boss's words that only it has read."""
        if not (closing := self.closing):
            return ""
        if cited := [f"E{each}" for each in closing.cites if each in closing.marks.checks]:
            return f"citing {', '.join(cited)}"
        late = [f"#{each}" for each in unheard(self.ranked, self._course.transcript) if each <= closing.seen]
        return f"after the Boss's {', '.join(late)}" if late else ""

    def _score(self, position: Position) -> tuple[int, int]:
        points = {each.candidate.label: each.points for each in self.tally.placings} if self.tally else {}
        return points.get(position.id, 0), len(position.held)

    def _how_it_split(self, adopted: Position | None) -> str:
        if len(self.leaders) > 1:
            return f"Split: {len(self.leaders)} positions tied{', and the chair chose this one' * bool(adopted)}."
        (points, holders), (next_points, _) = map(self._score, self.ranked[:2])
        held_by = f"{holders} of {sum(len(each.held) for each in self.ranked)} members hold{'s' * (holders == 1)} it"
        if not (self.tally and self.tally.counted):
            return f"Split: {held_by}, and no ballot was counted."
        ballot = f"it won the ballot by {points} to {next_points}" if points > next_points else "the ballot tied"
        return f"Split: {held_by}, and {ballot}."
