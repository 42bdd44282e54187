"""Reports a running session that has gone quiet, once for each silence. It never ends one."""

from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from statistics import median

from django.utils import timezone
from pydantic import Field

from meetingroom.lib.config_file import Section
from meetingroom.lib.errors import NotFound
from meetingroom.lib.validation import Input, validate
from rooms.actions.log import emit, locked
from rooms.actions.notices import notify
from rooms.models import Notice, Session
from rooms.record import read_record
from rooms.types import events
from rooms.types.states import Status

USUAL_GAPS = 3  # a room of slow seats is not stalled by being slow


class Watchdog(Input):
    quiet_seconds: float = Field(600, gt=0, lt=10**8)


WATCHDOG = Section("watchdog", lambda table: validate(Watchdog, {} if table is None else table))


def report_stalls(quiet_seconds: float) -> None:
    since = timezone.now() - timedelta(seconds=quiet_seconds)
    quiet = Session.objects.filter(status=Status.RUNNING, stalled=False, heard_at__lt=since)
    for seen in quiet.only("heard_at", "started_at"):
        assert seen.heard_at
        silence = (timezone.now() - seen.heard_at).total_seconds()
        if silence > USUAL_GAPS * _median_gap(seen):
            with suppress(NotFound), locked(seen.pk) as session:
                if (session.status, session.stalled, session.heard_at) == (Status.RUNNING, False, seen.heard_at):
                    _report(session, silence)


def _median_gap(session: Session) -> float:
    written = list(session.messages.order_by("created_at").values_list("created_at", flat=True))
    times = sorted([session.started_at, *written]) if session.started_at else written
    return median([(later - earlier).total_seconds() for earlier, later in pairwise(times)] or [0])


def _report(session: Session, silence: float) -> None:
    session.stalled = True
    awaited = [
        events.AwaitedSeat(seat=each.seat.id, name=each.seat.name, kind=each.seat.kind)
        for each in read_record(session).due
    ]
    emit(session, events.SessionStalled(seconds=round(silence), waiting_for=awaited))
    notify(session, Notice.Kind.STALLED, [session.started_by_id])
