"""The two things that every write to a session does: lock its row, and append to its events."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from meetingroom.lib.errors import NotFound
from rooms.live.hub import hub
from rooms.models import Session, Status
from rooms.signals import work_due

_NEVER_REWRITTEN = {"id", "brief", "scenario_source"}
_REWRITTEN = [field.name for field in Session._meta.concrete_fields if field.name not in _NEVER_REWRITTEN]


@contextmanager
def locked(session_id: UUID) -> Iterator[Session]:
    """A transaction with the session to itself. Changes to the row are saved at its end."""
    with transaction.atomic():
        session = Session.objects.select_for_update().defer("scenario_source").filter(pk=session_id).first()
        if session is None:
            raise NotFound
        status = session.status
        yield session
        session.wake_at = timezone.now() if session.status == Status.RUNNING else None
        session.save(update_fields=_REWRITTEN)
        if session.status != status:
            transaction.on_commit(lambda: work_due.send(Session))


def emit(session: Session, type_: str, **data: object) -> None:
    """Call it on a locked session: that is what keeps the numbers free of gaps."""
    session.last_seq += 1
    frame = session.events.create(seq=session.last_seq, type=type_, data=data).as_frame()
    session_id = session.pk
    transaction.on_commit(lambda: hub.hint(session_id, frame))
