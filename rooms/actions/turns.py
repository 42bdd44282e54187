"""A turn's life: an attempt opens, and then a reply is posted or the attempt fails."""

from dataclasses import dataclass

from django.db.models.functions import Now

from personas.providers.types import Usage
from rooms.actions.leases import Lease, under
from rooms.actions.log import emit
from rooms.actions.progress import close_attempt, describe, reveal, settle
from rooms.models import Attempt, Seat, Session, Spending, Status
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import Reply
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Reask
from rooms.record import add_control, read_record, stored_marks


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
    """None while the provider has as many calls open as it may, in whichever process."""
    provider = model.partition(":")[0]
    with under(lease) as session:
        record = read_record(session)
        if session.status != Status.RUNNING or turn not in record.due or record.seats[turn.seat.id].model != model:
            raise NotDue
        calls = Attempt.objects.filter(state=Attempt.State.OPEN, provider=provider, session__lease_until__gt=Now())
        if calls.count() >= concurrency:
            return None
        earlier = Attempt.objects.filter(seat=turn.seat.id, phase=turn.phase, round=turn.round).count()
        attempt = session.attempts.create(
            seat_id=turn.seat.id,
            phase=turn.phase,
            round=turn.round,
            number=earlier + 1,
            reask=turn.reask,
            provider=provider,
            model=model,
        )
        emit(session, "turn.started", **describe(attempt))
        return Opened(attempt, session.last_seq)


def post_answer(lease: Lease, attempt: Attempt, turn: Turn, answer: Answer) -> None:
    with under(lease) as session:
        end_attempt(session, attempt, Attempt.State.ANSWERED, answer.usage)
        Seat.objects.filter(pk=attempt.seat_id).update(failures=0, problem="", retry_at=None)
        reply = answer.reply
        if turn.reask:
            add_control(session, Reask(turn.seat.id, turn.round, reply.marks.stance, reply.content))
        else:
            session.messages.create(
                seat_id=turn.seat.id,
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
        if turn.withheld or turn.reask:
            emit(session, "turn.held", **describe(attempt))
        else:
            reveal(session)
        settle(session)


def end_attempt(session: Session, attempt: Attempt, state: Attempt.State, usage: Usage | None) -> None:
    """Whatever takes a turn away from a seat also closes its attempt, so an open attempt's turn is still due."""
    if not session.attempts.filter(pk=attempt.pk, state=Attempt.State.OPEN).exists():
        raise NotDue
    if usage:
        _add(attempt, usage)
        _add(session, usage)
    close_attempt(attempt, state)


def _add(spending: Spending, usage: Usage) -> None:
    spending.input_tokens += usage.input_tokens
    spending.output_tokens += usage.output_tokens
    spending.cached_tokens += usage.cached_tokens
    spending.estimated |= usage.estimated
    spending.usd = None if spending.usd is None or usage.usd is None else spending.usd + usage.usd
