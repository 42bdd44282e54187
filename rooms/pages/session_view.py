"""A session, arranged for its page."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils import timezone
from django.utils.safestring import SafeString

from meetingroom.lib.markdown import render
from personas.directory import is_small
from rooms.models import Attempt, Message, Seat, Session, Status
from rooms.pages.message_html import message_html
from rooms.protocol.formats import FORMATS
from rooms.protocol.objections import agrees, list_objections, open_objections
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Reask
from rooms.record import read_record


@dataclass(frozen=True)
class Entry:
    message: Message
    html: SafeString
    divider: str  # the heading above it, if it opens a part of the session
    agrees: bool | None  # of a review
    reask: Reask | None


@dataclass(frozen=True)
class Pending:
    """A turn that is due."""

    seat: Seat
    turn: Turn
    attempt: Attempt | None


@dataclass(frozen=True)
class Cell:
    """Where a reviewer stood on one version."""

    number: int | None
    agrees: bool
    open: int


class SessionView:
    def __init__(self, session: Session, after: int) -> None:
        self.session = session
        self.finished = session.status == Status.FINISHED
        self.now = timezone.now()
        self._after = after
        self._record = read_record(session)
        self._transcript = self._record.transcript
        self._objections = list_objections(self._transcript)
        self.has_verdict = FORMATS[session.format].has_verdict
        self.skipped = self._transcript.skipped
        self.seats = list(self._record.seats.values())

    @property
    def entries(self) -> list[Entry]:
        return self._entries([number for number in self._transcript.posted if number > self._after])

    @cached_property
    def withheld(self) -> list[Entry]:
        # By the record, not by the rows: one that has been posted since must not show twice.
        turns = {(each.seat, each.phase, each.round) for each in self._transcript.messages if each.number is None}
        rows = self.session.messages.filter(number=None).select_related("seat", "attempt").order_by("seat__position")
        return [self._entry(row) for row in rows if (row.seat_id, row.phase, row.round) in turns]

    @cached_property
    def pending(self) -> list[Pending]:
        attempts = {each.seat_id: each for each in self.session.attempts.filter(state=Attempt.State.OPEN)}
        running = self.session.status == Status.RUNNING
        due = [Pending(self._record.seats[turn.seat.id], turn, attempts.get(turn.seat.id)) for turn in self._record.due]
        return [each for each in due if running or each.attempt]

    @property
    def pending_divider(self) -> str:
        if not self.pending:
            return ""
        turn = self.pending[0].turn
        blind = turn.phase is Phase.DISCUSSION and turn.withheld
        return self._divider(turn.phase, turn.round, len(self._transcript.posted), blind=blind)

    @cached_property
    def writing(self) -> set[int]:
        return {each.seat.pk for each in self.pending if each.attempt}

    @cached_property
    def stuck(self) -> list[Seat]:
        return [seat for seat in self.seats if seat.stuck] if self.session.status == Status.PAUSED else []

    @property
    def shared_models(self) -> set[str]:
        return {model for model, seats in Counter(seat.model for seat in self.seats).items() if seats > 1}

    @property
    def round(self) -> int:
        rounds = [each.turn.round for each in self.pending] + [each.round for each in self._transcript.messages]
        return max(rounds, default=0)

    @property
    def seconds(self) -> float:
        started, finished = self.session.started_at, self.session.finished_at
        return (finished - started).total_seconds() if started and finished else 0

    @cached_property
    def objections(self) -> list[dict[str, Any]]:
        return [{"objection": each, "seat": self._record.seats[each.seat]} for each in self._objections]

    @property
    def objections_standing_first(self) -> list[dict[str, Any]]:
        return sorted(self.objections, key=lambda row: bool(row["objection"].closed))

    @property
    def open_count(self) -> int:
        return sum(not each.closed for each in self._objections)

    @cached_property
    def versions(self) -> list[int | None]:
        return [answer.number for answer in self._transcript.posted_in(Phase.ANSWER)]

    @cached_property
    def agreement(self) -> list[tuple[Seat, list[Cell | None]]]:
        reviewers = self._record.setup.having("reviewer")
        rounds = range(1, len(self.versions) + 1)
        return [(self._record.seats[seat.id], [self._cell(seat.id, round_) for round_ in rounds]) for seat in reviewers]

    @property
    def agreeing(self) -> int:
        return sum(bool(cells and cells[-1] and cells[-1].agrees) for _, cells in self.agreement)

    @property
    def small_reviewer(self) -> bool:
        return any(is_small(seat.model) for seat, _ in self.agreement)

    @property
    def brief(self) -> SafeString:
        return render(self.session.brief)

    @property
    def answer(self) -> list[Entry]:
        return self._entries([self.session.outcome["answer"]])

    @property
    def positions(self) -> list[Entry]:
        """Those who differ come before those who agree."""
        return sorted(self._entries(self.session.outcome["positions"]), key=lambda entry: bool(entry.agrees))

    @cached_property
    def manifestos(self) -> list[Entry]:
        return self._entries([each.number for each in self._transcript.posted_in(Phase.MANIFESTO)])

    def _entries(self, numbers: list[int | None] | list[int]) -> list[Entry]:
        rows = self.session.messages.filter(number__in=numbers).select_related("seat", "attempt").order_by("number")
        return [self._entry(row) for row in rows]

    def _entry(self, row: Message) -> Entry:
        message = self._transcript.by_turn[row.seat_id, Phase(row.phase), row.round]
        divider = ""
        if row.number:
            following = self._transcript.posted.get(row.number + 1)
            blind = message.phase is Phase.DISCUSSION and following is not None and following.seen == message.seen
            divider = self._divider(message.phase, message.round, row.number - 1, blind=blind)
        reviewed = message.phase is Phase.REVIEW and row.number is not None
        return Entry(
            row,
            message_html(row.content, row.number, self._objections),
            divider,
            agrees(message, self._transcript) if reviewed else None,
            self._transcript.reasks.get((row.seat_id, row.round)) if reviewed else None,
        )

    def _divider(self, phase: Phase, round_: int, previous_number: int, *, blind: bool) -> str:
        previous = self._transcript.posted.get(previous_number)
        if previous and _part(previous.phase, previous.round) == _part(phase, round_):
            return ""
        return _part(phase, round_) + (" · written without seeing each other" if blind else "")

    def _cell(self, seat: int, round_: int) -> Cell | None:
        review = self._transcript.by_turn.get((seat, Phase.REVIEW, round_))
        if review is None or review.number is None:
            return None
        standing = open_objections(self._transcript, through_round=round_)
        return Cell(review.number, agrees(review, self._transcript), sum(each.seat == seat for each in standing))


def _part(phase: Phase, round_: int) -> str:
    named = {Phase.OPENING: "Opening", Phase.CLOSING: "Closing", Phase.MANIFESTO: "Manifestos"}
    return named.get(phase, f"Round {round_}")
