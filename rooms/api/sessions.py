"""The routes that start, read and steer sessions."""

from ninja import Header, Query, Router
from pydantic import BaseModel, Field

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import Page, Paging, page_of
from rooms import access
from rooms.actions import direction, steering
from rooms.actions.agents import with_first_tokens
from rooms.actions.fork import fork_session
from rooms.actions.start import start_session
from rooms.actions.turns import post_as_person
from rooms.evidence import steps_for_readers
from rooms.models import Event
from rooms.planning.estimate import estimate_of
from rooms.planning.plan import plan_session
from rooms.serialisers import evidence_out, message_out, session_out
from rooms.types.replies import Estimate, EvidenceOut, MessageOut, SessionOut
from rooms.types.requests import (
    BossMessage,
    CsoSpec,
    ForkRequest,
    MoreRounds,
    Overruling,
    SeatChange,
    SeatMessage,
    SessionRequest,
)

router = Router(tags=["Sessions"])
ONE_MORE_ROUND, USUAL_CSO, NO_REASON = MoreRounds(), CsoSpec(), Overruling()  # of bodies that may be left out


class StartHeaders(BaseModel):
    key: str = Field("", alias="Idempotency-Key", max_length=255, description="Makes a repeat start nothing new.")


@router.post("", response={201: SessionOut})
def create_session(request: UserRequest, body: SessionRequest, headers: Header[StartHeaders]) -> SessionOut:
    session = start_session(body, user=request.user, idempotency_key=headers.key)
    return with_first_tokens(session_out(session, absolute_url(request)), holder=request.user)


@router.post("/estimate", response=Estimate)
def estimate_session(request: UserRequest, body: SessionRequest) -> Estimate:
    """Checks a request as starting would, and says what it may cost. It starts nothing."""
    require_writer(request.user)
    return estimate_of(plan_session(body, user=request.user), body.files)


@router.get("/{session_id}", response=SessionOut)
def get_session(request: UserRequest, session_id: str) -> SessionOut:
    return session_out(access.session_to_read(request.user, session_id), absolute_url(request))


@router.get("/{session_id}/messages", response=Page[MessageOut])
def list_messages(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[MessageOut]:
    posted = access.session_to_read(request.user, session_id).messages.exclude(number=None)
    return page_of(request, posted.select_related("seat", "attempt"), paging, message_out, by="number")


@router.get("/{session_id}/evidence", response=Page[EvidenceOut])
def list_evidence(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[EvidenceOut]:
    """Every tool call, with its real result."""
    steps = steps_for_readers(access.session_to_read(request.user, session_id))
    return page_of(request, steps, paging, evidence_out, by="number")


@router.get("/{session_id}/events", response=Page[dict[str, object]])
def list_events(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[dict[str, object]]:
    """The stored events. `GET /sessions/{id}/stream` gives them live, with the drafts, as server-sent events."""
    events = access.session_to_read(request.user, session_id).events.all()
    return page_of(request, events, paging, Event.as_frame, by="seq")


@router.post("/{session_id}/pause", response=SessionOut)
def pause_session(request: UserRequest, session_id: str) -> SessionOut:
    """A turn in progress is still finished and posted."""
    steering.pause(access.session_to_steer(request.user, session_id).pk, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/resume", response=SessionOut)
def resume_session(request: UserRequest, session_id: str) -> SessionOut:
    """Also tries a failed seat again."""
    steering.resume(access.session_to_steer(request.user, session_id).pk)
    return get_session(request, session_id)


@router.post("/{session_id}/stop", response=SessionOut)
def stop_session(request: UserRequest, session_id: str) -> SessionOut:
    """Ends the session at once, with no result."""
    steering.stop(access.session_to_steer(request.user, session_id).pk, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/step", response=SessionOut)
def step_session(request: UserRequest, session_id: str) -> SessionOut:
    """Runs one turn, or one blind round, and then pauses."""
    steering.resume(access.session_to_steer(request.user, session_id).pk, for_one_turn=True)
    return get_session(request, session_id)


@router.post("/{session_id}/wrap-up", response=SessionOut)
def wrap_up_session(request: UserRequest, session_id: str) -> SessionOut:
    """Skips to the result, after the turns in progress."""
    steering.wrap_up(access.session_to_steer(request.user, session_id).pk, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/rounds", response=SessionOut)
def add_rounds(request: UserRequest, session_id: str, body: MoreRounds = ONE_MORE_ROUND) -> SessionOut:
    steering.add_rounds(access.session_to_steer(request.user, session_id).pk, body.rounds, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/boss", response=MessageOut)
def send_boss_message(request: UserRequest, session_id: str, body: BossMessage) -> MessageOut:
    session = access.session_to_steer(request.user, session_id)
    return message_out(direction.send_boss_message(session.pk, body, by=request.user))


@router.post("/{session_id}/cso", response=SessionOut)
def call_cso(request: UserRequest, session_id: str, body: CsoSpec = USUAL_CSO) -> SessionOut:
    """The body's model and persona matter only if the session has no CSO yet."""
    direction.call_cso(access.session_to_steer(request.user, session_id).pk, body, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/objections/{objection_id}/overrule", response=SessionOut)
def overrule(request: UserRequest, session_id: str, objection_id: str, body: Overruling = NO_REASON) -> SessionOut:
    steering.overrule(access.session_to_steer(request.user, session_id).pk, objection_id, body.reason, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/fork", response={201: SessionOut})
def fork(request: UserRequest, session_id: str, body: ForkRequest) -> SessionOut:
    origin = access.session_to_steer(request.user, session_id)
    session = fork_session(origin, body, user=request.user)
    return with_first_tokens(session_out(session, absolute_url(request)), holder=request.user)


@router.post("/{session_id}/seats/{seat_id}/messages", response=SessionOut)
def speak(request: UserRequest, session_id: str, seat_id: str, body: SeatMessage) -> SessionOut:
    """Takes your turn in a human seat."""
    seat = access.seat_to_speak(request.user, session_id, seat_id)
    post_as_person(seat, body, by=request.user)
    return get_session(request, session_id)


@router.patch("/{session_id}/seats/{seat_id}", response=SessionOut)
def change_seat(request: UserRequest, session_id: str, seat_id: str, body: SeatChange) -> SessionOut:
    steering.change_model(access.seat_to_steer(request.user, session_id, seat_id), body.model, by=request.user)
    return get_session(request, session_id)


@router.post("/{session_id}/seats/{seat_id}/skip", response=SessionOut)
def skip_seat(request: UserRequest, session_id: str, seat_id: str) -> SessionOut:
    """The seat takes no more turns, and the result says so."""
    steering.skip_seat(access.seat_to_steer(request.user, session_id, seat_id), by=request.user)
    return get_session(request, session_id)
