"""What follows from the transcript without anyone speaking: a blind round closes, or the session ends."""

from django.db.models import Max
from django.utils import timezone

from rooms.actions.log import emit
from rooms.models import Attempt, Message, Seat, Session, Status
from rooms.protocol.objections import list_objections
from rooms.protocol.outcome import write_outcome
from rooms.protocol.steps import EndReason, Finish, Reveal
from rooms.record import Record, read_record
from rooms.schemas import MessageOut, ObjectionOut
from rooms.signals import session_finishing


def settle(session: Session, record: Record) -> Record:
    """Call it after any change to the transcript."""
    if isinstance(record.step, Reveal):
        record = _reveal(session)
    _list_objections(session, record)
    if isinstance(record.step, Finish):
        nothing_left = "The seats that could have given a result were skipped."
        _finish(session, record, record.step, nothing_left if record.step.reason is EndReason.FAILED else "")
    return record


def announce(session: Session, message: Message) -> None:
    emit(session, "message.posted", message=MessageOut.of(message).model_dump(mode="json"))


def cut_short(session: Session, end_reason: EndReason, reason: str) -> None:
    record = _reveal(session)
    _list_objections(session, record)
    _finish(session, record, Finish(end_reason), reason)


def halt(session: Session, reason: str) -> None:
    """The session cannot go on by itself."""
    if not session.pauses_on_failure:
        cut_short(session, EndReason.FAILED, reason)
    else:
        session.status, session.reason = Status.PAUSED, reason
        emit(session, "session.paused", reason=reason)


def abandon_attempts(session: Session, why: str, *, seat: Seat | None = None) -> None:
    attempts = session.attempts.filter(state=Attempt.State.OPEN)
    for attempt in attempts.filter(seat=seat) if seat else attempts:
        attempt.state, attempt.ended_at = Attempt.State.ABANDONED, timezone.now()
        attempt.save(update_fields=["state", "ended_at"])
        emit(session, "turn.failed", **describe(attempt), error=why, retry_at=None)


def describe(attempt: Attempt) -> dict[str, object]:
    """The fields that all `turn.*` events share."""
    return {
        "seat": attempt.seat_id,
        "phase": attempt.phase,
        "round": attempt.round,
        "attempt": attempt.number,
        "reask": attempt.reask,
        "model": attempt.model,
    }


def _reveal(session: Session) -> Record:
    """Numbers and posts the withheld replies, in seat order."""
    last = session.messages.aggregate(last=Max("number", default=0))["last"]
    withheld = session.messages.filter(number=None).select_related("seat", "attempt").order_by("seat__position")
    for number, message in enumerate(withheld, last + 1):
        message.number = number
        message.save(update_fields=["number"])
        announce(session, message)
    return read_record(session)


def _list_objections(session: Session, record: Record) -> None:
    session.objections = [ObjectionOut.of(objection).model_dump() for objection in list_objections(record.transcript)]


def _finish(session: Session, record: Record, finish: Finish, reason: str) -> None:
    outcome = write_outcome(record.setup, record.transcript, finish)
    session.attempts.filter(state=Attempt.State.OPEN).update(state=Attempt.State.ABANDONED, ended_at=timezone.now())
    session.status, session.end_reason, session.reason = Status.FINISHED, finish.reason, reason
    session.verdict, session.result = finish.conclusion.verdict or "", outcome.result
    session.outcome = {"answer": outcome.answer, "positions": outcome.positions, "notices": outcome.notices}
    session.finished_at = timezone.now()
    session_finishing.send(Session, session=session, record=record)
    emit(session, "session.finished", end_reason=finish.reason, verdict=finish.conclusion.verdict)
