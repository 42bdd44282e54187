"""The lease that makes one driver the only one to post for a session's models. It runs by the database's clock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from meetingroom.lib.errors import NotFound
from rooms.actions.log import locked
from rooms.actions.progress import abandon_attempts
from rooms.models import Session, Status

LEASE_TIME = timedelta(seconds=10)
_FREE = Q(lease_until=None) | Q(lease_until__lte=Now())


class LeaseLost(Exception):
    """Another driver has the session now, or it was deleted."""


@dataclass(frozen=True)
class Lease:
    session_id: UUID
    token: UUID


def due_sessions() -> list[UUID]:
    due = Session.objects.filter(_FREE, wake_at__lte=timezone.now())
    return list(due.order_by("wake_at").values_list("pk", flat=True))


@transaction.atomic
def claim(session_id: UUID) -> Lease | None:
    lease = Lease(session_id, uuid4())
    free = Session.objects.filter(_FREE, pk=session_id, status=Status.RUNNING)
    if not free.update(lease_token=lease.token, lease_until=Now() + LEASE_TIME):
        return None
    with locked(session_id) as session:
        abandon_attempts(session, "The process that ran this turn went away.")
    return lease


def renew(lease: Lease) -> None:
    if not Session.objects.filter(pk=lease.session_id, lease_token=lease.token).update(lease_until=Now() + LEASE_TIME):
        raise LeaseLost


def release(lease: Lease) -> None:
    with suppress(LeaseLost), under(lease) as session:
        abandon_attempts(session, "The process that ran this turn was shut down.")
        session.lease_token = session.lease_until = None


@contextmanager
def under(lease: Lease) -> Iterator[Session]:
    try:
        with locked(lease.session_id) as session:
            if session.lease_token != lease.token:
                raise LeaseLost
            yield session
    except NotFound:
        raise LeaseLost from None
