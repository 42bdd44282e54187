"""Which sessions may run. Those past a limit wait, oldest first."""

from collections import Counter

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from meetingroom.lib.locks import lock_until_commit
from rooms.actions.log import emit, locked
from rooms.models import Session, Status


def lock_queue() -> None:
    """Whoever adds to the queue or takes from it locks it first, before any session's row, so that none deadlock."""
    lock_until_commit("queue")


def admit_queued() -> None:
    queued = Session.objects.filter(status=Status.QUEUED)
    if not queued.exists():  # spares an idle sweep the lock
        return
    with transaction.atomic():
        lock_queue()
        running = Counter(Session.objects.filter(status=Status.RUNNING).values_list("started_by", flat=True))
        for session_id, member in queued.order_by("pk").values_list("pk", "started_by"):
            if running.total() >= settings.MAX_RUNNING:
                break
            if running[member] < settings.MAX_RUNNING_PER_MEMBER:
                with locked(session_id) as session:
                    if session.status == Status.QUEUED:  # pausing and stopping do not wait for the queue
                        running[member] += 1
                        admit(session)


def admit(session: Session) -> None:
    session.status = Status.RUNNING
    emit(session, "session.resumed" if session.started_at else "session.started")
    session.started_at = session.started_at or timezone.now()
