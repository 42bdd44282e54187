import json
import random
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.db.migrations.loader import MigrationLoader

from meetingroom.backup.archive import Archive
from meetingroom.lib.errors import Invalid
from tests.backups import date_back
from tests.installation import Installation
from tests.rooms.files.samples import inline, picture
from tests.scripted import Gate, Say

pytestmark = pytest.mark.embedded
KEYED = ("provider", "add", "keyed", "--api-key-env", "LAB_KEY", "--base-url")


@pytest.fixture
def another(tmp_path_factory):
    made = []

    def make(**services):
        made.append(Installation(tmp_path_factory.mktemp("another")))
        made[-1].use(**services)
        return made[-1]

    yield make
    for installation in made:
        installation.close()


@pytest.fixture
def backup(installed):
    installed.run("run", "debate", "Why?", "--model", "lab:alpha", "--rounds", "1")
    installed.run("backup", "team.zip")
    return installed.folder / "team.zip"


def contents(path):
    with ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def tables(path):
    rows = {name: text.splitlines() for name, text in contents(path).items() if name.startswith("tables/")}
    return {name: [json.loads(line) for line in lines] for name, lines in rows.items()}


def rewritten(path, change):
    members = contents(path)
    manifest = json.loads(members["manifest.json"])
    change(members, manifest)
    with ZipFile(path, "w") as file:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            file.writestr(name, content)
    return path


@pytest.mark.long
def test_a_running_team_moves_from_sqlite_to_postgresql(server, provider, another, postgresql):
    server.run(*KEYED, provider.url, env={"LAB_KEY": "sk-very-secret"})
    (server.home / "personas").mkdir()
    (server.home / "personas" / "ünï.md").write_text("You doubt.")
    api = server.api()
    finished = api.run("deliberation", "制表符 or '; --?", rounds=1, files=[inline("a.png", picture())])
    api.extracted(finished)
    finished = api.read(finished)
    provider.queue = ["One.", Say("Half", gate := Gate()), "Two."]
    running = api.start(model="keyed:alpha", rounds=1)
    gate.wait_until_reached()
    server.run("backup", "team.zip")
    path, moved = server.folder / "team.zip", another(database=postgresql.new_database())
    assert "2 users, 2 rooms" in moved.run("restore", path).stderr
    moved.tokens = server.tokens
    moved.serve()
    there = moved.api()

    assert there.read(finished) | {"url": ""} == finished | {"url": ""}
    for kind in ("messages", "events", "artifacts"):
        assert there.items(finished, kind) == api.items(finished, kind)
    assert there.call("GET", "/pictures/1").content == api.call("GET", "/pictures/1").content == picture()
    assert [each["id"] for each in there.ok("GET", "/sessions?q=制表")["items"]] == [finished["id"]]
    there.until(running, "finished", 60)
    assert [message["content"] for message in there.messages(running)] == ["One.", "Two."]
    assert provider.calls[-1].headers["Authorization"] == "Bearer sk-very-secret"
    assert there.run(rounds=1)["end_reason"] == "completed"
    assert (moved.home / "personas" / "ünï.md").read_text() == "You doubt."
    assert path.stat().st_mode & 0o077 == 0


def test_every_row_survives_a_trip_through_postgresql_and_back(backup, another, postgresql):
    path = backup
    for installation in (another(database=postgresql.new_database()), another()):
        installation.run("restore", path)
        installation.run("backup", path := installation.folder / "again.zip")

    assert tables(path) == tables(backup)
    assert len(tables(path)["tables/rooms.message.jsonl"]) == 2


@pytest.mark.parametrize("on_postgresql", [False, True])
@pytest.mark.long
def test_a_backup_with_an_earlier_schema_is_migrated(request, backup, another, on_postgresql):
    def make_older(members, manifest):
        date_back(manifest, accounts="0001_initial", artifacts="0002_search_index")

    later = another(database=request.getfixturevalue("postgresql").new_database() if on_postgresql else None)
    stored = tables(backup)
    later.run("restore", rewritten(backup, make_older))
    later.run("backup", "again.zip")

    assert tables(later.folder / "again.zip") == stored
    assert json.loads(contents(later.folder / "again.zip")["manifest.json"])["migrations"]["accounts"] != "0001_initial"


def test_every_migration_can_be_undone_as_restoring_needs():
    migrations = MigrationLoader(None).graph.nodes.values()

    assert [each for each in migrations if not all(operation.reversible for operation in each.operations)] == []


def test_a_flipped_byte_or_a_lost_end_is_noticed_or_harmless(backup):
    whole, original, chance = backup.read_bytes(), contents(backup), random.Random(1)
    refused = 0
    for position in chance.sample(range(len(whole)), 200):
        flipped = whole[:position] + bytes([whole[position] ^ 1 << chance.randrange(8)]) + whole[position + 1 :]
        backup.write_bytes(flipped if position % 4 else whole[:position])
        try:
            Archive.checked(backup)
        except Invalid:
            refused += 1
        else:
            assert contents(backup) == original

    assert refused > 150


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda members, manifest: members.pop("tables/rooms.event.jsonl"), "is damaged"),
        (lambda members, manifest: members.update({"tables/rooms.message.jsonl": ""}), "rooms.message are missing"),
        (lambda members, manifest: manifest.update(files=["personas/../../x"]), "no file of a data folder"),
        (lambda members, manifest: manifest.update(format=2), "a later release"),
    ],
)
def test_a_damaged_file_is_refused_before_the_home_is_even_made(backup, another, change, message):
    target = another()

    assert message in target.run("restore", rewritten(backup, change), status=2).stderr
    assert not target.home.exists()


def test_rows_that_do_not_fit_together_restore_nothing(backup, another):
    def lose_the_seats(members, manifest):
        members["tables/rooms.seat.jsonl"], manifest["rows"]["rooms.seat"] = "", 0

    target, whole = another(), backup.read_bytes()
    assert "Nothing was restored" in target.run("restore", rewritten(backup, lose_the_seats), status=2).stderr
    backup.write_bytes(whole)

    assert "1 room" in target.run("restore", backup).stderr


def test_a_home_that_holds_data_is_left_as_it_was(installed, backup, another):
    edited = another()
    edited.run("manage", "check")
    with closing(sqlite3.connect(edited.home / "meetingroom.sqlite3")) as database, database:
        database.execute("UPDATE personas_persona SET prompt = 'Ours.' WHERE slug = 'doctor'")
    assert "such as personas" in edited.run("restore", backup, status=2).stderr
    assert "such as users" in installed.run("restore", backup, status=2).stderr
    installed.run("backup", "after.zip")

    assert tables(installed.folder / "after.zip") == tables(backup)


@pytest.mark.long
def test_a_given_secret_key_stays_out_of_the_backup_and_is_asked_for(fresh, provider, another):
    secret = {"MEETINGROOM_SECRET_KEY": "the operator's own secret key"}
    fresh.run(*KEYED, provider.url, env={"LAB_KEY": "sk-very-secret", **secret})
    fresh.run("backup", path := fresh.folder / "team.zip", env=secret)
    assert not any(b"own secret key" in content or b"sk-very" in content for content in contents(path).values())
    lacking, having = another(), another()
    assert lacking.run("restore", path, status=2).stderr.startswith("Error: MEETINGROOM_SECRET_KEY")
    lacking.run("restore", path, "--without-keys")
    having.run("restore", path, env=secret)

    assert "has no key" in lacking.run("provider", "list").stderr
    assert "keyed:alpha" in having.run("provider", "list", env=secret).stdout


def test_backup_replaces_an_earlier_one_but_no_other_file(installed, backup, another):
    installed.run("backup", backup)
    assert "is empty, so the backup" in another().run("backup", backup, status=2).stderr

    assert "not an earlier backup" in installed.run("backup", installed.home / "secret.key", status=2).stderr
    assert "No such file or directory" in installed.run("backup", "nowhere/team.zip", status=2).stderr
    assert sorted(path.name for path in installed.folder.iterdir()) == ["home", "team.zip"]


@pytest.mark.long
def test_after_a_move_a_node_with_another_secret_key_is_refused(installed, provider, another, postgresql):
    installed.run(*KEYED, provider.url, env={"LAB_KEY": "sk-very-secret"})
    installed.run("backup", path := installed.folder / "team.zip")
    database = postgresql.new_database()
    another(database=database).run("restore", path)
    stranger, given = another(database=database), {"MEETINGROOM_SECRET_KEY": "a new one"}

    assert "secret.key" in stranger.run("serve", status=2).stderr
    assert "these providers with the new one set: keyed" in stranger.run("serve", env=given, status=2).stderr
    stranger.run(*KEYED, provider.url, "--replace", env={"LAB_KEY": "sk-very-secret", **given})
    assert "MEETINGROOM_SECRET_KEY is not the one" in stranger.serve(env=given)
