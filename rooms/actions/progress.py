"""Moves a session on between turns: reveals a blind round, opens people's and agents' turns, pauses or finishes."""

from django.db.models import Max
from django.utils import timezone

from meetingroom.accounts.models import User
from rooms.actions.attempts import abandon_attempts, begin_attempt, earlier_states, end_attempt, open_attempts
from rooms.actions.log import emit
from rooms.actions.notices import notify
from rooms.doubts import doubts_about
from rooms.models import AGENT, HUMAN, MODEL, Attempt, Message, Notice, Session
from rooms.protocol.objections import list_objections
from rooms.protocol.outcome import write_outcome
from rooms.protocol.steps import EndReason, Finish, Reveal
from rooms.record import Record, add_control, read_record
from rooms.serialisers import message_out, objection_out, standing_out
from rooms.signals import session_finishing
from rooms.types import events
from rooms.types.states import Status


def apply_next_step(session: Session, record: Record) -> Record:
    """Does what the transcript now calls for: reveals a blind round, opens non-model turns, or finishes.

    Call it after any change to the transcript.
    """
    if isinstance(record.step, Reveal):
        record = _reveal(session)
    _sum_up(session, record)
    if isinstance(record.step, Finish):
        nothing_left = "The seats that could have given a result were skipped."
        _finish(session, record, record.step, nothing_left if record.step.reason is EndReason.FAILED else "")
    elif record.problem:
        if session.status == Status.RUNNING:
            halt(session, record.problem)
    else:
        _call_people_and_agents(session, record)
    return record


def apply_steering(session: Session, why: str) -> None:
    """Abandons the attempts at turns that steering has made no longer due, and then applies the next step."""
    record = read_record(session)
    abandon_attempts(session, why, lambda attempt: not record.turn_named((attempt.key, attempt.reask)))
    apply_next_step(session, record)


def emit_message(session: Session, message: Message) -> None:
    emit(session, events.MessagePosted(seat=message.seat_id, message=message_out(message)))


def end_early(session: Session, end_reason: EndReason, reason: str, by: User | None = None) -> None:
    record = _reveal(session)
    _sum_up(session, record)
    _finish(session, record, Finish(end_reason), reason, by)


def pause(session: Session, reason: str, by: User | None = None) -> None:
    session.status, session.reason, session.pauses_after_a_turn = Status.PAUSED, reason, False
    emit(session, events.SessionPaused(reason=reason))
    notify(session, Notice.Kind.PAUSED, [session.started_by_id], but=by)


def halt(session: Session, reason: str) -> None:
    """Pauses a session that cannot go on by itself, or ends it as failed if it does not pause on failure."""
    if session.pauses_on_failure:
        pause(session, reason)
    else:
        end_early(session, EndReason.FAILED, reason)


def halt_for_stuck_seats(session: Session) -> None:
    stuck = [seat for seat in session.seats.all() if seat.stuck]
    halt(session, "\n".join(f"{seat.name} ({seat.taken_by}): {seat.problem}" for seat in stuck))


def _reveal(session: Session) -> Record:
    """Numbers and posts the withheld replies, in seat order."""
    last = session.messages.aggregate(last=Max("number", default=0))["last"]
    withheld = session.messages.filter(number=None).select_related("seat", "attempt").order_by("seat__position")
    for number, message in enumerate(withheld, last + 1):
        message.number = number
        message.save(update_fields=["number"])
        emit_message(session, message)
    return read_record(session)


def store_standing(session: Session, record: Record, *, has_a_result: bool) -> None:
    session.standing = standing_out(record, has_a_result=has_a_result).model_dump(mode="json", exclude_defaults=True)


def _sum_up(session: Session, record: Record) -> None:
    store_standing(session, record, has_a_result=False)
    objections = (objection_out(each, session.format) for each in list_objections(record.transcript))
    session.objections = [objection.model_dump() for objection in objections]


def _call_people_and_agents(session: Session, record: Record) -> None:
    turns = [turn for turn in record.due if turn.seat.kind != MODEL]
    kinds = {turn.seat.kind for turn in record.due}
    session.awaits = "" if MODEL in kinds else HUMAN if HUMAN in kinds else AGENT
    for turn in turns if session.status == Status.RUNNING else ():
        if Attempt.State.OPEN not in (states := earlier_states(turn)):
            seat = record.seats[turn.seat.id]
            begin_attempt(session, seat, turn, len(states) + 1)
            notify(session, Notice.Kind.TURN, [seat.user_id])


def _finish(session: Session, record: Record, finish: Finish, reason: str, by: User | None = None) -> None:
    if doubts := list(doubts_about(finish.conclusion, record)):
        for doubt in doubts:
            add_control(session, doubt)
        record = read_record(session)
    outcome = write_outcome(record.setup, record.transcript, finish)
    for attempt in open_attempts(session):
        end_attempt(session, attempt, Attempt.State.ABANDONED, None)
    session.status, session.end_reason, session.reason = Status.FINISHED, finish.reason, reason
    session.verdict, session.result = finish.conclusion.verdict or "", outcome.result
    session.outcome = {"answer": outcome.answer, "positions": outcome.positions, "notices": outcome.notices}
    store_standing(session, record, has_a_result=bool(outcome.result))
    session.finished_at = timezone.now()
    session_finishing.send(Session, session=session, record=record)
    emit(session, events.SessionFinished(end_reason=finish.reason, verdict=finish.conclusion.verdict))
    people = [session.started_by_id, *(seat.user_id for seat in record.seats.values())]
    notify(session, Notice.Kind.FINISHED, people, but=by)
