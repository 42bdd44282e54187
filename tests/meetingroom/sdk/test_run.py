"""`meetingroom.run`, with no server."""

import asyncio
import os
import pickle
import signal
import sqlite3
from contextlib import closing

import pytest

import meetingroom
from meetingroom import events
from tests.examples import examples_in
from tests.scripted import Fail, Gate, Say, use
from tests.waiting import eventually

pytestmark = pytest.mark.embedded


@pytest.fixture
def home(installed, monkeypatch):
    """This process is itself a Django project, with other settings."""
    for name in [name for name in os.environ if name not in installed.environment]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MEETINGROOM_HOME", str(installed.home))
    monkeypatch.chdir(installed.folder)
    return installed


def end_reasons(installation):
    with closing(sqlite3.connect(installation.home / "meetingroom.sqlite3")) as database:
        return [reason for (reason,) in database.execute("SELECT end_reason FROM rooms_session")]


def test_the_example_runs_and_leaves_the_callers_process_as_it_was(python, provider):
    after = """
import logging, os, sys, time
print("django" in sys.modules, logging.root.handlers, os.environ["TZ"], time.tzname[0])
"""
    printed, errors = python(examples_in("docs/how-to/python.md")["script.py"] + after, TZ="JST-9").communicate(
        timeout=120
    )

    assert printed.startswith("completed None "), errors
    assert (printed.splitlines()[-1], errors) == ("False [] JST-9 JST", "")


def test_it_runs_twice_inside_a_running_loop_with_files_and_a_follow_up(home, provider):
    (folder := home.folder / "project").mkdir()
    (folder / "poller.py").write_text("RETRY_SECONDS = 47\n")
    (folder / ".env").write_text("PASSWORD=hunter2\n")
    provider.queue = [use("read_file", path="project/poller.py"), "It is 47.", "Still 47."]
    seen = []

    async def notebook():
        first = meetingroom.run(
            "single", "How long?", model="lab:alpha", files=[folder], extract=False, on_event=seen.append
        )
        os.environ["MEETINGROOM_MODEL"] = "lab:beta"
        try:
            return first, await meetingroom.arun("single", "And now?", room=first.room, extract=False)
        finally:
            del os.environ["MEETINGROOM_MODEL"]

    first, second = asyncio.run(notebook())

    assert (first.result, [each.content for each in first.messages]) == ("It is 47.", ["It is 47."])
    assert "RETRY_SECONDS = 47" in provider.calls[1].results[0]
    assert [each.name for each in first.left_out] == ["project/.env"]
    stored = [type(each) for each in seen if isinstance(each, events.StoredEvent)]
    assert stored[:4] == [events.SessionStarted, events.TurnStarted, events.ToolCalled, events.MessagePosted]
    assert (second.room, second.seats[0].model, second.result) == (first.room, "lab:beta", "Still 47.")
    assert "It is 47." in str(provider.calls[2].body)


def test_errors_name_their_cause(home, provider):
    with pytest.raises(meetingroom.Invalid, match=r"^modle: Unknown field 'modle'\. Choose from: .*model"):
        meetingroom.run("single", "Why?", modle="lab:alpha")
    with pytest.raises(meetingroom.Invalid, match=r"^files\[0\]: gone\.txt: Cannot be read"):
        meetingroom.run("single", "Why?", files=["gone.txt"])
    (home.folder / "single.md").touch()
    with pytest.raises(meetingroom.Invalid, match=r"^single\.md: It is empty"):
        meetingroom.run("single.md", "Why?")
    with pytest.raises(meetingroom.Invalid, match=r"^scenario: Unknown scenario 'debat'\. Choose from: .*debate"):
        meetingroom.run("debat", "Why?", model="lab:alpha")
    assert provider.calls == []

    provider.queue = [Fail(401, {"error": {"message": "This key was revoked"}})]
    with pytest.raises(meetingroom.SessionFailed, match="This key was revoked") as failed:
        meetingroom.run("single", "Why?", model="lab:alpha")
    assert pickle.loads(pickle.dumps(failed.value)).session.end_reason == "failed"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_session_stops_with_the_program(installed, python, provider, how):
    provider.queue = [Say("Half of", gate := Gate())]
    program = python('import meetingroom; meetingroom.run("debate", "Why?", model="lab:alpha")')
    gate.wait_until_reached()
    program.send_signal(how)

    eventually(lambda: end_reasons(installed) == ["stopped"])
    assert len(provider.calls) == 1


def test_cancelling_the_task_stops_the_session(home, provider):
    provider.queue = [Say("Half of", gate := Gate())]

    async def cancel():
        running = asyncio.create_task(meetingroom.arun("debate", "Why?", model="lab:alpha"))
        await asyncio.to_thread(gate.wait_until_reached)
        running.cancel()
        await asyncio.wait([running])
        return running.cancelled()

    assert asyncio.run(cancel())
    assert end_reasons(home) == ["stopped"]


def test_a_module_of_the_callers_with_one_of_our_names_is_passed_over_or_named(installed, python, provider):
    program = 'import meetingroom; print(meetingroom.run("single", "Why?", model="lab:alpha", extract=False).status)'
    (installed.folder / "artifacts.py").touch()
    assert python(program).communicate(timeout=120) == ("finished\n", "")
    (installed.folder / "personas.py").touch()
    assert "personas.py hides Meeting Room's own package" in python(program).communicate(timeout=120)[1]
