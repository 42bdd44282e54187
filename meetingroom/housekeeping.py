"""Periodic maintenance. Celery beat schedules the daily part in a cluster, and the server's own loop otherwise."""

import asyncio

from django.contrib.sessions.backends.db import SessionStore

from meetingroom.lib.db import outages
from meetingroom.lib.db.threads import in_database_retrying
from rooms.actions.files import discard_stale_attachments

EVERY_SECONDS = 24 * 60 * 60
DISK_SECONDS = 2


def tidy_up() -> None:
    """Deletes expired logins and stale attachments."""
    SessionStore.clear_expired()
    discard_stale_attachments()


async def tidy_up_daily() -> None:
    while True:
        await in_database_retrying(tidy_up)
        await asyncio.sleep(EVERY_SECONDS)


async def watch_the_disk() -> None:
    """Polls a disk that is known to be full, since only this and `/healthz` can tell that it has room again."""
    while True:
        await asyncio.sleep(DISK_SECONDS)
        if outages.disk.cause:
            await in_database_retrying(outages.disk.look)
