import threading

import pytest

from tests.scripted import Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")


def test_pause_lets_the_turn_in_progress_finish_and_starts_no_other(api, provider):
    provider.queue = [Say("Paid ", gate := Gate(), "for.")]
    session = api.start(rounds=1)
    gate.wait_until_reached()
    assert api.steer(session, "pause")["pause_reason"] == "Paused by mel."
    gate.open()
    assert eventually(lambda: api.messages(session))[0]["content"] == "Paid for."

    api.steer(session, "resume")
    types = [event["type"] for event in api.events(api.until(session, "finished"))]
    assert types[1:6] == ["turn.started", "session.paused", "message.posted", "session.resumed", "turn.started"]


def test_stop_hangs_up_on_the_model_and_posts_the_blind_replies_that_were_written(api, provider):
    provider.script = lambda call: call.seat == "Skeptic" and Say("Never", Gate())
    session = api.start("roundtable")
    eventually(lambda: len(api.events(session, "turn.held")) == 2 and len(provider.calls) == 4)
    stopped = api.steer(session, "stop")

    assert (stopped["status"], stopped["end_reason"], stopped["result"]) == ("finished", "stopped", None)
    assert [message["role"] for message in api.messages(session)] == ["moderator", "idea_generator", "analyst"]
    assert next(call for call in provider.calls if call.seat == "Skeptic").hung_up.wait(10)
    for action in ("pause", "resume", "stop"):
        assert api.call("POST", f"/sessions/{session['id']}/{action}").status_code == 409


def test_when_stop_meets_a_message_one_wins_and_nothing_follows_the_end(api, provider):
    sessions = []
    for delay in range(12):
        provider.queue = ["First.", Say("Last.", gate := Gate())]
        sessions.append(api.start(rounds=1))
        gate.wait_until_reached()
        threading.Timer(delay / 1000, gate.open).start()
        api.call("POST", f"/sessions/{sessions[-1]['id']}/stop")

    for session in sessions:
        types = [event["type"] for event in api.events(session)]
        assert types.index("session.finished") == len(types) - 1
        assert (api.read(session)["end_reason"], types.count("message.posted")) in [("stopped", 1), ("completed", 2)]


def test_deleting_a_room_ends_its_model_call(api, provider):
    provider.queue = [Say(gate := Gate())]
    session = api.start()
    gate.wait_until_reached()
    api.ok("DELETE", f"/rooms/{session['room']}")

    assert provider.calls[0].hung_up.wait(10)
    assert api.call("GET", f"/sessions/{session['id']}").status_code == 404
