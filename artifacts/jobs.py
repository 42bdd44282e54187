"""Leases on background jobs. A held job's `due_at` keeps moving ahead, so one whose holder died comes due again."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.dispatch import Signal

from artifacts.models import Job
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.tasks import until_one_ends

JobT = TypeVar("JobT", bound=Job)
LEASE_TIME = timedelta(seconds=10)

# Sent after a commit that made a job due. Only a hint: the sweep finds it anyway.
job_due = Signal()


def wake_runner() -> None:
    """Wakes the job runner after the commit."""
    transaction.on_commit(partial(job_due.send, Job))


def claim(due: QuerySet[JobT]) -> JobT | None:
    """Takes a job's lease, or returns None. `due` selects the one row, on the condition that it may be taken."""
    token = uuid4()
    taken = due.update(token=token, due_at=Now() + LEASE_TIME)
    return due.model._default_manager.filter(token=token, due_at__isnull=False).first() if taken else None


def held(job: JobT) -> QuerySet[JobT]:
    """Selects the job's row, or nothing if another runner has taken it over."""
    return type(job)._default_manager.filter(pk=job.pk, token=job.token)


async def holding(job: Job, work: Coroutine[Any, Any, None]) -> None:
    """Runs `work` while renewing the job's lease, and cancels it if the job is lost or deleted.

    `work` ends by clearing the token.
    """

    async def renew() -> None:
        await asyncio.sleep(LEASE_TIME.total_seconds() / 3)
        while await in_database_retrying(held(job).update, due_at=Now() + LEASE_TIME):  # noqa: ASYNC110
            await asyncio.sleep(LEASE_TIME.total_seconds() / 3)

    try:
        await until_one_ends(work, renew())
    except asyncio.CancelledError:
        with suppress(*DATABASE_DOWN):
            await in_database(held(job).update, token=None, due_at=Now())
        raise
