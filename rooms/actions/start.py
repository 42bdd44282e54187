"""Starts sessions. Everything is checked first, so that bad input costs no model call and leaves nothing behind."""

from dataclasses import asdict
from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from meetingroom.accounts.actions import first_admin
from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Forbidden, Invalid, NotFound
from rooms.access import may_manage, operators_room, readable_rooms, require_right_to_deliver, room_to_steer
from rooms.actions import files
from rooms.actions.handover import hand_over, latest_review_in, left_off_in
from rooms.actions.leases import Lease, grant
from rooms.actions.log import locked
from rooms.actions.queue import admit, admit_queued, lock_queue
from rooms.documents.diffs import holds_a_diff
from rooms.documents.document import Upload
from rooms.files.room_files import stored_in
from rooms.files.subjects import NO_DIFF, choose_subjects
from rooms.models import AGENT, Agent, Attachment, Room, Seat, Session
from rooms.planning.plan import Plan, plan_session
from rooms.protocol.formats import format_named
from rooms.signals import following_up
from rooms.types.requests import SessionRequest
from rooms.types.reviews import ReviewSpec
from rooms.types.states import Status


def start_session(
    request: SessionRequest, *, user: User, idempotency_key: str = "", as_chat: bool = False, plan: Plan | None = None
) -> Session:
    """Plans and stores a session. A caller that has planned the request already passes its `plan`."""
    room = room_to_steer(user, request.room) if request.room else None
    require_writer(user)
    if room and request.deliver:
        require_right_to_deliver(user, room)
    if repeat := _started_before(request, user, idempotency_key):
        return repeat
    plan = plan or plan_session(request, user=user)
    stage_inline_files(request, plan, user)
    files.refuse_if_all_left_out(plan.attachments)
    plan.session.idempotency_key, plan.session.request_digest = idempotency_key, _digest(request)
    with transaction.atomic():
        lock_queue()
        # The first try may have arrived while this one was being checked.
        if repeat := _started_before(request, user, idempotency_key):
            return repeat
        session = store(plan, user, room, as_chat=as_chat)
        return admit_queued().get(session.pk, session)


@transaction.atomic
def start_planned(plan: Plan) -> Session:
    """Stores a planned session in a new room, and queues it."""
    lock_queue()
    session = store(plan, plan.session.started_by, None)
    return admit_queued().get(session.pk, session)


def start_as_operator(request: SessionRequest) -> Lease:
    """Plans and starts a session that the calling process drives. It is the first admin's, if there is one."""
    room = operators_room(first_admin(), request.room) if request.room else None
    plan = plan_session(request, user=None)
    stage_inline_files(request, plan, None)
    return start_leased(plan, room)


def stage_inline_files(request: SessionRequest, plan: Plan, user: User | None) -> None:
    if request.files:
        plan.attachments.append(files.stage([Upload.of(each) for each in request.files], owner=user))


@transaction.atomic
def start_leased(plan: Plan, room: Room | None = None) -> Lease:
    """Starts a session and returns its lease, for a command that drives it itself.

    It bypasses the queue, and no server can take it first.
    """
    files.refuse_if_all_left_out(plan.attachments)
    lock_queue()
    session_id = store(plan, first_admin(), room).pk
    lease = grant(session_id)
    with locked(session_id) as session:
        admit(session)
    return lease


def store(plan: Plan, user: User | None, room: Room | None, *, as_chat: bool = False) -> Session:
    """Saves a planned session with its seats and files, in `room` or in a new one.

    If there is a room, lock the queue first: that keeps its sessions' positions unique.
    """
    session = plan.session
    if room and not Room.objects.filter(pk=room.pk).exists():
        raise NotFound
    if room and as_chat and not session.as_a_model and room.sessions.exclude(status=Status.FINISHED).exists():
        raise Conflict("The last message is still being answered. Wait for it, or stop it.")
    session.started_by, session.position = user, room.sessions.count() + 1 if room else 1
    session.room = room or Room.objects.create(owner=user, title=session.topic, is_chat=as_chat)
    review = _review_to_continue(plan, room)
    if room and not session.forked_from_id:  # a fork knows what its original knew
        # Findings that come with the request stand for the earlier results, which would grow with every push.
        # So does a chat client's conversation, which its user may have edited.
        session.knows_until = None if plan.review.so_far or session.as_a_model else timezone.now()
        following_up.send(Session, session=session)
    if room or plan.attachments:
        _give_files(session, plan.attachments, user)
    if format_named(session.format).has_findings and not (session.subjects or holds_a_diff(session.brief)):
        raise Invalid(NO_DIFF, "files")
    session.save(force_insert=True)
    for seat in plan.seats:
        seat.session = session
        if seat.user and not readable_rooms(seat.user).filter(pk=session.room_id).exists():
            if room and user and not may_manage(user, room):
                raise Forbidden(f"{seat.user.username} cannot see this room. Its owner can share it with them.")
            if seat.user.username in plan.unasked:
                raise Invalid(would_let_in(seat.user.username), "let_in")
            session.room.memberships.create(user=seat.user)
            audit(user, Topic.SHARING, f"Gave {seat.user} a seat in a room of {session.room.owner}.", session.room_id)
    Seat.objects.bulk_create(plan.seats)
    Agent.objects.bulk_create(seat.agent for seat in plan.seats if seat.kind == AGENT)
    hand_over(session, review)
    return session


def _review_to_continue(plan: Plan, room: Room | None) -> ReviewSpec:
    is_open = room and not (plan.review.so_far or plan.session.forked_from_id)
    earlier = latest_review_in(room) if room and is_open and format_named(plan.session.format).has_findings else None
    return plan.review.model_copy(update={"so_far": left_off_in(earlier)}) if earlier else plan.review


def would_let_in(name: str) -> str:
    """Words the refusal of a seat that would give `name` access to the room without the starter's consent."""
    problem = f"{name} has a seat that you did not give, and would be able to read this room."
    return f"{problem} To agree, name them in a seat of your own, or at a start in let_in or --let-in."


def _give_files(session: Session, attachments: list[Attachment], user: User | None) -> None:
    new = files.attach(session.room, attachments, by=user) if attachments else []
    session.has_files = stored_in(session.room_id).exists()
    if not session.forked_from_id:
        left_out = [each for attachment in attachments for each in attachment.left_out]
        session.left_out += left_out
        subjects = choose_subjects(session.room_id, new, left_out, needs_one=format_named(session.format).has_findings)
        session.subjects = [asdict(each) for each in subjects]


def _started_before(request: SessionRequest, user: User, key: str) -> Session | None:
    session = Session.objects.filter(started_by=user, idempotency_key=key).first() if key else None
    if session and session.request_digest != _digest(request):
        raise Conflict("This Idempotency-Key was used for a different request.")
    return session


def _digest(request: SessionRequest) -> str:
    return sha256(request.model_dump_json(exclude_defaults=True).encode()).hexdigest()
