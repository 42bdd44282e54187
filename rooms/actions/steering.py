"""Steers a running session: pause, resume, stop, skip and so on. `by` is the user, or None for the operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid, unknown
from personas.directory import check_model, described
from personas.providers.types import Price
from rooms.actions import progress
from rooms.actions.attempts import abandon_attempts, open_attempts
from rooms.actions.log import emit, locked
from rooms.actions.progress import apply_steering, end_early
from rooms.actions.queue import admit_queued, lock_queue
from rooms.documents.typed_text import Screen
from rooms.models import AGENT, HUMAN, MODEL, Seat, Session
from rooms.planning import reasoning
from rooms.planning.caps import apply_team_caps
from rooms.protocol.course import FINAL_PHASES, MOST_ROUNDS
from rooms.protocol.formats import format_named
from rooms.protocol.objections import list_objections
from rooms.protocol.steps import EndReason
from rooms.protocol.transcript import Overrule, Replacement, Skip, WrapUp
from rooms.record import add_control, read_record
from rooms.types import events
from rooms.types.states import Status


def pause(session_id: UUID, *, by: User | None) -> None:
    """Pauses the session. Turns in progress are still finished and posted, since they are paid for."""
    with locked_unfinished(session_id) as session:
        if session.status != Status.PAUSED:
            progress.pause(session, f"Paused {by_whom(by)}.", by)


@transaction.atomic
def resume(session_id: UUID, *, for_one_turn: bool = False) -> None:
    """Queues a paused session again, and retries its failed seats. For `for_one_turn`, a blind round is one turn."""
    lock_queue()
    with locked_unfinished(session_id) as session:
        session.pauses_after_a_turn = for_one_turn
        if session.status == Status.PAUSED:
            session.status, session.reason = Status.QUEUED, ""
            session.seats.filter(retry_at=None).update(failures=0, problem="", window=None)
    admit_queued()


@transaction.atomic
def resume_unless_stuck(session_id: UUID) -> None:
    """Resumes a paused session after a failed seat was fixed, unless another seat is still stuck."""
    lock_queue()
    with locked(session_id) as session:
        mended = session.status == Status.PAUSED and not any(seat.stuck for seat in session.seats.all())
    if mended:
        resume(session_id)


def stop(session_id: UUID, *, by: User | None) -> None:
    with locked_unfinished(session_id) as session:
        end_early(session, EndReason.STOPPED, f"Stopped {by_whom(by)}.", by)


@transaction.atomic
def wrap_up(session_id: UUID, *, by: User | None) -> None:
    """Skips to the result once the models' turns in progress are finished. A paused session is resumed for it."""
    lock_queue()
    with locked_unfinished(session_id) as session:
        record = read_record(session)
        if not (record.is_ending or record.transcript.entries(WrapUp)):
            reason = f"Wrapped up early, {by_whom(by)}."
            add_control(session, WrapUp(reason, tuple(each.key for each in open_attempts(session) if each.model)))
            emit(session, events.SessionWrappingUp(reason=reason))
            apply_steering(session, reason)
    if session.status != Status.FINISHED:
        resume(session_id)


def add_rounds(session_id: UUID, count: int, *, by: User | None) -> None:
    with locked_unfinished(session_id) as session:
        if format_named(session.format).fixed_rounds:
            raise Invalid(f"The format {session.format} has a fixed course, so no rounds can be added.", "rounds")
        if session.rounds + count > MOST_ROUNDS:
            raise Invalid(f"It has {session.rounds} rounds, and the limit is {MOST_ROUNDS}.", "rounds")
        session.rounds += count
        record = read_record(session)
        if record.is_ending or any(each.phase in FINAL_PHASES for each in record.transcript.messages):
            raise Conflict("The discussion is over, and its result is being written. Ask a follow-up, or fork it.")
        emit(session, events.SessionRoundsAdded(rounds=session.rounds))
        apply_steering(session, f"Rounds were added {by_whom(by)}.")


def overrule(session_id: UUID, objection_id: str, reason: str, *, by: User | None) -> None:
    reason = (screen := Screen()).strings("overruling", reason)
    with locked_unfinished(session_id) as session:
        objections = {each.id: each for each in list_objections(read_record(session).transcript)}
        objection = objections.get(objection_id.upper())
        if objection is None:
            raise Invalid(unknown("objection", objection_id, objections))
        if objection.status != "open":
            raise Conflict(f"{objection.id} is {objection.status} already.")
        session.left_out = [*session.left_out, *screen.left_out]
        add_control(session, Overrule(objection.number, name_of(by), reason))
        emit(session, events.ObjectionOverruled(objection=objection.id, by=name_of(by), reason=reason))
        apply_steering(session, "An objection was overruled.")


def skip_seat(seat: Seat, *, by: User | None) -> None:
    with locked_unfinished(seat.session_id) as session:
        if seat.pk in read_record(session).transcript.skipped:
            return
        seat.refresh_from_db()
        reason = _why(seat, by)
        _forget_failures(seat)
        add_control(session, Skip(seat.pk, reason))
        emit(session, events.SeatSkipped(seat=seat.pk, reason=reason))
        apply_steering(session, "The seat was skipped.")


def change_model(seat: Seat, model: str, *, by: User | None) -> None:
    """Checks the model that a person chose, and gives it to the seat. The same model only clears its failures."""
    if seat.kind == HUMAN:
        raise Invalid(f"{seat.name} is a person, and has no model.", "model")
    try:
        model = check_model(model, user=by)
    except Invalid as error:
        raise Invalid(error.problem, "model") from None
    info, price = described(model)
    foreseen = reasoning.predicted(model, seat.effort, info)
    with locked_unfinished(seat.session_id) as session:
        if seat.pk in read_record(session).transcript.skipped:
            raise Conflict(f"{seat.name} was skipped, and takes no more turns.")
        seat.refresh_from_db()
        if model == seat.model:
            return _forget_failures(seat)
        if price is None:
            apply_team_caps(session, [model])
        if foreseen is not None:
            session.reasoning = {reasoning.key_of(model, seat.effort): foreseen, **session.reasoning}
        return replace_model(session, seat, model, _why(seat, by), price)


def replace_model(session: Session, seat: Seat, model: str, reason: str, price: Price | None = None) -> None:
    """Switches a seat of a locked session to another model, and records that in the transcript."""
    abandon_attempts(session, "The seat's model was changed.", lambda each: each.seat_id == seat.pk)
    add_control(session, Replacement(seat.pk, seat.taken_by, model, reason))
    emit(session, events.SeatReplaced(seat=seat.pk, old=seat.taken_by, model=model, reason=reason))
    was_an_agent = seat.kind == AGENT
    seat.kind, seat.cli, seat.model, seat.window, seat.refuses_tools = MODEL, "", model, None, False
    seat.raised_limit = seat.fell_silent = False
    seat.input_price, seat.output_price = (price.input, price.output) if price else (None, None)
    _forget_failures(seat)
    if was_an_agent:
        progress.apply_next_step(session, read_record(session))  # its turn now needs a driver


@contextmanager
def locked_unfinished(session_id: UUID) -> Iterator[Session]:
    with locked(session_id) as session:
        if session.status == Status.FINISHED:
            raise Conflict("This session has finished.")
        yield session


def name_of(user: User | None) -> str:
    return user.username if user else "The operator"


def by_whom(user: User | None) -> str:
    return f"by {user.username}" if user else "from the command line"


def _forget_failures(seat: Seat) -> None:
    seat.failures, seat.problem, seat.retry_at = 0, "", None
    seat.save()


def _why(seat: Seat, user: User | None) -> str:
    if seat.problem and seat.kind == AGENT:
        return "Its agent kept exiting."  # this goes into the result, which is no place for a program's output
    return f"Its model had failed: {seat.problem}" if seat.problem else f"This was decided {by_whom(user)}."
