"""The two things that every write to a session does: lock its row, and append to its events."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import UUIDField
from django.utils import timezone

from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.db.writes import insert, update
from meetingroom.lib.errors import NotFound
from rooms.live.hub import hub
from rooms.models import Event, Session
from rooms.signals import event_stored, work_due
from rooms.types import events

_LOCKED = Session.objects.filter(pk=Argument("id", UUIDField)).select_for_update(no_key=True)
_LOCK, _LOCK_AND_READ = Prepared(_LOCKED.values_list("revision")), Prepared(_LOCKED.defer("scenario_source"))
_COLUMNS = [field.attname for field in Session._meta.concrete_fields]
# No message text is logged, since whoever reads the logs may not be allowed into the room.
_LOGGED_FIELDS = ("seq", "seat", "model", "attempt", "error", "end_reason")
_ROUTINE_EVENTS = events.names_of(
    events.TurnStarted, events.ToolCalled, events.TurnHeld, events.MessagePosted, events.ArtifactCreated
)
_PROGRESS_EVENTS = events.names_of(
    events.SessionStarted, events.SessionResumed, events.ToolCalled, events.TurnHeld, events.MessagePosted
)
logger = logging.getLogger(__name__)


@contextmanager
def locked(session_id: UUID, known: Session | None = None) -> Iterator[Session]:
    """Opens a transaction and locks the session's row. The fields that were assigned to are saved at its end.

    `known` spares reading the row, if nobody has written since.
    """
    with transaction.atomic():
        if known and _LOCK.column(id=session_id) == [known.revision]:
            session = copy(known)
        elif found := _LOCK_AND_READ.instances(id=session_id):
            (session,) = found
        else:
            raise NotFound
        before = dict(vars(session))
        yield session
        session.revision += 1
        session.seconds_run = session.seconds_used()
        session.wake_at = timezone.now() if session.needs_a_driver else None
        after = vars(session)
        changes = {name: after[name] for name in _COLUMNS if after.get(name) != before.get(name)}
        update(Session, {"id": session_id}, changes)
        if (session.status, session.awaits) != (before["status"], before["awaits"]):
            transaction.on_commit(partial(work_due.send, Session, session=session))


def emit(session: Session, event: events.StoredEvent) -> None:
    """Appends an event to the session, and announces it after the commit.

    Call it on a locked session: that keeps the event numbers free of gaps.
    """
    session.last_seq += 1
    row = insert(Event(session_id=session.pk, seq=session.last_seq, type=event.type, data=event.payload()))
    if event.type in _PROGRESS_EVENTS:
        session.heard_at, session.stalled = row.created_at, False
    event_stored.send(Session, session=session, event=event)
    transaction.on_commit(partial(_announce, session.pk, row.as_frame()))


def _announce(session_id: UUID, event: dict[str, Any]) -> None:
    hub.hint(session_id, event)
    level = logging.DEBUG if event["type"] in _ROUTINE_EVENTS else logging.INFO
    details = {name: event[name] for name in _LOGGED_FIELDS if name in event}
    if event["type"] == events.name_of(events.SessionPaused):
        details["reason"] = event["reason"].partition("\n")[0]  # an agent's output follows, and may quote the room
    logger.log(level, event["type"], extra={"session": session_id, **details})
