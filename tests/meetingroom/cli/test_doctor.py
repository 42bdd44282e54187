import sqlite3
from contextlib import closing

import pytest

from tests.scripted import Fail
from tests.servers import free_port


def faults(result):
    """Each fault's line, with the remedy below it."""
    lines = result.stdout.splitlines()
    return [f"{line} {lines[index + 1].strip()}" for index, line in enumerate(lines) if line.startswith("fault")]


def test_a_healthy_installation_passes_without_a_model_call(installed, provider):
    assert "lab lists 3 models" in installed.run("doctor").stdout
    assert provider.calls == []


def test_a_refused_key_and_an_unknown_default_model_are_found(installed, provider):
    (model,) = faults(installed.run("doctor", env={"MEETINGROOM_MODEL": "lab:delta"}, status=1))
    provider.pages["/v1/models"] = Fail(401, {"error": {"message": "No such key"}})
    (key,) = faults(installed.run("doctor", status=1))

    assert "MEETINGROOM_MODEL: Unknown model 'lab:delta'" in model
    assert "No such key. Check the key that was entered for lab" in key


def test_a_session_that_nothing_runs_is_found(installed):
    installed.run("run", "debate", "Why?", "--model", "lab:alpha", "--rounds", "1")
    with closing(sqlite3.connect(installed.home / "meetingroom.sqlite3")) as database, database:
        database.execute("UPDATE rooms_session SET status = 'running', wake_at = '2020-01-01 00:00:00'")

    (fault,) = faults(installed.run("doctor", status=1))
    assert "no process runs: 1. Start `meetingroom serve`" in fault


def test_every_unreachable_service_is_named_with_its_remedy(fresh):
    fresh.use(database=f"postgresql://a:hunter2@127.0.0.1:{free_port()}/b", redis=f"redis://127.0.0.1:{free_port()}")
    result = fresh.run("doctor", status=1)
    database, redis = faults(result)

    assert all(words in database for words in ("MEETINGROOM_DATABASE_URL", "Start PostgreSQL"))
    assert all(words in redis for words in ("MEETINGROOM_REDIS_URL", "Start Redis"))
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.long
def test_workers_are_asked_whether_they_belong(clustered, postgresql):
    assert "meetingroom worker --beat" in faults(clustered.run("doctor", status=1))[0]
    clustered.start("worker", "--beat").ready()
    assert "runs 0 sessions" in clustered.run("doctor").stdout
    clustered.start("worker", env={"MEETINGROOM_DATABASE_URL": postgresql.new_database()}).ready()

    (fault,) = faults(clustered.run("doctor", status=1))
    assert "uses another database" in fault
