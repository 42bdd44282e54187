"""Runs the jobs beside the engine: extractions, deliveries, pull requests, mail, erasure and the watchdog."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from artifacts import jobs
from artifacts.archive.erasure import erase
from artifacts.delivery.mail import send_mail
from artifacts.delivery.send import deliver
from artifacts.extraction.run import extract
from artifacts.models import Delivery, Erasure, Extraction, Mail, PullRequest
from artifacts.reminders import send_reminders
from meetingroom.lib.db.outages import DATABASE_DOWN, database, disk
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.tasks import cancel_all
from rooms.actions.watchdog import WATCHDOG, report_stalls

SWEEP_SECONDS = 2
REST_SECONDS = 0.1  # between sweeps, so that a burst of hints costs one
EXTRACTIONS_AT_ONCE = 8
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Due:
    lane: str  # a lane does one job at a time: each sink has its own, so that one that hangs holds up no other
    row: QuerySet[Any]
    work: Callable[[Any], Coroutine[Any, Any, None]]


class JobRunner:
    def __init__(self, only: UUID | None = None) -> None:
        """With `only`, it serves that session alone, for the command that runs it."""
        self._only = only
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Sweeps for due jobs and runs them until it is cancelled, and then hands its jobs back."""
        loop = asyncio.get_running_loop()

        def wake(**_: object) -> None:
            loop.call_soon_threadsafe(self.wake)

        jobs.job_due.connect(wake)
        try:
            while True:
                self._woken.clear()
                with suppress(*DATABASE_DOWN):
                    for due in await in_database(self._sweep, set(self._lanes)):
                        self._lanes[due.lane] = asyncio.create_task(self._work(due))
                await asyncio.sleep(REST_SECONDS)
                with suppress(TimeoutError):
                    async with asyncio.timeout(SWEEP_SECONDS):
                        await self._woken.wait()
        finally:
            jobs.job_due.disconnect(wake)
            await cancel_all(list(self._lanes.values()))

    def _sweep(self, busy: set[str]) -> list[_Due]:
        report_stalls(WATCHDOG.current().quiet_seconds)
        is_due = Q(due_at__lte=Now())
        extractions, deliveries = Extraction.objects.filter(is_due), Delivery.objects.filter(is_due)
        if self._only:  # it need not wait out its own head start
            extractions = Extraction.objects.filter(is_due | Q(token=None, due_at__isnull=False), session=self._only)
            deliveries = deliveries.filter(session=self._only)
        free = [lane for lane in map(str, range(EXTRACTIONS_AT_ONCE)) if lane not in busy]
        oldest = extractions.order_by("due_at").values_list("pk", flat=True)[: len(free)]
        found = [_Due(lane, extractions.filter(pk=id_), extract) for lane, id_ in zip(free, oldest, strict=False)]
        for sink in deliveries.exclude(sink__in=busy).order_by().values_list("sink", flat=True).distinct():
            if first := deliveries.filter(sink=sink).values_list("pk", flat=True).first():
                found.append(_Due(sink, deliveries.filter(pk=first), deliver))
        if not (self._only or disk.cause):
            send_reminders()
        if settings.SENDS_MAIL and not (self._only or "mail" in busy):
            mails = Mail.objects.filter(is_due)
            found += [_Due("mail", mails.filter(pk=id_), send_mail) for id_ in mails.values_list("pk", flat=True)[:1]]
        if not self._only:
            found += [each for each in _looks_at_forges(is_due) if each.lane not in busy]
        # An erasure needs room, and may take longer than a command should.
        if not (self._only or disk.cause or "erasure" in busy):
            erasure = Erasure.objects.filter(is_due, rooms__gt=0)
            found += [_Due("erasure", erasure, erase)] * erasure.exists()
        return found

    async def _work(self, due: _Due) -> None:
        try:
            if job := await in_database_retrying(jobs.claim, due.row):
                await jobs.holding(job, due.work(job))
        except DATABASE_DOWN as error:
            database.noticed(error)
        except Exception:
            logger.exception("A job failed. It is tried again when its lease has run out.")
        finally:
            del self._lanes[due.lane]
            self.wake()


def _looks_at_forges(is_due: Q) -> list[_Due]:
    from artifacts.forges.watching import look_at  # slow to import, and a command looks at none

    pulls = PullRequest.objects.filter(is_due)
    oldest = dict(pulls.order_by("-due_at").values_list("repository__forge", "pk"))
    return [_Due(f"forge {forge}", pulls.filter(pk=id_), look_at) for forge, id_ in oldest.items()]
