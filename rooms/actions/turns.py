"""A turn's life: an attempt opens, and then a reply is posted or the attempt fails."""

from copy import copy
from dataclasses import dataclass

from django.db.models import CharField, IntegerField
from django.utils import timezone

from meetingroom.lib.prepared import Argument, Prepared
from personas.providers.types import Usage
from rooms.actions.leases import Lease, under
from rooms.actions.log import emit
from rooms.actions.progress import abandon_attempts, announce, describe, settle
from rooms.actions.slots import take_slot
from rooms.models import Attempt, Message, Seat, Session, Spending, Status
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import Reply
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Reask
from rooms.record import add_control, read_record, stored_marks

_STATES_OF_A_TURN = Prepared(
    Attempt.objects.filter(
        seat=Argument("seat", IntegerField), phase=Argument("phase", CharField), round=Argument("round", IntegerField)
    ).values_list("state")
)
_SET_AT_THE_END = ["state", "ended_at", *(field.name for field in Spending._meta.fields)]


class NotDue(Exception):
    """The session has moved on since this turn was planned."""


@dataclass(frozen=True)
class Opened:
    attempt: Attempt
    seq: int  # of its turn.started


@dataclass(frozen=True)
class Answer:
    reply: Reply
    prompt: Prompt
    usage: Usage
    reasoning: str
    notes: list[str]
    small_model: bool


def open_attempt(lease: Lease, turn: Turn, *, model: str, concurrency: int) -> Opened | None:
    """None while the provider has no slot for it."""
    provider = model.partition(":")[0]
    with under(lease) as session:
        record = lease.record_of(session)
        seat = record.seats[turn.seat.id]
        if session.status != Status.RUNNING or turn not in record.due or seat.model != model:
            raise NotDue
        lease.keep(session, record)
        states = _STATES_OF_A_TURN.column(seat=seat.pk, phase=turn.phase, round=turn.round)
        if Attempt.State.OPEN in states:  # this call is a repeat, of one whose commit was never confirmed
            abandon_attempts(session, "The connection to the database was lost.", seat=seat)
        if not take_slot(seat.pk, provider, concurrency):
            return None
        attempt = Attempt.objects.create(
            session_id=session.pk,
            seat_id=seat.pk,
            phase=turn.phase,
            round=turn.round,
            number=len(states) + 1,
            reask=turn.reask,
            provider=provider,
            model=model,
        )
        emit(session, "turn.started", **describe(attempt))
        return Opened(attempt, session.last_seq)


def post_answer(lease: Lease, attempt: Attempt, turn: Turn, answer: Answer) -> None:
    with under(lease) as session:
        record, reply = lease.record_of(session), answer.reply
        seat = record.seats[turn.seat.id]
        attempt = end_attempt(session, attempt, Attempt.State.ANSWERED, answer.usage)
        if seat.problem:
            Seat.objects.filter(pk=seat.pk).update(failures=0, problem="", retry_at=None)
            record = read_record(session)
        if turn.reask:
            add_control(session, Reask(seat.pk, turn.round, reply.marks.stance, reply.content))
            record = read_record(session)
            emit(session, "turn.held", **describe(attempt))
        else:
            message = Message.objects.create(
                session_id=session.pk,
                number=None if turn.withheld else len(record.transcript.posted) + 1,
                seat=seat,
                phase=turn.phase,
                round=turn.round,
                attempt=attempt,
                content=reply.content,
                marks=stored_marks(reply.marks),
                task=answer.prompt.task,
                seen=answer.prompt.seen,
                small_model=answer.small_model,
                reasoning=answer.reasoning,
                cut=reply.cut,
                notes=answer.notes,
            )
            record = record.with_message(message)
            if turn.withheld:
                emit(session, "turn.held", **describe(attempt))
            else:
                announce(session, message)
        lease.keep(session, settle(session, record))


def end_attempt(session: Session, attempt: Attempt, state: Attempt.State, usage: Usage | None) -> Attempt:
    """Whatever takes a turn away from a seat also closes its attempt, so an open attempt's turn is still due."""
    ended = copy(attempt)  # the transaction may fail and be repeated
    ended.state, ended.ended_at = state, timezone.now()
    if usage:
        _add(ended, usage)
        _add(session, usage)
    changes = {name: getattr(ended, name) for name in _SET_AT_THE_END}
    if not Attempt.objects.filter(pk=attempt.pk, state=Attempt.State.OPEN).update(**changes):
        raise NotDue
    return ended


def _add(spending: Spending, usage: Usage) -> None:
    spending.input_tokens += usage.input_tokens
    spending.output_tokens += usage.output_tokens
    spending.cached_tokens += usage.cached_tokens
    spending.estimated |= usage.estimated
    spending.usd = None if spending.usd is None or usage.usd is None else spending.usd + usage.usd
