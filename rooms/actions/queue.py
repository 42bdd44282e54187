"""Admits queued sessions, oldest first, within the limits on running sessions."""

from collections import Counter
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.db.prepared import Prepared
from rooms.actions.log import emit, locked
from rooms.actions.progress import apply_next_step
from rooms.models import Session
from rooms.record import read_record
from rooms.types import events
from rooms.types.states import Status

_QUEUED = Prepared(Session.objects.filter(status=Status.QUEUED).order_by("pk").values_list("pk", "started_by"))
_RUNNING = Prepared(
    Session.objects.filter(status=Status.RUNNING, awaits="").values_list("started_by").annotate(Count("pk"))
)


def lock_queue() -> None:
    """Locks the queue until the commit.

    Whoever adds to the queue or takes from it calls this before locking any session's row, so that none deadlock.
    """
    lock_until_commit("queue")


def admit_queued() -> dict[UUID, Session]:
    """Starts as many queued sessions as the limits allow, and returns them by id."""
    admitted: dict[UUID, Session] = {}
    if not _QUEUED.rows():  # spares an idle sweep the lock
        return admitted
    with transaction.atomic(savepoint=False):
        lock_queue()
        running = Counter(dict(_RUNNING.rows()))
        for session_id, member in _QUEUED.rows():
            if running.total() >= settings.MAX_RUNNING:
                break
            if running[member] < settings.MAX_RUNNING_PER_MEMBER:
                with locked(session_id) as session:
                    if session.status == Status.QUEUED:  # pausing and stopping do not wait for the queue
                        running[member] += 1
                        admitted[session_id] = session
                        admit(session)
    return admitted


def admit(session: Session) -> None:
    """Starts or resumes a locked session, without checking the limits."""
    session.status = Status.RUNNING
    emit(session, events.SessionResumed() if session.started_at else events.SessionStarted())
    session.started_at = session.started_at or timezone.now()
    apply_next_step(session, read_record(session))
