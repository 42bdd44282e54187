"""Handles a failed call: by another try, a smaller prompt, the fallback model, or a halt."""

import random
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from personas.providers.errors import Fault, ProviderError
from rooms.actions.attempts import end_attempt, turn_fields
from rooms.actions.leases import Lease, locked_with_lease
from rooms.actions.log import emit
from rooms.actions.progress import apply_next_step, halt, halt_for_stuck_seats
from rooms.actions.steering import replace_model
from rooms.actions.turns import store_second_call
from rooms.models import Attempt, Seat, Session
from rooms.planning import reasoning
from rooms.protocol.transcript import CsoPass, Phase
from rooms.record import add_control, read_record
from rooms.types import events
from rooms.types.states import Status

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16)
CSO_PATIENCE_SECONDS = 2  # the session waits for it, so it gets one quick retry
LONGEST_WAIT_SECONDS = 300  # a provider that asks for more is not passing through a bad moment


def record_failure(lease: Lease, attempt: Attempt, error: ProviderError, *, size: int, more_room: bool) -> None:
    """Closes a failed attempt, and then schedules a retry, switches to the fallback model or halts the session.

    `size` is the tokens of the prompt and the output limit together. `more_room` says that a higher limit would help.
    """
    with locked_with_lease(lease) as session:
        attempt = end_attempt(session, attempt, Attempt.State.FAILED, error.usage)
        seat = session.seats.get(pk=attempt.seat_id)
        wait = _wait_before_retry(seat, error)
        if more_room and seat.failures < len(BACKOFF_SECONDS):
            # If the budget cannot give it twice as much, the session ends there, with what it has.
            reasoning.learn(session, seat, attempt.reserved_output * 2)
            wait, seat.raised_limit = 0, True
        if attempt.phase == Phase.CSO and (seat.failures or (wait or 0) > CSO_PATIENCE_SECONDS):
            wait = None
        if wait is None and (attempt.phase == Phase.CSO or attempt.reask):
            _go_on_without(session, attempt, error)
            return
        seat.problem = error.message if error.fault is Fault.NO_ROOM and wait == 0 else str(error)
        seat.retry_at = None if wait is None else timezone.now() + timedelta(seconds=wait)
        if error.fault is Fault.NO_TOOLS:
            seat.refuses_tools = True
        elif error.fault is Fault.OVERFLOW:
            seat.window = size * 2 // 3  # this ends by itself, when even the question no longer fits
        else:
            seat.failures += 1
            seat.fell_silent |= error.is_costly
        seat.save()
        emit(session, events.TurnFailed(**turn_fields(attempt), error=seat.problem, retry_at=seat.retry_at))
        if seat.stuck and seat.fallback not in ("", seat.model):
            replace_model(session, seat, seat.fallback, f"The first had failed: {error.message}")
        elif seat.stuck:
            halt_for_stuck_seats(session)


def _go_on_without(session: Session, attempt: Attempt, error: ProviderError) -> None:
    """Lets the session go on after a failed CSO turn or second call.

    A review whose form could not be had counts as not accepting.
    """
    Seat.objects.filter(pk=attempt.seat_id).update(failures=0, problem="", retry_at=None)
    if attempt.reask:
        marks = read_record(session).transcript.by_turn[attempt.key].marks
        assert marks.second_call
        failed = replace(marks, second_call=replace(marks.second_call, reply=""))
        store_second_call(attempt, failed, [f"The call for its form failed: {error}"])
        emit(session, events.TurnFailed(**turn_fields(attempt), error=str(error), retry_at=None))
    else:
        add_control(session, CsoPass(attempt.take, attempt.round, error.message))
        emit(session, events.CsoPassed(seat=attempt.seat_id, error=str(error)))
    apply_next_step(session, read_record(session))


def halt_if_running(lease: Lease, reason: str) -> None:
    with locked_with_lease(lease) as session:
        if session.status == Status.RUNNING:
            halt(session, reason)


def _wait_before_retry(seat: Seat, error: ProviderError) -> float | None:
    if error.fault is Fault.OVERFLOW:
        return 0
    if error.fault is Fault.NO_TOOLS:
        return None if seat.refuses_tools else 0
    if error.fault in (Fault.PERMANENT, Fault.NO_ROOM) or (error.is_costly and seat.fell_silent):
        return None
    asked = error.retry_after or 0
    if seat.failures >= len(BACKOFF_SECONDS) or asked > LONGEST_WAIT_SECONDS:
        return None
    # The jitter keeps seats that failed together from coming back together.
    return max(asked, BACKOFF_SECONDS[seat.failures] * random.uniform(1, 1.25))
