"""Opens a turn's attempt, and posts its reply. Models, agents and people post the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from meetingroom.accounts.models import User
from meetingroom.lib.db.writes import insert
from meetingroom.lib.errors import Conflict
from personas.providers.types import ChatRequest, Usage
from rooms.actions.attempts import (
    NotDue,
    abandon_attempts,
    begin_attempt,
    earlier_states,
    end_attempt,
    open_attempts,
    turn_fields,
)
from rooms.actions.budget import CallCost, reserve_for_call
from rooms.actions.leases import Lease, locked_with_lease
from rooms.actions.log import emit, locked
from rooms.actions.notices import mark_watched
from rooms.actions.progress import apply_next_step, emit_message, pause
from rooms.actions.reading import TurnReader, read_turn
from rooms.actions.sent import store_request
from rooms.actions.slots import take_slot
from rooms.actions.tool_steps import adopt_earlier_steps
from rooms.documents.typed_text import Screen
from rooms.models import Attempt, Message, Seat, Session
from rooms.planning import reasoning
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import ParsedReply, is_pass
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import CsoPass, Marks, Phase, Span
from rooms.record import Record, add_control, read_record, stored_marks
from rooms.types import events
from rooms.types.requests import SeatMessage
from rooms.types.states import Status

CUT = "Cut where it began to write as someone else."


@dataclass(frozen=True)
class Call:
    """A call to a model, as it was planned."""

    turn: Turn
    model: str
    concurrency: int
    seen: int  # the last message in its prompt
    cost: CallCost
    member: int | None = None  # who pays


@dataclass(frozen=True)
class Opened:
    attempt: Attempt
    seq: int  # of its turn.started


@dataclass(frozen=True)
class Answer:
    reply: ParsedReply
    prompt: Prompt
    usage: Usage | None
    reasoning: str
    notes: list[str]
    small_model: bool
    request: ChatRequest | None = None


def open_attempt(lease: Lease, call: Call) -> Opened | None:
    """Opens the attempt for a model's call. Returns None while the provider has no slot, or the budget no room."""
    turn = call.turn
    with locked_with_lease(lease) as session:
        record = lease.record_of(session)
        seat = record.seats[turn.seat.id]
        as_planned = turn in record.due and seat.model == call.model and len(record.transcript.posted) == call.seen
        if session.status != Status.RUNNING or not as_planned:
            raise NotDue
        states = earlier_states(turn)
        if Attempt.State.OPEN in states:  # this call is a repeat, of one whose commit was never confirmed
            why = "The connection to the database was lost."
            abandon_attempts(session, why, lambda each: each.seat_id == seat.pk, sent=False)
        if (reserved := reserve_for_call(session, record, seat, call.cost)) is None:
            return None
        if (price := call.cost.price) and seat.output_price is None:  # a fallback's, which has not been looked up yet
            Seat.objects.filter(pk=seat.pk).update(input_price=price.input, output_price=price.output)
            record = read_record(session)
        lease.keep(session, record)
        if not take_slot(seat.pk, session.started_by_id, call.model.partition(":")[0], call.concurrency):
            return None
        attempt = begin_attempt(session, seat, turn, len(states) + 1, reserved)
        return Opened(attempt, session.last_seq)


def post_answer(lease: Lease, attempt: Attempt, turn: Turn, answer: Answer) -> None:
    with locked_with_lease(lease) as session:
        lease.keep(session, post(session, lease.record_of(session), attempt, turn, answer))
        if answer.request:
            store_request(lease, attempt, answer.request)


def post_as_person(seat: Seat, said: SeatMessage, *, by: User) -> None:
    """Posts a person's reply to their open turn.

    If `said.turn` is given, a repeated or late post cannot be taken for the seat's next turn.
    """
    said = (screen := Screen()).fields("content", said, "content", "objections", "conclusion", "ranking")

    def read(turn: Turn, record: Record) -> ParsedReply:
        whole = (Span(each.file, 1, each.lines) for each in record.setup.subjects)  # the page shows it all
        return read_turn(said.content, turn, record, read=whole, fields=said)

    (reading := TurnReader(read)).ahead(seat.session_id, seat.pk)
    with locked(seat.session_id) as session:
        record = read_record(session)
        attempt = next((each for each in open_attempts(session) if each.seat_id == seat.pk), None)
        turn = record.turn_named((attempt.key, attempt.reask)) if attempt else None
        if attempt is None or turn is None or said.turn not in (None, attempt.pk):
            raise Conflict("This session has finished." if session.finished_at else "It is not your turn.")
        reply = reading.of(turn, record)
        prompt = Prompt("", (), turn.task, len(record.transcript.posted))
        mark_watched(by.notices.filter(session=session.pk))
        notes = [*screen.notes, *([CUT] if reply.cut else [])]
        post(session, record, attempt, turn, Answer(reply, prompt, None, "", notes, False))


def post(session: Session, record: Record, attempt: Attempt, turn: Turn, answer: Answer) -> Record:
    """Closes the attempt, stores its reply and applies the next step. Call it on a locked session."""
    reply, seat, posted = answer.reply, record.seats[turn.seat.id], len(record.transcript.posted)
    attempt = end_attempt(session, attempt, Attempt.State.ANSWERED, answer.usage)
    adopt_earlier_steps(session, attempt)
    if attempt.reasoning_tokens is not None:
        reasoning.learn(session, seat, attempt.reasoning_tokens)
    if seat.problem or seat.fell_silent:
        Seat.objects.filter(pk=seat.pk).update(failures=0, problem="", retry_at=None, fell_silent=False)
        record = read_record(session)
    if turn.phase is Phase.CSO and is_pass(reply.content):
        add_control(session, CsoPass(turn.take, turn.round))
        emit(session, events.CsoPassed(seat=seat.pk, error=None))
        record = read_record(session)
    elif turn.reask:
        store_second_call(attempt, reply.marks)
        emit(session, events.TurnHeld(**turn_fields(attempt)))
        record = read_record(session)
    else:
        message = _store(seat, attempt, answer, None if turn.withheld else posted + 1)
        record = record.with_message(message)
        if turn.withheld:
            emit(session, events.TurnHeld(**turn_fields(attempt)))
        else:
            emit_message(session, message)
    record = apply_next_step(session, record)
    if session.pauses_after_a_turn and session.status == Status.RUNNING and len(record.transcript.posted) > posted:
        pause(session, "Paused after one turn.", session.started_by)
    return record


def store_second_call(attempt: Attempt, marks: Marks, notes: Sequence[str] = ()) -> None:
    """Stores a second call's marks and cost on the message that it was about, which is still withheld."""
    assert marks.second_call
    paid = replace(marks.second_call, tokens=attempt.tokens, usd=None if attempt.usd is None else float(attempt.usd))
    message = Message.objects.get(seat=attempt.seat_id, phase=attempt.phase, round=attempt.round, take=attempt.take)
    message.marks, message.notes = stored_marks(replace(marks, second_call=paid)), [*message.notes, *notes]
    message.save(update_fields=["marks", "notes"])


def _store(seat: Seat, attempt: Attempt, answer: Answer, number: int | None) -> Message:
    message = Message(
        session_id=seat.session_id,
        number=number,
        kind="cso" if attempt.phase == Phase.CSO else "turn",
        seat=seat,
        author=seat.name,
        phase=attempt.phase,
        round=attempt.round,
        take=attempt.take,
        attempt=attempt,
        content=answer.reply.content,
        marks=stored_marks(answer.reply.marks),
        task=answer.prompt.task,
        seen=answer.prompt.seen,
        small_model=answer.small_model,
        reasoning=answer.reasoning,
        cut=answer.reply.cut,
        notes=answer.notes,
    )
    return insert(message)
