"""Ties a session to the chat client that waits for it: a retry joins it, and it stops when nobody waits any more."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, NotFound
from rooms.actions import progress, steering
from rooms.actions.log import locked
from rooms.actions.notices import mark_watched
from rooms.actions.queue import lock_queue
from rooms.actions.start import stage_inline_files, start_session
from rooms.models import MODEL, Caller, Notice, Session
from rooms.planning.plan import plan_session
from rooms.protocol.steps import EndReason
from rooms.types.requests import SessionRequest
from rooms.types.states import Status

GONE = "The chat client went away."
GRACE = timedelta(seconds=5)  # in which a client tries again
HEARTBEAT_SECONDS = 5
LAPSE = timedelta(seconds=60)  # without a heartbeat: the node that held the connection has died
REPLAYED_FOR, FAILURE_REPLAYED_FOR = timedelta(minutes=2), timedelta(seconds=10)


@dataclass(frozen=True)
class Asking:
    """What tells a retry from the same question asked anew."""

    digest: str
    is_a_retry: bool | None  # None if the client does not say
    has_a_key: bool = False  # an Idempotency-Key, which is in the digest


def wait_for(request: SessionRequest, asking: Asking, user: User, waiter: UUID) -> Session:
    """Joins the session of an earlier try, or else starts one. It is safe to repeat with the same `waiter`."""
    if session := _join(asking, user, waiter):
        return session
    plan = plan_session(request, user=user)
    if other := next((seat for seat in plan.seats if seat.kind != MODEL), None):
        raise Invalid(f"Its seat {other.name} is not a model's, so a chat client could wait for ever.", "model")
    plan.session.as_a_model = True
    stage_inline_files(request, plan, user)
    with transaction.atomic():
        lock_queue()
        if session := _join(asking, user, waiter):  # it arrived while this one was being checked
            return session
        session = start_session(request.model_copy(update={"files": []}), user=user, as_chat=True, plan=plan)
        Caller.objects.create(session=session, digest=asking.digest, waiters=[str(waiter)])
        return session


def note_waiting(session_id: UUID) -> None:
    Caller.objects.filter(session=session_id).update(seen_at=timezone.now())


@transaction.atomic
def leave(session_id: UUID, waiter: UUID, *, answered: bool) -> None:
    """Pauses the session if that was its last waiter, so that no further call begins while a retry may still come."""
    lock_queue()
    with suppress(NotFound), locked(session_id) as session:
        caller = Caller.objects.get(session=session_id)
        caller.waiters = [each for each in caller.waiters if each != str(waiter)]
        caller.seen_at, caller.answered = timezone.now(), caller.answered or answered
        caller.save()
        if answered:
            mark_watched(Notice.objects.filter(session=session_id))
        elif not caller.waiters and session.status in (Status.RUNNING, Status.QUEUED):
            progress.pause(session, GONE, session.started_by)


def stop_forsaken_sessions() -> None:
    now = timezone.now()
    forsaken = Caller.objects.filter(
        Q(waiters=[], seen_at__lt=now - GRACE) | Q(seen_at__lt=now - LAPSE),
        session__status__in=(Status.QUEUED, Status.RUNNING, Status.PAUSED),
    )
    for session_id in forsaken.values_list("session", flat=True):
        with suppress(NotFound), locked(session_id) as session:
            if forsaken.filter(session=session_id).exists():
                progress.end_early(session, EndReason.STOPPED, GONE, session.started_by)


@transaction.atomic
def _join(asking: Asking, user: User, waiter: UUID) -> Session | None:
    lock_queue()
    callers = Caller.objects.filter(digest=asking.digest, session__started_by=user)
    if not asking.has_a_key:
        callers = callers.filter(seen_at__gt=timezone.now() - REPLAYED_FOR)
    for session_id in callers.order_by("answered", "-seen_at").values_list("session", flat=True)[:100]:
        with suppress(NotFound), locked(session_id) as session:
            caller = Caller.objects.get(session=session_id)
            if not (str(waiter) in caller.waiters or _is_for(asking, caller, session)):
                continue
            caller.waiters, caller.seen_at = [*{*caller.waiters, str(waiter)}], timezone.now()
            caller.save()
        if session.status == Status.PAUSED and session.reason == GONE:
            steering.resume(session_id)
        return session
    return None


def _is_for(asking: Asking, caller: Caller, session: Session) -> bool:
    """Whether a request with the same words is to get this session. One to regenerate a reply is not."""
    if asking.is_a_retry or asking.has_a_key:
        return True
    if caller.waiters and not caller.answered:
        return asking.is_a_retry is None
    if session.end_reason in (EndReason.STOPPED, EndReason.FAILED):
        is_costly = session.end_reason == EndReason.FAILED and session.tokens > 0
        return is_costly and asking.is_a_retry is None and caller.seen_at > timezone.now() - FAILURE_REPLAYED_FOR
    return not caller.answered
