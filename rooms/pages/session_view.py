"""The view model of a session's page. It makes the decisions, so that the templates only lay out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone
from django.utils.safestring import SafeString

from meetingroom.lib.markdown import render
from rooms.actions.attempts import open_attempts
from rooms.evidence import steps_for_readers
from rooms.files.room_files import stored_in
from rooms.models import AGENT, CSO, HUMAN, Agent, Attempt, Message, RoomFile, Seat, Session
from rooms.pages.calls import Call, calls_in
from rooms.pages.checks import Checks
from rooms.pages.dividers import divider_above, divider_after
from rooms.pages.message_html import message_html
from rooms.pages.objection_cards import ObjectionCard
from rooms.pages.open_turns import Pending, Presence
from rooms.pages.panels import Panels
from rooms.pages.reference_chips import linked_to
from rooms.pages.removed_files import without_links_to_removed_files
from rooms.pages.review import ReviewView
from rooms.protocol.defences import deliverable
from rooms.protocol.formats import format_named
from rooms.protocol.forms import AnswerForm
from rooms.protocol.interjections import is_cso_owed
from rooms.protocol.objections import gravest_first, list_objections
from rooms.protocol.tallies import Candidate
from rooms.protocol.transcript import CsoPass, Marks, Phase, TurnKey, WrapUp
from rooms.record import Record, read_record
from rooms.templatetags.rooms import VERDICTS, Label
from rooms.types.replies import StandingOut
from rooms.types.states import Status

FILES_SHOWN = 8


@dataclass(frozen=True)
class MessageView:
    message: Message
    html: SafeString
    divider: str  # the heading above it, if it opens a part of the session
    agrees: bool | None  # of a review
    marks: Marks
    unwritten: list[ObjectionCard]  # objections that are in its form, and not in its text
    to: Seat | None  # of a Boss message
    missed: int | None  # a Boss message that came while it was being written
    changes: SafeString | None  # of a revised answer
    ranking: tuple[Candidate, ...] | None  # of a ballot, as it was counted
    version: int | None  # of the proposal, if it is one
    conclusion: str  # of an answer that is posted
    has_nothing_to_add: bool
    calls: list[Call]

    @property
    def avatar(self) -> str:
        """The digest of its author's picture. There is none for whoever held the seat before a fork."""
        seat = self.message.seat
        return seat.avatar if seat and seat.name == self.message.author else ""

    @property
    def usage(self) -> str:
        call = self.message.attempt
        return f"{call.model}: {call.input_tokens} tokens in, {call.output_tokens} out" if call and call.model else ""


class SessionView:
    """What every reader of a session is shown. `Controls` has what depends on the reader."""

    def __init__(self, session: Session, record: Record | None = None) -> None:
        self.session = session
        self.finished = session.status == Status.FINISHED
        self.now = timezone.now()
        self._record = without_links_to_removed_files(record or read_record(session))
        self._transcript = self._record.transcript
        self._objections = list_objections(self._transcript)
        self.format = format_named(session.format)
        self.panels = Panels(self._record)
        self.checks, self._link = Checks(session, self._record), linked_to("evidence", session.pk)
        self.objections = [
            ObjectionCard(each, self._record.seats[each.seat], self._link, self.checks.were_possible)
            for each in self._objections
        ]
        cards = dict(zip((each.number for each in self._objections), self.objections, strict=True))
        self.gravest_first = [cards[each.number] for each in gravest_first(self._objections)]
        self.review = ReviewView(self._record, self.gravest_first) if self.format.has_findings else None
        self.has_ledger = bool(self.format.has_verdict or self.format.tallies or self.format.standing)
        self.standing = StandingOut.model_validate(session.standing)
        self.all_positions = [*self.standing.positions, *self.standing.abandoned_positions]
        self.was_checked = bool(self._transcript.posted_in(Phase.CHECK))
        self.seats_by_id = self._record.seats
        self.skipped = self._transcript.skipped
        self.seats = [seat for seat in self._record.seats.values() if seat.role != CSO]
        self.cso = next((seat for seat in self._record.seats.values() if seat.role == CSO), None)
        self.verdict: Label | None = VERDICTS.get(session.verdict)
        self.is_silent = session.stalled and session.status == Status.RUNNING
        # A person who has a seat must write their own turn of a blind round without seeing the others.
        self._hides_blind_turns = any(seat.kind == HUMAN for seat in self.seats)

    @property
    def entries(self) -> list[MessageView]:
        return self.entries_for(list(self._transcript.posted))

    @property
    def posted_count(self) -> int:
        return len(self._transcript.posted)

    @cached_property
    def _unposted(self) -> list[TurnKey]:
        # By the record, not by the rows: one that has been posted since must not show twice.
        return [each.key for each in self._transcript.messages if each.number is None]

    @property
    def hidden_authors(self) -> list[Seat]:
        """The seats whose turns in the open blind round are written but hidden. The page gets none of their text."""
        seats = {self._transcript.by_turn[key].seat for key in self._unposted} if self._hides_blind_turns else set()
        return [seat for seat in self._record.seats.values() if seat.pk in seats]

    @property
    def withheld(self) -> list[MessageView]:
        """The turns that are written in the open blind round, unless they are hidden."""
        if self._hides_blind_turns or not self._unposted:
            return []
        rows = self.session.messages.filter(number=None).select_related("seat", "attempt").order_by("seat__position")
        calls = self._calls_of(row.attempt for row in rows)
        return [self._entry(row, calls[row.attempt]) for row in rows if row.key in self._unposted]

    @cached_property
    def pending(self) -> list[Pending]:
        attempts = {each.seat_id: each for each in open_attempts(self.session)}
        running = self.session.status == Status.RUNNING
        seats, calls = self._record.seats, self._calls_of(attempts.values())
        due = [
            Pending(seats[turn.seat.id], turn, attempts.get(turn.seat.id), calls[attempts.get(turn.seat.id)])
            for turn in self._record.due
        ]
        return [each for each in due if running or each.attempt]

    @cached_property
    def awaited_people(self) -> dict[int, Pending]:
        """The first open turn of each person who has one, by their id."""
        return {each.seat.user_id: each for each in reversed(self.pending) if each.attempt and each.seat.user_id}

    @cached_property
    def activities(self) -> dict[int, str]:
        """What each seat whose turn is open is doing, in words."""
        return {each.seat.pk: self._activity(each) for each in self.pending if each.attempt}

    @cached_property
    def pending_divider(self) -> str:
        if not self.pending:
            return ""
        turn = self.pending[0].turn
        blind = turn.withheld and len(self.pending) + len(self._unposted) - turn.reask > 1
        return divider_after(len(self._transcript.posted), turn.phase, turn.round, self._record, blind=blind)

    @cached_property
    def writing(self) -> set[int]:
        return {each.seat.pk for each in self.pending if each.attempt} - {
            seat for seat, presence in self.agents.items() if not presence.is_writing
        }

    @cached_property
    def agents(self) -> dict[int, Presence]:
        seats = [seat.pk for seat in self.seats if seat.kind == AGENT and seat.pk not in self.skipped]
        if self.finished or not seats:
            return {}
        rows = Agent.objects.filter(seat__in=seats).select_related("seat", "computer")
        attempts = {each.attempt.pk for each in self.pending if each.attempt}
        return {row.pk: Presence(row, row.handed in attempts) for row in rows.order_by("pk")}

    @cached_property
    def stuck(self) -> list[Seat]:
        return [seat for seat in self.seats if seat.stuck] if self.session.status == Status.PAUSED else []

    @property
    def writers(self) -> list[tuple[str, str]]:
        """Who wrote its messages, each with their model if they have one."""
        return list(dict.fromkeys((each.author, each.model) for each in self._transcript.posted.values() if each.seat))

    @property
    def cso_is_called(self) -> bool:
        """Whether it has been called, and waits for the turns in progress."""
        is_next = any(each.turn.phase is Phase.CSO for each in self.pending)
        return not (self.finished or is_next) and is_cso_owed(self._record.setup, self._transcript)

    @property
    def shared_models(self) -> set[str]:
        return {model for model, seats in Counter(seat.model for seat in self.seats).items() if model and seats > 1}

    @property
    def wrapping_up(self) -> str:
        return next((entry.reason for entry in self._transcript.entries(WrapUp)), "")

    @property
    def may_go_on(self) -> bool:
        return not (self._record.is_ending or self.wrapping_up)

    @property
    def cso_passes(self) -> list[CsoPass]:
        return self._transcript.entries(CsoPass)

    @property
    def round(self) -> int:
        return max([self._transcript.last_round, *(each.turn.round for each in self.pending)])

    @property
    def seconds(self) -> float:
        started, finished = self.session.started_at, self.session.finished_at
        return (finished - started).total_seconds() if started and finished else 0

    @property
    def open_count(self) -> int:
        return sum(each.stands for each in self._objections)

    @property
    def blockers(self) -> int:
        return sum(each.blocks for each in self._objections)

    @property
    def suggestions(self) -> int:
        return self.open_count - self.blockers

    @property
    def question(self) -> SafeString:
        return render(self.session.question)

    @property
    def brief(self) -> SafeString:
        return render(self.session.brief)

    @cached_property
    def file_count(self) -> int:
        return (
            stored_in(self.session.room_id).order_by().values("path").distinct().count()
            if self.session.has_files
            else 0
        )

    @property
    def chosen_files(self) -> list[RoomFile]:
        """The latest few files that did not come in a folder."""
        latest = list(stored_in(self.session.room_id).filter(in_folder=False).reverse()[:FILES_SHOWN])
        return list({file.path: file for file in reversed(latest)}.values())

    @property
    def answer(self) -> list[MessageView]:
        return self.entries_for([self.session.outcome["answer"]], as_a_result=True)

    @property
    def lists_positions(self) -> bool:
        """Whether the outcome lists the positions. Without a vote on them, it shows the answers themselves."""
        return bool(self.all_positions and self.format.tallies)

    @property
    def compares_answers(self) -> bool:
        return bool(self.all_positions) and not self.lists_positions

    @cached_property
    def side_by_side(self) -> list[MessageView]:
        """The seats' last words, or the answers that were compared. Those who differ come before those who agree."""
        compared = [] if self.lists_positions else [each.message for one in self.all_positions for each in one.after]
        entries = self.entries_for(compared or self.session.outcome["positions"], as_a_result=True)
        return sorted(entries, key=lambda entry: bool(entry.agrees))

    @property
    def side_by_side_heading(self) -> str:
        if self.all_positions:
            return "The answers, side by side"
        return "Where they differ" if self.session.verdict else "Each seat's last word"

    @cached_property
    def manifestos(self) -> list[MessageView]:
        return self.entries_for([each.number for each in self._transcript.posted_in(Phase.MANIFESTO)])

    def _activity(self, due: Pending) -> str:
        if due.seat.kind == HUMAN:
            return "has the floor"
        if due.seat.stuck:
            return "has failed"
        if due.seat.pk not in self.writing:
            return "is awaited"
        return "filling in its form" if due.turn.reask else "writing"

    def entries_for(self, numbers: list[int | None] | list[int], *, as_a_result: bool = False) -> list[MessageView]:
        rows = self.session.messages.filter(number__in=numbers).select_related("seat", "attempt").order_by("number")
        calls = self._calls_of(row.attempt for row in rows if not as_a_result)
        return [self._entry(row, calls[row.attempt], as_a_result=as_a_result) for row in rows]

    def _calls_of(self, attempts: Iterable[Attempt | None]) -> defaultdict[Attempt | None, list[Call]]:
        calls = defaultdict[Attempt | None, list[Call]](list)
        if callers := {each.pk: each for each in attempts if each and each.tool_calls}:
            for call in calls_in(steps_for_readers(self.session).filter(attempt__in=list(callers))):
                calls[callers[call.attempt_id]].append(call)
        return calls

    def _entry(self, row: Message, calls: list[Call], *, as_a_result: bool = False) -> MessageView:
        message, number = self._transcript.by_turn[row.key], row.number or 0
        reviewed, voted = (bool(number) and message.phase is phase for phase in (Phase.REVIEW, Phase.BALLOT))
        tally = self.panels.tallies.get(message.round) if voted else None
        missed = [each for each in self._transcript.from_boss if message.seat and message.seen < each < number]
        shown = deliverable(message) if as_a_result else message
        raised = [card for card in self.objections if card.objection.review is message]
        return MessageView(
            message=row,
            html=message_html(
                shown.content, row.number, self._objections, shown.marks.citations, shown.marks.evidence, self._link
            ),
            divider=divider_above(message, self._record),
            agrees=message.review.accepts if reviewed else None,
            marks=message.marks,
            unwritten=[card for card in raised if card.objection.raised.line is None],
            to=self._record.seats.get(message.marks.order.to or 0),
            missed=missed[0] if missed else None,
            changes=self.panels.changes_in(number),
            ranking=tally.rankings.get(message.seat) if tally else None,
            version=message.round if message.phase is Phase.ANSWER and self.format.has_verdict else None,
            conclusion=form.conclusion if number and isinstance(form := message.marks.form, AnswerForm) else "",
            has_nothing_to_add=bool(number) and message.marks.signal == "done" and not self.format.has_verdict,
            calls=calls,
        )
