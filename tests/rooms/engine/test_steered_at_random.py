"""The real engine, steered from a seed. Pauses and interrupts exist only here: the protocol never sees them."""

import random
from itertools import accumulate

import pytest

from rooms.protocol.formats import FORMATS
from tests.scripted import Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")

MOVES = ["boss", "boss", "interrupt", "pause", "pause", "resume", "step", "cso", "skip", "fork", *["answer"] * 9]
REPLIES = ["AGREED", "OBJECTION: It leaks.", "IDEA: Cache it.", "RANKING: B, A, C", "RANKING: B, B, Z", "PASS", "DONE"]


@pytest.mark.parametrize("name", FORMATS)
def test_any_steering_leaves_a_whole_record(api, provider, name):
    chance, gates, orders, forks = random.Random(name), [], [], {}

    def held(call):
        gates.append(gate := Gate())
        return Say(f"Call {len(provider.calls)}.\n", gate, random.Random(call.prompt).choice(REPLIES))

    def let_answer():
        while gates:
            gates.pop().open()

    def has_moved_or_stands(seq):
        return api.events(session)[-1]["seq"] > seq or api.read(session)["status"] != "running"

    provider.script = held
    session = api.start(name, rounds=2)
    path, seats = f"/sessions/{session['id']}", [seat["id"] for seat in session["seats"]]
    for index, move in enumerate(chance.choices(MOVES, k=25)):
        if move == "answer":
            seq = api.events(session)[-1]["seq"]
            eventually(lambda seq=seq: let_answer() or has_moved_or_stands(seq))
        elif move == "fork":
            kept = api.messages(session)[: chance.randrange(6)]
            forks[api.ok("POST", f"{path}/fork", {"after": len(kept)})["id"]] = [each["content"] for each in kept]
        elif move in ("boss", "interrupt"):
            order = {"content": f"Order {index}!", "to": chance.choice([None, seats[0]]), "interrupt": move != "boss"}
            orders += [order["content"]] * (api.call("POST", f"{path}/boss", order).status_code == 200)
        elif move != "skip" or seats[2:]:
            action = f"seats/{seats[-1]}/skip" if move == "skip" else move
            assert api.call("POST", f"{path}/{action}").status_code in (200, 409)

    def ended(each):
        let_answer()
        return api.call("POST", f"/sessions/{each['id']}/resume").status_code == 409

    eventually(lambda: ended(session))
    messages, events = api.messages(session), api.events(session)
    assert api.read(session)["end_reason"] == "completed"
    assert [message["number"] for message in messages] == list(range(1, len(messages) + 1))
    assert [event["message"] for event in events if event["type"] == "message.posted"] == messages
    assert [message["content"] for message in messages if message["kind"] == "boss"] == orders
    assert all(any(order in call.prompt for call in provider.calls) for order in orders)
    switches = {"session.paused": True, "session.resumed": False, "session.started": False}
    paused = accumulate(events, lambda was, event: switches.get(event["type"], was), initial=False)
    assert not [event for was, event in zip(paused, events, strict=False) if was and event["type"] == "turn.started"]
    for id_, kept in forks.items():
        eventually(lambda id_=id_: ended({"id": id_}))
        assert [message["content"] for message in api.messages({"id": id_})][: len(kept)] == kept
        assert api.read({"id": id_})["result"]
