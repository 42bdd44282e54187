"""Daily chores. Celery beat has them done in a cluster, and the server's own loop otherwise."""

import asyncio

from django.contrib.sessions.backends.db import SessionStore

from meetingroom.lib.database import patiently
from rooms.actions.files import discard_stale_attachments

EVERY_SECONDS = 24 * 60 * 60


def tidy_up() -> None:
    SessionStore.clear_expired()
    discard_stale_attachments()


async def tidy_up_daily() -> None:
    while True:
        await patiently(tidy_up)
        await asyncio.sleep(EVERY_SECONDS)
