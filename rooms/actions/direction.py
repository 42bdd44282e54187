"""Steers a session from outside the rotation: posts the Boss's messages, and calls the CSO."""

from uuid import UUID

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid, unknown
from rooms.actions.attempts import abandon_attempts, open_attempts
from rooms.actions.log import emit
from rooms.actions.progress import apply_steering, emit_message
from rooms.actions.steering import locked_unfinished, name_of
from rooms.documents.typed_text import Screen, screen_text
from rooms.evidence import references_in
from rooms.models import CSO, HUMAN, Message, Seat, Session
from rooms.planning.caps import apply_team_caps
from rooms.planning.screening import mask_personas
from rooms.planning.seating import SeatBuilder
from rooms.protocol.interjections import is_cso_owed
from rooms.protocol.transcript import BossRouting, CsoCall, Marks, Phase, WrapUp
from rooms.record import add_control, read_record, stored_marks
from rooms.types import events
from rooms.types.requests import BossMessage, CsoSpec


def send_boss_message(session_id: UUID, said: BossMessage, *, by: User | None) -> Message:
    """Masks the credentials in a person's Boss message, and posts it."""
    masked = said.model_copy(update={"content": screen_text("content", said.content).text})
    return post_boss_message(session_id, masked, by=by)


def post_boss_message(session_id: UUID, said: BossMessage, *, by: User | None) -> Message:
    """Posts a Boss message without masking it, so use it only for text of our own."""
    with locked_unfinished(session_id) as session:
        record = read_record(session)
        present = {seat.id: seat.name for seat in record.setup.seats if seat.id not in record.transcript.skipped}
        if said.to in record.transcript.skipped:
            raise Invalid(f"{record.seats[said.to].name} was skipped, and takes no more turns.", "to")
        if said.to is not None and said.to not in present:
            raise Invalid(unknown("seat", str(said.to), (f"{id_} ({name})" for id_, name in present.items())), "to")
        # A result that was begun without this message would not have heard it.
        if said.interrupt or record.is_ending:
            why = f"{name_of(by)} interrupted. The seat starts over."
            abandon_attempts(session, why, lambda each: record.seats[each.seat_id].kind != HUMAN)
            session.interruptions += 1
        in_progress = () if said.interrupt else tuple(attempt.key for attempt in open_attempts(session))
        number = len(record.transcript.posted) + 1
        message = session.messages.create(
            number=number,
            kind="boss",
            author=name_of(by),
            phase=Phase.BOSS,
            round=record.transcript.last_round,
            take=number,
            content=said.content,
            marks=stored_marks(
                Marks(order=BossRouting(said.to, in_progress), evidence=references_in(said.content, session_id, None))
            ),
            seen=0,
            small_model=False,
        )
        emit_message(session, message)
        apply_steering(session, "The Boss gave another seat the floor.")
    return message


def call_cso(session_id: UUID, spec: CsoSpec, *, by: User | None) -> None:
    """Asks the CSO to speak. If the session has none yet, one is seated from `spec`."""
    session = Session.objects.get(pk=session_id)
    builder, seats = SeatBuilder(by), list(session.seats.all())
    new = None if any(seat.role == CSO for seat in seats) else builder.cso(spec, seats)
    mask_personas(screen := Screen(), [new] if new else [])
    with locked_unfinished(session_id) as session:
        if new and not session.seats.filter(role=CSO).exists():
            apply_team_caps(session, builder.unpriced)
            new.session, session.reasoning = session, {**builder.reasoning, **session.reasoning}
            session.left_out = [*session.left_out, *screen.left_out]
            Seat.objects.bulk_create([new])
        record = read_record(session)
        if record.is_ending or record.transcript.entries(WrapUp):
            raise Conflict("The discussion is over, and its result is being written.")
        calls = record.transcript.entries(CsoCall)
        if is_cso_owed(record.setup, record.transcript):
            return  # it is about to speak
        in_progress = tuple(attempt.key for attempt in open_attempts(session))
        add_control(session, CsoCall(len(calls) + 1, record.transcript.last_round, in_progress))
        emit(session, events.CsoCalled(by=name_of(by)))
        apply_steering(session, "The CSO was called.")
