"""The lease that makes one driver the only one to post for a session's models. It runs by the database's clock."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import DateTimeField, F, Q, UUIDField
from django.db.models.functions import Now
from django.utils import timezone

from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import NotFound
from rooms.actions.attempts import abandon_attempts
from rooms.actions.log import locked
from rooms.actions.pieces import Tree
from rooms.models import Session
from rooms.record import Record, read_record, share_record

LEASE_TIME = timedelta(seconds=10)
_FREE = Q(lease_until=None) | Q(lease_until__lte=Now())
_ID, _TOKEN = Argument("id", UUIDField), Argument("token", UUIDField)
_HELD = Prepared(Session.objects.filter(pk=_ID, lease_token=_TOKEN).defer("scenario_source"))
_DUE = Prepared(
    Session.objects.filter(_FREE, wake_at__lte=Argument("now", DateTimeField)).order_by("wake_at").values_list("pk")
)
# A row that a frozen process has locked is left for a later sweep, since waiting would hold up other sessions.
_LOCK_IF_FREE = Prepared(
    Session.objects.filter(_FREE, pk=_ID, wake_at__isnull=False)
    .select_for_update(no_key=True, skip_locked=True)
    .values_list("lease_token")
)


class LeaseLost(Exception):
    """Another driver has the session now, or it was deleted."""


@dataclass(frozen=True)
class Snapshot:
    session: Session
    record: Record


@dataclass
class Lease:
    session_id: UUID
    token: UUID
    # Spares each turn reading the whole transcript again. Any other write raises the revision, and so outdates it.
    snapshot: Snapshot | None = None
    last_sent: dict[int, Tree] = field(default_factory=dict)  # by seat
    heard: bool = False  # a token has come since `record_heartbeat` was last told

    def record_of(self, session: Session) -> Record:
        """Returns the session's record, from the snapshot if that is current. Call it before changing anything."""
        kept = self.snapshot
        return kept.record if kept and kept.session.revision == session.revision else read_record(session)

    def keep(self, session: Session, record: Record) -> None:
        """Makes these the snapshot once the transaction commits. `record` must be as the transaction will leave it."""

        def committed() -> None:
            self.snapshot = Snapshot(session, record)
            share_record(session, record)

        transaction.on_commit(committed)


def due_sessions() -> list[UUID]:
    return _DUE.column(now=timezone.now())


@transaction.atomic
def claim(session_id: UUID) -> Lease | None:
    """Takes the session's lease if it is free, and abandons the attempts that a dead driver left open."""
    holders = _LOCK_IF_FREE.column(id=session_id)
    if not holders:
        return None
    lease = grant(session_id)
    if holders != [None]:
        with locked(session_id) as session:
            abandon_attempts(session, "The process that ran this turn went away.")
    return lease


def grant(session_id: UUID) -> Lease:
    """Gives out a new lease on the session, without checking whether one is held."""
    lease = Lease(session_id, uuid4())
    row = Session.objects.filter(pk=session_id)
    row.update(lease_token=lease.token, lease_until=Now() + LEASE_TIME, revision=F("revision") + 1)
    return lease


def read_snapshot(lease: Lease) -> Snapshot:
    """Reads the session and its record as they are now. Raises `LeaseLost` if the lease is no longer held."""
    held = _HELD.instances(id=lease.session_id, token=lease.token)
    if not held:
        raise LeaseLost
    lease.snapshot = snapshot = Snapshot(held[0], lease.record_of(held[0]))
    return snapshot


@transaction.atomic
def renew(leases: Collection[Lease]) -> set[UUID]:
    """Extends the leases, and returns the tokens of those that are still held."""
    rows = Session.objects.filter(
        pk__in=[lease.session_id for lease in leases], lease_token__in=[lease.token for lease in leases]
    )
    # Waiting for one row would put every lease at risk. A locked row cannot be claimed, and is renewed next time.
    unlocked = rows.select_for_update(no_key=True, skip_locked=True).values("pk")
    Session.objects.filter(pk__in=unlocked).update(lease_until=Now() + LEASE_TIME)
    return {token for token in rows.values_list("lease_token", flat=True) if token}


@transaction.atomic
def record_heartbeat(leases: Collection[Lease]) -> None:
    """Tells the watchdog that these sessions' models are streaming, since tokens are not stored as events."""
    rows = Session.objects.filter(pk__in=[lease.session_id for lease in leases])
    unlocked = rows.select_for_update(no_key=True, skip_locked=True).values("pk")
    Session.objects.filter(pk__in=unlocked).update(heard_at=timezone.now(), stalled=False)


def release(lease: Lease) -> None:
    with suppress(LeaseLost), locked_with_lease(lease) as session:
        abandon_attempts(session, "The process that ran this turn was shut down.")
        session.lease_token = session.lease_until = None


@contextmanager
def locked_with_lease(lease: Lease) -> Iterator[Session]:
    try:
        with locked(lease.session_id, kept.session if (kept := lease.snapshot) else None) as session:
            if session.lease_token != lease.token:
                raise LeaseLost
            yield session
    except NotFound:
        raise LeaseLost from None
