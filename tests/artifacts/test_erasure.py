"""A deleted room's words leave the database's files."""

import random
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.db import connection, transaction
from django.utils import timezone

from artifacts.archive import fresh_index
from artifacts.archive.matching import newest_matches
from artifacts.models import Entry, Erasure
from rooms.models import Session
from tests.artifacts.minutes import item
from tests.waiting import eventually

# FTS5 stores a term without the start that it shares with the one before, so the test looks for its end.
WORD, ITS_END = "zyxqwombatrix", b"qwombatrix"
on_sqlite = pytest.mark.embedded


def stored(database):
    """By another process's means: closing the file here would drop this one's locks on it."""
    paths = [str(path) for path in Path(database).parent.glob(f"{Path(database).name}*")]
    script = "import sys; [sys.stdout.buffer.write(open(path, 'rb').read()) for path in sys.argv[1:]]"
    return subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, check=True).stdout


def erased():
    return eventually(lambda: Erasure.objects.filter(rooms=0, token=None).exists())


def found(api, word):
    return {hit["session"] for hit in api.ok("GET", f"/search?q={word}")["items"]}


@pytest.fixture
def rooms(api, provider, job_runner, monkeypatch):
    """One that is kept, and one that has the word wherever a room keeps words."""
    monkeypatch.setattr("artifacts.archive.erasure.REST", 0)
    kept = api.run(topic="Keep the aardvark?", rounds=1)
    api.extracted(kept)
    provider.script = lambda call: f"About {WORD}."
    provider.minutes = lambda call: {"headline": WORD, "tasks": [item(WORD, 1)], "pages": [item(WORD, 1)]}
    doomed = api.run(topic=f"Is {WORD} secret?", rounds=1, files=[{"name": f"{WORD}.md", "text": f"{WORD} " * 2000}])
    api.extracted(doomed)
    provider.reset()
    return kept, doomed


@on_sqlite
@pytest.mark.parametrize("is_small", [True, False])
def test_the_words_leave_sqlites_files_once_no_reader_needs_them(api, rooms, monkeypatch, is_small):
    if not is_small:
        monkeypatch.setattr("artifacts.archive.erasure.COMPACTED_UP_TO", 0)
    (kept, doomed), database = rooms, connection.settings_dict["NAME"]
    assert ITS_END in stored(database)
    with closing(sqlite3.connect(database, isolation_level=None)) as backup:
        backup.execute("BEGIN").execute("SELECT * FROM rooms_room").fetchall()
        api.ok("DELETE", f"/rooms/{doomed['room']}")
        eventually(lambda: Erasure.objects.exclude(token=None).exists())
        later = api.run("single", "Is the aardvark written meanwhile?")
        assert Erasure.objects.get().rooms == 1
    erased()

    assert ITS_END not in stored(database)
    assert (found(api, "aardvark"), found(api, WORD)) == ({kept["id"], later["id"]}, set())


@on_sqlite
def test_no_scrap_stays_of_rooms_whose_rows_were_moved_between_pages(api, job_runner, monkeypatch):
    monkeypatch.setattr("artifacts.archive.erasure.REST", 0)
    sessions, chance = [api.run("single") for _ in range(6)], random.Random(1)
    for session in sessions:
        api.extracted(session)
    Entry.objects.bulk_create(
        Entry(session_id=sessions[number]["id"], kind="message", terms=f"scrap{number}x " * chance.randrange(3, 90))
        for number in chance.choices(range(6), k=3000)
    )
    for number, session in enumerate(sessions[:5]):
        api.ok("DELETE", f"/rooms/{session['room']}")
        erased()
        left = set(re.findall(rb"scrap(\d)x", stored(connection.settings_dict["NAME"])))

        assert sorted(map(int, left)) == list(range(number + 1, 6))


def test_rooms_deleted_during_the_rest_share_the_next_erasure(api, job_runner, monkeypatch):
    monkeypatch.setattr("artifacts.archive.erasure.REST", 1_000_000)
    first, *others = (api.run("single") for _ in range(3))
    api.ok("DELETE", f"/rooms/{first['room']}")
    erased()
    for session in others:
        api.ok("DELETE", f"/rooms/{session['room']}")
    api.extracted(api.run("single"))  # so the job runner has looked since
    assert list(Erasure.objects.values_list("rooms", "token")) == [(2, None)]
    Erasure.objects.update(due_at=timezone.now())

    erased()


@on_sqlite
def test_the_fresh_index_misses_nothing_that_changes_while_it_is_built_or_after_a_crash(api, monkeypatch):
    monkeypatch.setattr(fresh_index, "STEP_ROWS", 7)
    session, chance = Session.objects.get(pk=api.start()["id"]), random.Random(2)
    words = [f"w{number}" for number in range(12)]

    def change_something():
        terms, some = " ".join(chance.sample(words, 3)), list(Entry.objects.values_list("pk", flat=True))
        Entry.objects.create(session=session, kind="message", terms=terms)
        Entry.objects.filter(pk=chance.choice(some)).update(terms=terms)
        Entry.objects.filter(pk=chance.choice(some)).delete()

    Entry.objects.bulk_create(Entry(session=session, kind="message", terms=chance.choice(words)) for _ in range(100))
    for steps in (3, 100, 100):
        transaction.atomic(fresh_index.begin)()
        for _ in range(steps):
            change_something()
            if is_done := transaction.atomic(fresh_index.advance)():
                break
        change_something()

        assert is_done == (steps == 100)
        connection.cursor().execute("INSERT INTO artifacts_terms (artifacts_terms, rank) VALUES ('integrity-check', 1)")
        for word in words:
            expected = {each.pk for each in Entry.objects.all() if word in each.terms.split()}
            assert {each.pk for each in newest_matches(Entry.objects.all(), [word], 1000)} == expected


@pytest.mark.long
def test_an_upgrade_clears_what_an_earlier_release_deleted(fresh):
    ZipFile(Path(__file__).parents[1] / "releases/0.1.0.zip").extractall(fresh.folder)
    with closing(sqlite3.connect(path := fresh.home / "meetingroom.sqlite3", isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete = OFF")
        added = "INSERT INTO artifacts_entry (session_id, kind, terms) SELECT id, 'message', ? FROM rooms_session"
        database.execute(added, [f"{WORD} " * 5000])
        database.execute("DELETE FROM artifacts_entry WHERE terms LIKE ?", [f"{WORD}%"])
    assert ITS_END in stored(path)
    fresh.serve()

    assert ITS_END not in stored(path)


@pytest.mark.long
def test_on_postgresql_the_words_leave_the_index_and_compacting_clears_the_tables(clustered, postgresql):
    def ask(sql):
        return postgresql.execute(sql, clustered.environment["MEETINGROOM_DATABASE_URL"])

    def files_with_the_word():
        ask("CHECKPOINT")
        paths = ask("SELECT relname, pg_relation_filepath(oid) FROM pg_class WHERE pg_relation_filepath(oid) != ''")
        return {name for name, path in paths if ITS_END in (postgresql.folder / "data" / path).read_bytes()}

    clustered.start("worker").ready()
    clustered.serve()
    api = clustered.api()
    kept, doomed = api.run("single", "Keep the aardvark?"), api.run("single", f"Is {WORD} secret?")
    api.extracted(doomed)
    ask("VACUUM")
    assert "artifacts_terms" in files_with_the_word()
    ask("CREATE INDEX artifacts_terms_ccnew ON artifacts_entry (terms)")  # as a node that was killed leaves one
    api.ok("DELETE", f"/rooms/{doomed['room']}")
    eventually(lambda: ask("SELECT rooms FROM artifacts_erasure") == [(0,)])

    assert [name for name in files_with_the_word() if name.startswith("artifacts_terms")] == []
    assert found(api, "aardvark") == {kept["id"]}
    clustered.close()
    clustered.run("manage", "compact")
    assert files_with_the_word() == set()


@pytest.mark.long
def test_a_worker_stops_while_its_erasure_waits_for_a_backup(clustered, postgresql):
    import psycopg

    url, worker = clustered.environment["MEETINGROOM_DATABASE_URL"], clustered.start("worker").ready()
    clustered.serve()
    session = clustered.api().run("single")
    with psycopg.connect(url) as backup:
        backup.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT * FROM rooms_room")
        clustered.api().ok("DELETE", f"/rooms/{session['room']}")
        eventually(lambda: postgresql.execute("SELECT 1 FROM pg_stat_progress_create_index", url))

        assert worker.end(signal.SIGTERM) == 0
    assert postgresql.execute("SELECT rooms, token FROM artifacts_erasure", url) == [(1, None)]
