"""The job that clears the text of deleted rooms and wiki pages from the database's files, where it lingers."""

import asyncio
from collections.abc import Callable
from datetime import timedelta
from time import monotonic
from typing import TypeVar

from django.db import connection, models, transaction
from django.db.models.functions import Now

from artifacts import jobs
from artifacts.archive import fresh_index, vacuum
from artifacts.models import Erasure
from meetingroom.lib.db.compacting import compact, empty_the_wal
from meetingroom.lib.db.threads import in_database_retrying, in_slow_thread
from meetingroom.lib.disk import MB, disk_full_reason

T = TypeVar("T")
# An erasure rests this many times as long as it took. Rooms deleted meanwhile share the next, which bounds the load.
REST = 10
PAUSE_SECONDS = 0.1  # the longest that SQLite lets a waiting writer sleep
COMPACTED_UP_TO = 64 * MB  # about a second's work


class _TakenOver(Exception):
    pass


def queue_erasure(**_: object) -> None:
    """Queues an erasure, in the transaction that deletes the text, so that no crash can lose it."""
    Erasure.objects.get_or_create(pk=1, defaults={"due_at": Now()})
    Erasure.objects.update(rooms=models.F("rooms") + 1)
    jobs.wake_runner()


async def erase(job: Erasure) -> None:
    began = monotonic()
    try:
        await (_on_sqlite(job) if connection.vendor == "sqlite" else vacuum.clear_postgresql())
    except _TakenOver:
        return
    rested = Now() + timedelta(seconds=REST * (monotonic() - began))
    await in_database_retrying(jobs.held(job).update, rooms=models.F("rooms") - job.rooms, due_at=rested, token=None)


async def _on_sqlite(job: Erasure) -> None:
    await in_database_retrying(_while_held, job, fresh_index.begin)
    while not await in_database_retrying(_while_held, job, fresh_index.advance):  # noqa: ASYNC110
        await asyncio.sleep(PAUSE_SECONDS)
    await in_slow_thread(_compact_if_quick)
    while not await in_slow_thread(empty_the_wal):  # noqa: ASYNC110
        await asyncio.sleep(1)


@transaction.atomic
def _while_held(job: Erasure, step: Callable[[], T]) -> T:
    if not jobs.held(job).exists():  # two that filled the same index would spoil it
        raise _TakenOver
    return step()


def _compact_if_quick() -> None:
    """Compacts the SQLite file, if it is small and the disk has room.

    `secure_delete` overwrites a row where it is, but not where it was before SQLite moved it between pages.
    """
    with connection.cursor() as cursor:
        pages, free, each = (
            cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
    # It needs disk space for the file's copy, and for that again in the WAL.
    if (size := (pages - free) * each) <= COMPACTED_UP_TO and not disk_full_reason(3 * size):
        compact()
