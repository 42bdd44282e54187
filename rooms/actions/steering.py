"""What people do to a session while it runs. `by` is the user, or None for the operator at the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid
from personas.directory import check_model
from rooms.actions.log import emit, locked
from rooms.actions.progress import abandon_attempts, cut_short, settle
from rooms.actions.queue import admit_queued, lock_queue
from rooms.models import Seat, Session, Status
from rooms.protocol.steps import EndReason
from rooms.protocol.transcript import Replacement, Skip
from rooms.record import add_control, read_record


def pause(session_id: UUID, *, by: User | None) -> None:
    """Turns in progress are finished and posted, since they are paid for; no other starts."""
    with _unfinished(session_id) as session:
        if session.status != Status.PAUSED:
            session.status, session.reason = Status.PAUSED, f"Paused {_by(by)}."
            emit(session, "session.paused", reason=session.reason)


@transaction.atomic
def resume(session_id: UUID) -> None:
    lock_queue()
    with _unfinished(session_id) as session:
        if session.status == Status.PAUSED:
            session.status, session.reason = Status.QUEUED, ""
            session.seats.filter(retry_at=None).update(failures=0, problem="", window=None)
    admit_queued()


@transaction.atomic
def resume_if_mended(session_id: UUID) -> None:
    """After one failed seat was seen to: goes on, unless another still needs a decision."""
    lock_queue()
    with locked(session_id) as session:
        mended = session.status == Status.PAUSED and not any(seat.stuck for seat in session.seats.all())
    if mended:
        resume(session_id)


def stop(session_id: UUID, *, by: User | None) -> None:
    with _unfinished(session_id) as session:
        cut_short(session, EndReason.STOPPED, f"Stopped {_by(by)}.")


def skip_seat(seat: Seat, *, by: User | None) -> None:
    with _unfinished(seat.session_id) as session:
        if seat.pk in read_record(session).transcript.skipped:
            return
        seat.refresh_from_db()
        reason = _why(seat, by)
        abandon_attempts(session, "The seat was skipped.", seat=seat)
        _forget_failures(seat)
        add_control(session, Skip(seat.pk, reason))
        emit(session, "seat.skipped", seat=seat.pk, reason=reason)
        settle(session, read_record(session))


def change_model(seat: Seat, model: str, *, by: User | None) -> None:
    try:
        model = check_model(model, user=by)
    except Invalid as error:
        raise Invalid(error.problem, "model") from None
    with _unfinished(seat.session_id) as session:
        seat.refresh_from_db()
        if model == seat.model:
            _forget_failures(seat)
        else:
            abandon_attempts(session, "The seat's model was changed.", seat=seat)
            replace_model(session, seat, model, _why(seat, by))


def replace_model(session: Session, seat: Seat, model: str, reason: str) -> None:
    add_control(session, Replacement(seat.pk, seat.model, model, reason))
    emit(session, "seat.replaced", seat=seat.pk, old=seat.model, model=model, reason=reason)
    seat.model, seat.window = model, None
    _forget_failures(seat)


def _forget_failures(seat: Seat) -> None:
    seat.failures, seat.problem, seat.retry_at = 0, "", None
    seat.save()


@contextmanager
def _unfinished(session_id: UUID) -> Iterator[Session]:
    with locked(session_id) as session:
        if session.status == Status.FINISHED:
            raise Conflict("This session has finished.")
        yield session


def _by(user: User | None) -> str:
    return f"by {user.username}" if user else "from the command line"


def _why(seat: Seat, user: User | None) -> str:
    return f"Its model had failed: {seat.problem}" if seat.problem else f"This was decided {_by(user)}."
