import json
import sys
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from meetingroom.lib.config_file import read_config_file
from meetingroom.lib.errors import Invalid
from rooms.actions.sharing import add_member
from rooms.actions.watchdog import WATCHDOG, report_stalls
from rooms.models import Message, Room, Session
from tests.artifacts.minutes import item, share
from tests.pages import html_of
from tests.receiver import SECRET, sink_table
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

ALL = ["started", "paused", "stalled", "result", "complete"]


@pytest.fixture
def configure(settings, tmp_path):
    settings.HOME = tmp_path
    return lambda *tables: (tmp_path / "config.toml").write_text("".join(tables), encoding="utf-8")


def deliveries(api, session):
    return api.ok("GET", f"/sessions/{session['id']}/deliveries")["items"]


def settled(api, session):
    return eventually(
        lambda: (
            (found := deliveries(api, session))
            and all(each["state"] not in ("held", "pending") for each in found)
            and found
        )
    )


def test_each_kind_of_sink_gets_the_session_after_its_extraction(
    api, provider, job_runner, configure, receiver, tmp_path
):
    copy = "import shutil, sys; shutil.copytree(sys.argv[1], 'copy'); open('input', 'w').write(sys.stdin.read())"
    command = sink_table(type="command", argv=[sys.executable, "-c", copy, "{dir}"])
    configure(receiver.table(events=ALL), sink_table(type="folder", path="out"), command)
    gate = Gate()
    provider.minutes = lambda call: Say(gate, json.dumps({"headline": "So.", "tasks": [item("Do it", 1)], "pages": []}))
    session = api.run("single", "$(touch x); `y` {dir}", deliver=True)
    eventually(lambda: len(receiver.received) == 2)
    assert [each["state"] for each in deliveries(api, session) if each["event"] == "complete"] == ["held"] * 3
    gate.open()

    assert {each["state"] for each in settled(api, session)} == {"delivered"}
    bodies = [Webhook(SECRET).verify(each.body, each.headers) for each in receiver.received]
    assert [body["event"] for body in bodies] == ["started", "result", "complete"]
    assert bodies[-1]["session"] | {"url": ""} == api.read(session) | {"url": ""}
    assert json.loads((tmp_path / "input").read_text()) == bodies[-1]
    assert [path.parts[-3][11:-9] for path in tmp_path.glob("out/*/.tasks/do-it.md")] == ["touch-x-y-dir"]
    assert (tmp_path / "copy/.tasks/do-it.md").read_text().startswith("---\ntitle: Do it\nstatus: proposed\n")


def test_a_delivery_keeps_its_id_and_body_through_retries_and_can_be_sent_again(api, job_runner, configure, receiver):
    configure(receiver.table())
    receiver.answers = [500, 302, 404, 503]
    session = api.run("single", deliver=True)
    (failed,) = settled(api, session)
    api.ok("POST", f"/deliveries/{failed['id']}/again")
    (delivered,) = settled(api, session)

    assert (failed["state"], delivered["state"]) == ("failed", "delivered")
    assert [reply["text"] for reply in delivered["replies"]] == [f"HTTP {n}. noted" for n in (500, 302, 404, 503, 200)]
    assert {(each.path, each.headers["webhook-id"], each.body) for each in receiver.received} == {
        ("/", failed["id"], receiver.received[0].body)
    }


def test_a_private_room_leaves_only_when_its_owner_says_so(api, api_of, job_runner, configure, receiver):
    configure(receiver.table())
    session, steerer = api.run("single"), api_of("max")
    add_member(Room.objects.get(), "max", steers=True)
    follow_up = {"scenario": "single", "topic": "And?", "model": "lab:alpha", "room": session["room"], "deliver": True}
    assert steerer.call("POST", "/sessions", follow_up).status_code == 403
    assert steerer.call("POST", f"/sessions/{session['id']}/deliver").status_code == 403
    assert deliveries(api, session) == []
    api.steer(session, "deliver")
    settled(api, session)
    share(api, session)
    settled(api, later := api.run("single", room=session["room"]))

    assert [each.json["session"]["id"] for each in receiver.received] == [session["id"], later["id"]]


def test_a_room_that_is_made_private_takes_its_delivery_back(api, provider, job_runner, configure, receiver):
    configure(receiver.table())
    gate = Gate()
    provider.minutes = lambda call: Say(gate, "No.")
    share(api, first := api.run("single", extract=False))
    session = api.run("single", room=first["room"])
    share(api, session, "private")
    gate.open()

    assert ([each["state"] for each in settled(api, session)], receiver.received) == (["cancelled"], [])


def test_sinks_and_extractions_that_hang_hold_up_nothing_else(
    api, provider, job_runner, configure, receiver, monkeypatch
):
    monkeypatch.setattr("artifacts.delivery.actions.EXTRACTION_PATIENCE", timedelta(seconds=0.2))
    monkeypatch.setattr("artifacts.delivery.actions.BACKOFF_SECONDS", ())
    sleeper = sink_table(
        type="command", argv=[sys.executable, "-c", "import time; time.sleep(99)"], timeout_seconds=0.2
    )
    others = (sink_table(type="command", argv=["./missing"]), sink_table(type="folder", path="out"))
    configure(receiver.table(events=["started"]), sleeper, *others)
    receiver.answers, provider.minutes = [gate := Gate()], lambda call: Say(gate)
    session = api.run(rounds=1, deliver=True)
    found = eventually(lambda: (now := deliveries(api, session)[1:]) and all(each["replies"] for each in now) and now)
    gate.open()

    assert [each["state"] for each in found] == ["failed", "failed", "delivered"]
    assert found[0]["replies"][0]["text"] == "It was ended after 0.2 s."
    assert "./missing" in found[1]["replies"][0]["text"]


def test_a_silence_is_reported_once_and_ends_nothing(api, provider, job_runner, configure, receiver, pages_of):
    configure("[watchdog]\nquiet_seconds = 0.5\n", receiver.table(events=["stalled", "paused"]))
    receiver.answers, provider.queue = [503], [Say(gate := Gate(), "Late."), Fail(401)]
    session = api.start(rounds=1, deliver=True)
    eventually(lambda: len(receiver.received) == 2)
    report_stalls(0.01)
    assert (len(api.events(session, "session.stalled")), api.read(session)["stalled"]) == (1, True)
    assert "waits for <bdi>Debater 1</bdi>" in html_of(pages_of("mel").get(f"/rooms/{session['room']}/"))
    gate.open()

    assert api.until(session, "paused")["stalled"] is False
    eventually(lambda: len(receiver.received) == 3)
    assert [each.json["event"] for each in receiver.received] == ["stalled", "stalled", "paused"]
    assert receiver.received[1].json["waiting_for"][0]["name"] == "Debater 1"


def test_a_slow_room_must_be_silent_for_three_of_its_usual_gaps(api, provider, engine):
    provider.queue = ["One.", Say(gate := Gate())]
    session = api.start(rounds=1)
    gate.wait_until_reached()
    now = Message.objects.get().created_at
    for minutes, reports in ((29, 0), (31, 1)):
        heard = now - timedelta(minutes=minutes)
        Message.objects.update(created_at=heard)
        Session.objects.update(started_at=heard - timedelta(minutes=10), heard_at=heard)
        report_stalls(600)
        assert len(api.events(session, "session.stalled")) == reports


def test_an_admin_adds_and_tests_chat_webhooks_in_which_a_topic_mentions_nobody(api, job_runner, receiver, pages_of):
    admin = pages_of("ada")
    for form in ("slack", "discord"):
        fields = {"name": form, "form": form, "url": f"{receiver.url}/{form}", "events": "result", "active": "on"}
        page = admin.post("/admin/artifacts/webhook/add/", fields | {"_test": "1"}, follow=True).text
        assert ("answered: HTTP 200" in page, receiver.url in page) == (True, False)
    settled(api, api.run("single", "<!channel> @everyone [a](b)", deliver=True))
    sent = {each.path: each.json for each in receiver.received}

    assert sent["/slack"]["text"].startswith("Completed: &lt;!channel&gt;")
    assert (r"\[a\](b)" in sent["/discord"]["content"], sent["/discord"]["allowed_mentions"]) == (True, {"parse": []})
    assert "HTTP 200" not in admin.get("/admin/artifacts/delivery/").text
    Room.objects.update(visibility="team")
    assert "HTTP 200" in admin.get("/admin/artifacts/delivery/").text


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("[[sinks]\n", "line 1"),
        (sink_table(type="mail"), r"sinks\[0\].type: Unknown type 'mail'. Choose from: command, folder, webhook"),
        (sink_table(type="folder", path="a", events=["done"]), r"events\[0\]: Input should be 'started'"),
        (sink_table(type="webhook", url="ftp://a/hush"), "url: .*http"),
        (sink_table(type="webhook", url="http://a", secret="hush!"), "Base64"),
        (sink_table(type="command", argv="./publish now"), "argv: Input should be a valid list"),
        ("[sinks]\ntype = 'folder'", "double brackets"),
        ('[[sinks]]\npath = "C:\\Users"', "single quotes"),
        ("[watchdog]\nquiet = 3", "Choose from: quiet_seconds"),
    ],
)
def test_a_faulty_config_names_its_cause_and_the_last_good_one_stays(configure, text, why):
    configure("\ufeff[watchdog]\r\nquiet_seconds = 7\r\n")
    read_config_file()
    configure(text)
    with pytest.raises(Invalid, match=why) as refusal:
        read_config_file()

    assert ("hush" in str(refusal.value), WATCHDOG.current().quiet_seconds) == (False, 7)


def test_the_new_room_page_offers_delivery_and_the_archive(api, provider, job_runner, configure, receiver, pages_of):
    configure(receiver.table(name="the tracker"))
    client, fields = pages_of("mel"), {"scenario": "single", "topic": "Why?", "model": "lab:alpha"}
    assert "to the tracker" in client.get("/rooms/new/").text
    client.post("/rooms/new/", fields | {"deliver": "on", "tools": "search_archive"})
    eventually(lambda: receiver.received)

    assert (receiver.received[0].json["session"]["topic"], provider.calls[0].tools) == ("Why?", ["search_archive"])
