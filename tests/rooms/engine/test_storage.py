"""The stored prompts grow with the text that was written, though each prompt repeats most of it.

With `--long -s`, the ratios are printed.
"""

import random
import string
import zlib

import pytest
from django.apps import apps
from django.db import connection

from rooms.actions.sent import requests_for
from rooms.models import Message, Session
from tests.scripted import use

pytestmark = pytest.mark.usefixtures("engine")
ROLES = ["moderator", *["skeptic", "analyst"] * 3, "idea_generator"]
SEATS = [{"role": role, "name": f"Seat {number}"} for number, role in enumerate(ROLES)]
NO_CAP = {"tokens": 10**10}
WIDE, NARROW = 1_000_000, 16_000  # tokens
READ_BY_BOTH = ("system", "user", "assistant", "tool result")  # as the provider notes them down


class Writer:
    """Its words are random letters, so its text compresses worse than prose, and never repeats itself."""

    def __init__(self):
        self.random = random.Random(1)

    def line(self, words):
        lengths = self.random.choices(range(2, 10), k=words)
        return " ".join("".join(self.random.choices(string.ascii_lowercase, k=length)) for length in lengths) + "."

    def reply(self, paragraphs):
        bullets = "\n".join(f"- {self.line(10)}" for _ in range(4))
        return "\n\n".join([*(self.line(self.random.randint(20, 95)) for _ in range(paragraphs)), bullets])

    def files(self):
        """One that is shown whole, and one that is read with a tool or cut to fit."""
        sizes = {"notes.txt": 150, "run.log": 900}
        return [{"name": name, "text": "\n".join(self.line(8) for _ in range(size))} for name, size in sizes.items()]

    def script(self, paragraphs):
        def answer(call):
            if call.tools and not call.results and self.random.random() < 0.5:
                start = self.random.randint(1, 800)
                return use("read_file", path="run.log", start=start, end=start + self.random.randint(10, 100))
            return self.reply(paragraphs)

        return answer


def stored_bytes():
    """What the prompts take in the database, with their rows' overhead and their indexes. It may delete them."""
    tables = [model._meta.db_table for model in apps.get_models() if model.__name__ in ("Sent", "Piece")]
    with connection.cursor() as cursor:

        def ask(sql):
            cursor.execute(sql)
            return cursor.fetchone()[0]

        if connection.vendor == "postgresql":
            return sum(ask(f"SELECT pg_total_relation_size('{table}')") for table in tables)
        free = ask("PRAGMA freelist_count")
        for table in tables:
            cursor.execute(f"DELETE FROM {table}")
        return (ask("PRAGMA freelist_count") - free) * ask("PRAGMA page_size")


def check(provider, files, *, refitted):
    messages = list(Message.objects.order_by("pk"))
    # Past a hundred exchanges, the oldest are left out of any window.
    notes = (note for each in messages if each.session.position <= 101 for note in each.notes)
    assert refitted == any("To fit" in note or "did not fit" in note for note in notes)

    received = {(*(text for _, text in call.chat), *call.numbered) for call in provider.calls}
    for message in messages[:: -(len(messages) // 25)]:
        requests = [
            tuple(text for label, text in each.parts if label in READ_BY_BOTH) for each in requests_for(message)
        ]
        assert [each in received for each in requests] == [True] * (1 + message.attempt.tool_calls), message

    topics = Session.objects.values_list("topic", flat=True)
    text = "".join([*topics, *(each.content for each in messages), *(file["text"] for file in files)]).encode()
    stored = stored_bytes()
    print(f"\n{len(text):,} bytes of text, {stored:,} stored: {stored / len(text):.1f} times")
    assert len(zlib.compress(text)) > 0.55 * len(text)  # English comes to about 0.4
    assert 0.5 * len(text) < stored < 5 * len(text)


@pytest.mark.long
@pytest.mark.parametrize(("window", "has_files"), [(WIDE, False), (NARROW, True)])
def test_150_exchanges_of_ask_store_less_than_five_times_their_text(api, lab, provider, window, has_files):
    writer, lab.context = Writer(), window
    lab.save()
    provider.script, files = writer.script(paragraphs=5), writer.files() if has_files else []
    room = api.run("single", writer.line(15), files=files)["room"]
    for _ in range(149):
        api.run("single", writer.line(15), room=room)

    check(provider, files, refitted=window == NARROW)


@pytest.mark.parametrize(
    ("rounds", "window", "has_files"),
    [
        pytest.param(50, WIDE, False, marks=pytest.mark.long),
        pytest.param(12, WIDE, True, marks=pytest.mark.long),
        pytest.param(12, NARROW, True, marks=pytest.mark.long),
        pytest.param(6, NARROW, False, marks=pytest.mark.embedded),  # too little text for PostgreSQL's fixed pages
    ],
)
def test_eight_seats_store_less_than_five_times_their_text(api, lab, provider, rounds, window, has_files):
    writer, lab.context = Writer(), window
    lab.save()
    provider.script, files = writer.script(paragraphs=4), writer.files() if has_files else []
    session = api.start("roundtable", writer.line(15), seats=SEATS, rounds=rounds, files=files, budget=NO_CAP)

    assert api.until(session, "finished", seconds=600)["end_reason"] == "completed"
    check(provider, files, refitted=window == NARROW)
