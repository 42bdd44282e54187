"""Measures what a search costs as the archive grows tenfold."""

import time
from statistics import median

from tests.benchmarks.rig import Row, product

FILL = """
import random
from itertools import accumulate
from django.db import connection, transaction
from artifacts.archive.index import message_entry
from artifacts.models import Entry
from rooms.models import Message, Room, Session, new_id

model, chance = Session.objects.first(), random.Random({first})
words = [f"w{{number}}" for number in range(20_000)]
weights = list(accumulate(1 / rank for rank in range(1, 20_001)))
for index in range({first}, {last}):
    with transaction.atomic():
        model.pk, model.room = new_id(), Room.objects.create(owner=model.started_by, title="Filler")
        model.save(force_insert=True)
        texts = [" ".join(chance.choices(words, cum_weights=weights, k=150)) for _ in range(20)]
        texts[0] += " zebra" * (index in (3, 200, 400))
        fields = dict(session=model, kind="boss", phase="boss", round=1, marks={{}}, seen=0, small_model=False)
        Message.objects.bulk_create(Message(number=n, content=text, **fields) for n, text in enumerate(texts, 1))
        Entry.objects.bulk_create(message_entry(model, n, text) for n, text in enumerate(texts, 1))
if connection.vendor == "postgresql":
    connection.cursor().execute("ANALYZE")  # as autovacuum would within a minute
"""
TERMS = {"common": ("w0", 20), "rare": ("zebra", 3)}


def search(url):
    for database, cluster in (("SQLite", False), ("PostgreSQL", True)):
        with product(url, cluster) as ours:
            small, large = (_fill_and_time(ours, *sessions) for sessions in ((0, 500), (500, 5000)))
        for name in TERMS:
            what = f"Search on {database}, 100,000 messages against 10,000: a {name} word"
            figure = f"{large[name] * 1000:.0f} ms against {small[name] * 1000:.0f} ms"
            yield Row(what, figure, "at most 3 times", large[name] <= 3 * small[name])


def _fill_and_time(ours, first, last):
    ours.installation.run("manage", "shell", "-v", "0", "-c", FILL.format(first=first, last=last), seconds=900)

    def seconds(term, expected):
        began = time.perf_counter()
        assert len(ours.api.ok("GET", f"/search?q={term}")["items"]) == expected
        return time.perf_counter() - began

    return {name: median(seconds(*term) for _ in range(15)) for name, term in TERMS.items()}
