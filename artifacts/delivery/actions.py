"""Queues deliveries, and records the outcome of each try."""

import random
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from artifacts import jobs
from artifacts.delivery.config import current_sinks
from artifacts.delivery.sink import LONGEST_REPLY, Sink
from artifacts.models import Delivery, Extraction
from meetingroom.lib.errors import Conflict
from rooms.actions.log import locked
from rooms.models import Session
from rooms.types import events
from rooms.types.states import Status, Visibility

BACKOFF_SECONDS = (2, 5, 10, 30, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 12 * 3600)  # about a day
LONGEST_WAIT = timedelta(days=7)  # that a sink may ask for
EXTRACTION_PATIENCE = timedelta(minutes=5)
REPLIES_KEPT = 12
_EVENTS: dict[type[events.Event], tuple[str, ...]] = {
    events.SessionStarted: ("started",),
    events.SessionPaused: ("paused",),
    events.SessionStalled: ("stalled",),
    events.SessionFinished: ("result", "complete"),
    events.OutcomeDecided: ("decided",),
}
_AFTER_THE_END = ("complete", "result", "decided")  # Deliver now sends the first that a sink takes


def may_leave(session: Session) -> bool:
    """Whether the session may be delivered: its room is not private, or its owner has opted in."""
    return session.delivers or session.room.visibility != Visibility.PRIVATE


def queue_deliveries(*, session: Session, event: events.StoredEvent, **_: object) -> None:
    if type(event) in _EVENTS and (sinks := current_sinks()) and may_leave(session):
        # The decision is noted now, since another may replace it before the first try.
        decided = {"decision": session.decision} if session.decision else {}
        _queue(session, sinks, _EVENTS[type(event)], decided if session.finished_at else event.payload())


def deliver_now(session_id: UUID) -> list[UUID]:
    """Opts a finished session in, and queues it for each sink that takes those. Returns the deliveries' ids."""
    with locked(session_id) as session:
        if session.status != Status.FINISHED:
            raise Conflict("This session has not finished.")
        names = [name for name in _AFTER_THE_END if name != "decided" or session.decision]
        sinks = {key: sink for key, sink in current_sinks().items() if set(names) & set(sink.events)}
        if not sinks:
            raise Conflict("No sink takes finished sessions. An admin can add one.")
        session.delivers = True
        waiting = session.deliveries.filter(due_at__isnull=False, failures=0, event__in=names)
        # One whose body is fixed may tell of the outcome as it was before the decision.
        untried = list(waiting.filter(body="") if session.decision else waiting)
        for key in sinks.keys() - {each.sink for each in untried}:
            first = next(name for name in names if name in sinks[key].events)
            untried += _queue(session, {key: sinks[key]}, [first], {"requested": True})
        return [each.pk for each in untried]


def send_again(delivery: Delivery) -> None:
    """Queues a delivery again, with the same id and body."""
    if not may_leave(delivery.session):
        raise Conflict("Its room is private now. The owner can deliver it from its outcome.")
    if delivery.sink not in current_sinks():
        raise Conflict("Its sink is no longer set up.")
    Delivery.objects.filter(pk=delivery.pk, token=None).update(state=Delivery.State.PENDING, failures=0, due_at=Now())
    jobs.wake_runner()


def release_held(*, session: Session, event: events.StoredEvent, **_: object) -> None:
    """Lets the deliveries go that waited for an extraction, when that has ended."""
    if isinstance(event, events.ExtractionEnded) and session.deliveries.filter(
        state=Delivery.State.HELD, token=None
    ).update(state=Delivery.State.PENDING, due_at=Now()):
        jobs.wake_runner()


def keep_body(job: Delivery, body: str) -> None:
    """Stores what the first try sends, so that every later one sends the same."""
    jobs.held(job).update(body=body, state=Delivery.State.PENDING)


@transaction.atomic
def record_reply(job: Delivery, state: Delivery.State, text: str, *, retry_after: float = 0) -> None:
    """Records a try's outcome. For a failure `state` is pending, and a retry is scheduled while any are left."""
    due_at, failures = None, job.failures + (state == Delivery.State.PENDING)
    if state == Delivery.State.PENDING and retry_after > LONGEST_WAIT.total_seconds():
        state, text = Delivery.State.FAILED, f"It asks for a wait of over {LONGEST_WAIT.days} days. {text}"
    elif state == Delivery.State.PENDING and retry_after:  # which holds for all that this sink is owed
        until = Now() + timedelta(seconds=retry_after)
        Delivery.objects.filter(sink=job.sink, state=state, token=None, due_at__lt=until).update(due_at=until)
    if state == Delivery.State.PENDING and failures > len(BACKOFF_SECONDS):
        state = Delivery.State.FAILED
    elif state == Delivery.State.PENDING:
        due_at = Now() + timedelta(seconds=max(BACKOFF_SECONDS[job.failures] * random.uniform(1, 1.25), retry_after))
    reply = {"at": timezone.now().isoformat(), "ok": state == Delivery.State.DELIVERED, "text": text[:LONGEST_REPLY]}
    replies = [*job.replies, reply][-REPLIES_KEPT:]
    jobs.held(job).update(state=state, failures=failures, replies=replies, due_at=due_at, token=None)


def _queue(session: Session, sinks: dict[str, Sink], names: Collection[str], details: dict[str, Any]) -> list[Delivery]:
    owed = [
        Delivery(session_id=session.pk, event=event, details=details, sink=key, sink_name=str(sink), due_at=Now())
        for event in names
        for key, sink in sinks.items()
        if event in sink.events
    ]
    waiting = [each for each in owed if each.event == "complete"]
    if waiting and Extraction.objects.filter(session=session.pk, state=Extraction.State.PENDING).exists():
        for each in waiting:
            each.state, each.due_at = Delivery.State.HELD, Now() + EXTRACTION_PATIENCE
    jobs.wake_runner()
    return Delivery.objects.bulk_create(owed)
