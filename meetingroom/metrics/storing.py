"""Stores what only this process knows: its calls, and its watchers."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.db.writes import update
from meetingroom.lib.pubsub import THIS_PROCESS
from personas.providers import tally
from rooms.live.watching import open_streams
from rooms.models import Crowd, Total

EVERY_SECONDS = 5
LAPSE = timedelta(seconds=4 * EVERY_SECONDS)  # after which a process that says nothing has no watchers


async def store_counts_regularly() -> None:
    """Runs until it is cancelled. A row for each call would have every session wait for the same few locks."""
    try:
        while True:
            await asyncio.sleep(EVERY_SECONDS)
            await _store()
    finally:
        await _store()


async def _store() -> None:
    with suppress(*DATABASE_DOWN):
        await in_database(store_counts)


def store_counts() -> None:
    if counts := tally.take():
        try:
            _add(counts)
        except DATABASE_DOWN:
            tally.add(counts)
            raise
    if watchers := open_streams():
        Crowd.objects.update_or_create(pk=THIS_PROCESS, defaults={"watchers": watchers, "seen_at": timezone.now()})
    elif (over := Crowd.objects.filter(Q(pk=THIS_PROCESS) | Q(seen_at__lt=timezone.now() - LAPSE))).exists():
        over.delete()


@transaction.atomic
def _add(counts: dict[tally.Key, float]) -> None:
    for key, value in sorted(counts.items()):  # in one order, so that two processes cannot deadlock
        while not update(Total, key._asdict(), {"value": value}, add=True):
            Total.objects.bulk_create([Total(**key._asdict())], ignore_conflicts=True)
