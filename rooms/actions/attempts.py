"""Opens and closes attempts. One is opened for a model's call or anyone else's turn, and closed exactly once."""

from collections.abc import Callable
from copy import copy
from typing import Any

from django.db.models import CharField, IntegerField, UUIDField
from django.utils import timezone

from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.db.writes import insert, update
from personas.providers.types import Usage
from rooms.actions import spending
from rooms.actions.log import emit
from rooms.models import Attempt, Notice, Seat, Session, Spending
from rooms.protocol.steps import Turn
from rooms.types import events

_STATES_IN_A_ROUND = Prepared(
    Attempt.objects.filter(
        seat=Argument("seat", IntegerField), phase=Argument("phase", CharField), round=Argument("round", IntegerField)
    ).values_list("state")
)
_OPEN = Prepared(
    Attempt.objects.filter(session=Argument("session", UUIDField), state=Attempt.State.OPEN).order_by("pk")
)
_SET_AT_THE_END = ["state", "ended_at", "reasoning_tokens", *(field.name for field in Spending._meta.fields)]


class NotDue(Exception):
    """The session has moved on since this turn was planned."""


def earlier_states(turn: Turn) -> list[str]:
    """Returns the states of the seat's attempts so far in this turn's phase and round."""
    return _STATES_IN_A_ROUND.column(seat=turn.seat.id, phase=turn.phase, round=turn.round)


def begin_attempt(
    session: Session, seat: Seat, turn: Turn, number: int, reserved: spending.Reserved | None = None
) -> Attempt:
    attempt = Attempt(
        session_id=session.pk,
        seat_id=seat.pk,
        phase=turn.phase,
        round=turn.round,
        take=turn.take,
        number=number,
        reask=turn.reask,
        provider=seat.model.partition(":")[0],
        model=seat.model,
        **(reserved.columns if reserved else {}),
    )
    spending.reserve(session, insert(attempt))
    # A person has no prompt, so their program needs the task.
    emit(session, events.TurnStarted(**turn_fields(attempt), task=None if seat.model else turn.task))
    return attempt


def end_attempt(
    session: Session, attempt: Attempt, state: Attempt.State, usage: Usage | None, *, sent: bool = True
) -> Attempt:
    """Closes an open attempt and charges its usage. Raises `NotDue` if it was closed already.

    Whatever takes a turn away from a seat also closes its attempt, so an open attempt's turn is still due.
    """
    ended = copy(attempt)  # the transaction may fail and be repeated
    ended.state, ended.ended_at = state, timezone.now()
    if state == Attempt.State.ABANDONED and sent:
        usage = spending.Reserved.by(attempt).if_abandoned()
    if usage:
        spending.add_to_attempt(ended, usage)
    changes = {name: getattr(ended, name) for name in _SET_AT_THE_END}
    if not update(Attempt, {"id": attempt.pk, "state": Attempt.State.OPEN}, changes):
        raise NotDue
    spending.charge(session, ended, usage)
    if state == Attempt.State.ABANDONED and not attempt.model:
        session.notices.filter(kind=Notice.Kind.TURN, user__seats=attempt.seat_id, read=False).delete()
    return ended


def open_attempts(session: Session) -> list[Attempt]:
    return _OPEN.instances(session=session.pk)


def abandon_attempts(
    session: Session, why: str, which: Callable[[Attempt], object] = lambda each: each.model, *, sent: bool = True
) -> None:
    """Abandons the open attempts that `which` selects. By default the models', since no other depends on a driver."""
    for attempt in filter(which, open_attempts(session)):
        end_attempt(session, attempt, Attempt.State.ABANDONED, None, sent=sent)
        emit(session, events.TurnFailed(**turn_fields(attempt), error=why, retry_at=None))


def turn_fields(attempt: Attempt) -> dict[str, Any]:
    """The fields that all `turn.*` events share."""
    return {
        "seat": attempt.seat_id,
        "phase": attempt.phase,
        "round": attempt.round,
        "attempt": attempt.number,
        "turn": attempt.pk,
        "reask": attempt.reask,
        "model": attempt.model or None,
    }
