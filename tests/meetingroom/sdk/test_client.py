"""`Client` and `AsyncClient`, against a real server."""

import asyncio
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from uuid import uuid4
from zipfile import ZipFile

import pytest

import meetingroom
from meetingroom import AsyncClient, Client, events
from tests.examples import examples_in
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.embedded
EXAMPLES = examples_in("docs/how-to/python.md")


@pytest.fixture
def mel(server):
    return Client(server.url, server.tokens["mel"])


def test_the_examples_run_with_no_django(server, python, provider):
    provider.queue = ["First.", Say("Second.", gate := Gate())]
    variables = {"MEETINGROOM_URL": server.url, "MEETINGROOM_TOKEN": server.tokens["mel"]}
    check = "\nimport sys; assert not any(name.startswith('django') for name in sys.modules)"
    steering = python(EXAMPLES["steer.py"] + check, **variables)
    gate.wait_until_reached()
    api = server.api("mel")
    eventually(lambda: len(api.messages(api.ok("GET", "/sessions")["items"][0])) > 1)
    gate.open()
    printed, errors = steering.communicate(timeout=60)
    assert re.match(
        r"Debater \d: First\.\nmel: Think of screen readers\.\n.*^# Tabs", printed, re.DOTALL | re.MULTILINE
    ), errors
    assert (steering.returncode, errors) == (0, "")

    printed, errors = python(EXAMPLES["together.py"] + check, **variables).communicate(timeout=60)
    assert (re.findall(r"^Why \w+\? \S", printed, re.MULTILINE), errors) == (["Why tabs? P", "Why spaces? P"], "")


def test_it_steers_lists_and_exports_and_another_member_sees_nothing(server, mel, provider):
    provider.queue = [Say("One.", gate := Gate())]
    assert [seat.model for seat in mel.estimate("debate", "Tabs or spaces?").seats] == ["lab:alpha"] * 2
    session = mel.start("debate", "Tabs or spaces?", rounds=1, extract=False)
    gate.wait_until_reached()
    mel.pause(session)
    gate.open()
    mel.add_rounds(session.id)
    mel.change_model(str(session.id), session.seats[1].id, "lab:beta")
    assert (paused := mel.get(session)).status == "paused"
    assert (paused.rounds, paused.seats[1].model) == (2, "lab:beta")
    mel.resume(session)

    stored = [each for each in mel.follow(session) if isinstance(each, events.StoredEvent)]

    assert [each.seq for each in stored] == list(range(1, len(stored) + 1))
    assert [each.seq for each in mel.follow(session, after=len(stored) - 1)] == [len(stored)]
    assert list(mel.follow(session, after=len(stored))) == []
    done = mel.get(session)
    assert json.loads(done.model_dump_json(exclude={"messages"})) == server.api("mel").read({"id": session.id})
    assert [each.id for each in mel.sessions("tabs")] == [session.id]
    assert "session.json" in ZipFile(BytesIO(mel.export(session, "zip"))).namelist()
    assert [each.kind for each in mel.artifacts(session)][:1] == ["outcome"]
    assert done.messages[-1].content in done.answer
    assert mel.decide(session, "rejected", "Too soon.", revisit_on="2999-01-01").decisions[-1].note == "Too soon."
    assert b"revisited on 2999-01-01" in mel.export(session, "memo.md")
    with pytest.raises(meetingroom.Conflict, match="This session has finished"):
        mel.stop(session)

    ada = Client(server.url, server.tokens["ada"])
    assert ada.sessions() == []
    for hidden in (session.id, uuid4()):
        for read in (ada.get, lambda id_: next(ada.follow(id_))):
            with pytest.raises(meetingroom.NotFound, match=f"{hidden}.*may not read it"):
                read(hidden)


def test_errors_name_their_cause(server, mel, provider, monkeypatch):
    monkeypatch.setenv("MEETINGROOM_TOKEN", server.tokens["mel"])
    for error, words, call in [
        (meetingroom.Invalid, "^url: .*scheme", lambda: Client("room.example", "x")),
        (meetingroom.Invalid, "^url: ", lambda: Client("http://room:80x", "x")),
        (meetingroom.Invalid, "^token: ", lambda: Client(server.url)),
        (meetingroom.Unauthorized, "^token: .*does not know", Client(server.url, "mr_wrong").sessions),
        (meetingroom.ServerError, "does not answer as Meeting Room", Client(provider.root, "x").sessions),
        (meetingroom.Invalid, "^session: ", lambda: mel.get("../rooms")),
        (meetingroom.Invalid, "^model: Unknown model 'lab:gone'", lambda: mel.run("single", "Why?", model="lab:gone")),
    ]:
        with pytest.raises(error, match=words):
            call()
    provider.queue = [Fail(401, {"error": {"message": "This key was revoked"}})]
    with pytest.raises(meetingroom.SessionFailed, match="This key was revoked"):
        mel.run("single", "Why?")
    server.server.end(signal.SIGTERM)
    with pytest.raises(meetingroom.ServerError, match=f"No answer from {server.url}.*Check url"):
        Client(server.url, "x").sessions()


def test_both_clients_go_on_after_the_server_was_killed(server, mel, provider):
    provider.queue = ["One.", Say("Half of tw", gate := Gate()), "Two."]
    ran, followed = [], []

    def posted(seen):
        return [each.message.content for each in seen if isinstance(each, events.MessagePosted)]

    with ThreadPoolExecutor() as threads:
        client = AsyncClient(server.url, server.tokens["mel"])
        running = threads.submit(asyncio.run, client.run("debate", "Tabs or spaces?", rounds=1, on_event=ran.append))
        gate.wait_until_reached()
        following = threads.submit(followed.extend, mel.follow(mel.sessions()[0]))
        eventually(lambda: posted(ran) and posted(followed))
        server.server.end(signal.SIGKILL)
        server.serve("--port", server.port)
        session, _ = running.result(90), following.result(90)

    assert posted(ran) == posted(followed) == [each.content for each in session.messages] == ["One.", "Two."]


def test_an_error_in_the_callback_stops_the_session(mel, provider):
    provider.queue = [Say("Half of", Gate())]

    async def notebook():
        mel.run("debate", "Tabs or spaces?", on_event=lambda event: 1 / (not isinstance(event, events.Draft)))

    with pytest.raises(ZeroDivisionError):
        asyncio.run(notebook())
    assert [each.end_reason for each in mel.sessions()] == ["stopped"]


def test_a_notebook_shows_markdown_that_loads_nothing(mel, provider):
    provider.queue = [
        "**Tabs.** ![x](http://a.test/?q=secret) <IMG src=http://a.test/b> `<b>`\n```\nstyle = a![0] <b\n```"
    ]
    session = mel.run("single", "*Tabs* <b>or</b> spaces?")

    for shown in (session._repr_markdown_(), session.messages[0]._repr_markdown_()):
        assert "**Tabs.**" in shown
        assert shown.endswith("`<b>`\n```\nstyle = a![0] <b\n```")
        assert not re.search(r"!\[x|<IMG", shown)
    assert session._repr_markdown_().startswith(r"### \*Tabs\* \<b\>or")


def test_the_async_client_has_every_method():
    assert {name for name in vars(Client) if name[0] != "_"} == {name for name in vars(AsyncClient) if name[0] != "_"}
