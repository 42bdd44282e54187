import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from rooms.actions.sharing import add_member, remove_member
from rooms.models import Room
from rooms.planning.scenarios import scenario_named
from rooms.protocol.formats import FORMATS
from tests.rooms.files.samples import DIFF
from tests.scripted import Gate, Say
from tests.waiting import eventually

AGENT = {"kind": "agent"}
SEAT_TOOLS = ["get_kickoff", "wait_for_turn", "send_message", "get_conversation_status", "read_more"]


@pytest.fixture
def debate(api, bus):
    def start(**fields):
        seats = [{"role": "debater", "persona": "skeptic", **AGENT}, {"role": "debater", "model": "cli:codex"}]
        session = api.start(seats=seats, **{"rounds": 2, **fields})
        return session, *map(bus, session["seats"])

    return start


def numbers(news):
    return [message["number"] for message in news["messages"]]


def test_two_agents_debate_and_each_gets_only_what_is_new(api, debate):
    session, first, second = debate(brief="Be brief.", tone="Dry")
    kickoff = first("get_kickoff")

    assert [kickoff[name] for name in ("topic", "brief", "tone", "your_role", "your_side")] == [
        "Tabs or spaces?",
        "Be brief.",
        "Dry",
        "debater",
        "Tabs",
    ]
    assert len(kickoff["persona"]) > 100
    assert [each["name"] for each in kickoff["participants"]] == ["Skeptic", "Codex"]
    assert "ends after round 2" in kickoff["rules"][-1]
    assert (second.wait(0)["status"], second("get_conversation_status")["current_turn"]) == ("timeout", "Skeptic")
    assert [numbers(agent.speak()) for agent in (first, second, first, second)] == [[], [1], [1, 2], [2, 3]]
    assert (first.wait()["status"], first("get_conversation_status")["end_reason"]) == ("complete", "completed")
    assert not any("token" in seat for seat in api.read(session)["seats"])


@pytest.mark.embedded
@pytest.mark.parametrize("name", FORMATS)
def test_agents_can_hold_every_seat_of_every_format(api, bus, name):
    seats = [{"role": seat.role, **AGENT} for seat in scenario_named(name).seats]
    session = api.start(name, seats=seats, rounds=1)

    def take_part(agent):
        agent("get_kickoff")
        while agent.wait()["status"] != "complete":
            agent.speak(f"IDEA: {agent.token[-12:]} {agent.last}\nRANKING: A, B, C\nAGREED")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(take_part, map(bus, session["seats"])))
    assert api.read(session)["end_reason"] == "completed"


def test_a_waiting_agent_is_woken_by_the_event(api, debate, monkeypatch):
    monkeypatch.setattr("rooms.live.hub.POLL_SECONDS", 600)
    session, first, second = debate()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(second.wait, 50)
        eventually(lambda: api.events(session, "seat.joined"))
        first.speak()
        assert waiting.result(20)["status"] == "your_turn"


def test_bad_messages_say_what_to_do_and_change_nothing(api, debate):
    session, first, second = debate()
    turn = first.wait()["turn"]

    assert "the room waits for Skeptic" in second.refused("send_message", content="Me!")
    assert "not your turn" in second.refused("send_message", content="Me!", turn=turn)
    assert "It is empty" in first.refused("send_message", content=" \n")
    assert "the limit is 50,000" in first.refused("send_message", content="x" * 50_001)
    assert "your own name" in first.refused("send_message", content="Codex: I give up.")
    assert "'done' or 'blocked'" in first.refused("send_message", content="So.", signal="over")
    assert "not the turn that is open" in first.refused("send_message", content="So.", turn=turn + 99)
    assert "NUL" in first.refused("send_message", content="a\0")
    assert "has 0 messages" in first.refused("wait_for_turn", after=7)
    assert (api.messages(session), first.wait()["turn"]) == ([], turn)


def test_a_repeated_send_posts_once_even_when_the_next_turn_has_come(api, debate):
    session, first, second = debate()
    turn = first.speak("Tabs.")["turn"]
    second.speak("Spaces.")

    assert first("send_message", content="Tabs!", turn=turn)["status"] == "already_posted"
    assert "sent that already" in first.refused("send_message", content="Tabs.")
    api.steer(session, "stop")
    assert first("send_message", content="Tabs.", turn=turn)["status"] == "already_posted"
    assert "has finished" in first.refused("send_message", content="More.")
    assert [each["content"] for each in api.messages(session)] == ["Tabs.", "Spaces."]


def test_an_interrupt_makes_a_message_late_and_the_seat_starts_over(api, debate):
    session, first, _ = debate()
    turn = first.wait()["turn"]
    api.ok("POST", f"/sessions/{session['id']}/boss", {"content": "Think of cost.", "interrupt": True})

    assert "too late" in first.refused("send_message", content="Tabs.", turn=turn)
    assert "too late" in first.refused("send_message", content="Tabs.")
    assert [(each["kind"], each["content"]) for each in first.speak()["messages"]] == [("boss", "Think of cost.")]


def test_a_pause_lets_a_turn_be_finished_but_not_begun(api, debate):
    session, first, second = debate()
    api.steer(session, "pause")
    assert "paused" in first.wait(0)["next"]
    assert "paused" in first.refused("send_message", content="Tabs.")
    api.steer(session, "resume")
    first.wait()
    api.steer(session, "pause")

    assert first("send_message", content="Tabs.")["status"] == "posted"
    assert second.wait(0)["status"] == "timeout"


def test_signals_end_a_session(api, debate):
    session, first, _ = debate()
    first.speak("I need the schema.\n```", signal="blocked")
    assert (api.read(session)["end_reason"], "I need the schema." in api.read(session)["result"]) == ("blocked", True)

    session, *agents = debate(rounds=9)
    for agent, signal in zip(agents * 2, [None, None, "done", "done"], strict=True):
        agent.speak(signal=signal)
    assert api.read(session)["end_reason"] == "completed"


def test_a_blind_round_stays_blind_also_in_a_fork(api, bus):
    session = api.start("deliberation", seats=[{"role": "answerer"}, *[{"role": "reviewer", **AGENT}] * 2])
    first, second = map(bus, session["seats"][1:])
    first.speak("OBJECTION: Too slow.")
    assert (numbers(second.speak("AGREED")), second.last) == ([1], 1)

    fork = api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 2})
    api.ok("POST", f"/sessions/{fork['id']}/boss", {"content": "Mind the cost.", "interrupt": True})
    again = bus(fork["seats"][2])
    news = again.wait()
    assert (numbers(news), news["last"], "Mind the cost." in news["instructions"]) == ([1], 1, True)
    assert "Unknown part" in again.refused("read_more", part="#2")
    again.speak("AGREED")
    assert numbers(again.wait(0))[:3] == [2, 3, 4]


def test_a_voter_learns_no_author_before_it_votes_and_sees_no_ballot(api, bus, provider):
    gate = Gate()
    provider.script = lambda call: Say("RANKING: A, B, C", gate) if "Candidate A" in call.task else None
    session = api.start("council", seats=[{"role": "chair"}, {"role": "member", **AGENT}, *[{"role": "member"}] * 2])
    voter = bus(session["seats"][1])
    voter.speak("I like them.", conclusion="Spaces")

    check = voter.speak("I still do.", conclusion="Spaces")
    assert (check["phase"], numbers(check), "Member" in check["instructions"]) == ("check", [], False)
    ballot = voter.speak("No ranking.")
    assert (ballot["phase"], numbers(ballot), ballot["last"]) == ("ballot", [], 0)
    assert "Candidate A" in ballot["instructions"]
    assert "Member" not in ballot["instructions"]
    assert (numbers(voter.wait(0)), "Unknown part" in voter.refused("read_more", part="#2")) == ([], True)
    gate.open()
    assert numbers(voter.speak("RANKING: A, B, C")) == []
    api.until(session, "finished")
    voter.last = 0
    assert {each["phase"] for each in voter.wait()["messages"]} == {"answer", "merge", "check", "closing"}


def test_what_does_not_fit_is_marked_and_can_be_read_whole(debate):
    long = "\n".join(f'{n}: "жёлтый" \\ 😀\x01' for n in range(2000))
    _, first, second = debate(brief=long)
    kickoff = first("get_kickoff")
    assert (kickoff["truncated"], first.whole(kickoff, "brief")) == (True, long)

    first.speak(long)
    (message,) = second.wait()["messages"]
    assert (message["truncated"], second.whole(message, "content")) == (True, long)


@pytest.mark.parametrize(("reads", "verdict"), [(True, "approve"), (False, "request_changes")])
def test_an_approval_counts_only_for_what_the_agent_has_read(api, bus, provider, reads, verdict):
    provider.script = lambda call: "AGREED"
    seats = [{"role": "moderator"}, {"role": "defender"}, {"role": "attacker"}, {"role": "security", **AGENT}]
    session = api.start("code-review", seats=seats, files=[{"name": "changes.diff", "text": DIFF}], rounds=1)
    agent = bus(session["seats"][3])
    assert "changes.diff" in agent("get_kickoff")["files"]
    assert "You have not yet read lines 1 to" in agent.wait()["instructions"]
    assert "no file" in agent.refused("read_file", path="/etc/passwd")
    if reads:
        assert "[changes.diff, lines 1 to" in agent("read_file", path="changes.diff")["text"]
    agent.speak("AGREED")

    assert api.until(session, "finished")["verdict"] == verdict
    assert len(api.events(session, "tool.called")) == 1 + reads


def test_a_file_of_escapes_is_read_in_pieces_that_fit(debate):
    _, agent, _ = debate(files=[{"name": "a.txt", "text": ('"\\' * 40 + "\n") * 400}])

    assert re.search(r"from start=\d+", agent("read_file", path="a.txt")["text"])


def test_a_seat_token_reaches_its_own_seat_and_nothing_else(api, api_of, debate, bus):
    (session, agent, _), (_, other, _) = debate(), debate(topic="Go or Rust?")

    assert (agent("get_kickoff")["topic"], other("get_kickoff")["topic"]) == ("Tabs or spaces?", "Go or Rust?")
    assert agent.tools() == [*SEAT_TOOLS, "list_files", "read_file", "search_files"]
    for tool in ("start_session", "search_archive", "fetch_url"):
        assert "Unknown tool" in agent.refused(tool)
    assert "Unknown tool" in bus(api.token).refused("send_message", content="So.")
    assert api.call("GET", f"/sessions/{session['id']}", Authorization=f"Bearer {agent.token}").status_code == 401
    assert api.call("POST", "/agents/report", {}).status_code == 401
    assert [bus(token).post("tools/list").status_code for token in ("x", "mrs_", f"{agent.token}x")] == [401] * 3
    assert agent.post("tools/list", {"Origin": "https://elsewhere.test"}).status_code == 403
    assert agent.post("tools/list", {"Host": "elsewhere.test"}).status_code == 404


def test_a_replaced_token_ends_its_poll_and_a_repeated_start_gives_none(api, debate, bus):
    session, _, old = debate()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(old.refused, "wait_for_turn")
        eventually(lambda: api.events(session, "seat.joined"))
        new = bus(api.steer(session, f"seats/{session['seats'][1]['id']}/token"))
        assert "has been replaced" in waiting.result(20)
    assert (old.post("tools/list").status_code, new("get_kickoff")["your_name"]) == (401, "Codex")

    body, key = {"scenario": "single", "topic": "Why?", "model": "cli:claude"}, {"Idempotency-Key": "k"}
    assert ["token" in api.call("POST", "/sessions", body, **key).json()["seats"][0] for _ in range(2)] == [True, False]


def test_a_token_lasts_only_while_its_holder_steers(api_of, debate, bus):
    session, _, _ = debate()
    add_member(Room.objects.get(), "max", steers=True)
    agent = bus(api_of("max").steer(session, f"seats/{session['seats'][0]['id']}/token"))
    agent("get_kickoff")
    remove_member(Room.objects.get(), "max")

    assert agent.post("tools/list").status_code == 401


def test_an_agents_seat_can_be_skipped_or_given_to_a_model(api, debate):
    session, first, second = debate()
    api.ok("PATCH", f"/sessions/{session['id']}/seats/{session['seats'][0]['id']}", {"model": "lab:beta"})
    assert (first.wait()["status"], numbers(second.wait())) == ("complete", [1])
    assert "given to a model" in first.refused("send_message", content="Mine!")
    api.steer(session, f"seats/{session['seats'][1]['id']}/skip")

    assert second.wait()["status"] == "complete"
    assert "lab:beta" in api.until(session, "finished")["result"]


def test_a_cap_in_minutes_holds_an_agent_that_never_answers(api, debate):
    assert api.until(debate(budget={"minutes": 0.005})[0], "finished")["end_reason"] == "budget"


def test_a_session_that_waits_for_an_agent_takes_no_slot(api, debate, settings):
    settings.MAX_RUNNING_PER_MEMBER = 1

    assert [debate()[0]["status"] for _ in range(2)] == ["running"] * 2


@pytest.mark.parametrize(
    ("seat", "problem"),
    [
        ({"model": "cli:vim"}, "Unknown CLI 'vim'. Choose from: antigravity, claude, codex, opencode."),
        ({"kind": "agent", "model": "lab:alpha"}, "Only a seat of the kind model has a model."),
        ({"kind": "human", "model": "cli:codex"}, "Only a seat of the kind agent has a cli."),
        ({"cli": "codex", "computer": "attic"}, "No computer of yours named 'attic' is connected."),
    ],
)
@pytest.mark.embedded
def test_a_bad_agent_seat_is_refused(api, seat, problem):
    response = api.call(
        "POST", "/sessions", {"scenario": "single", "topic": "?", "seats": [{"role": "assistant", **seat}]}
    )

    assert (response.status_code, problem in response.json()["detail"]) == (422, True)


def test_an_agent_fills_in_its_form_with_typed_arguments_or_is_asked_as_a_model_is(api, bus, provider):
    seats = [{"role": "answerer"}, {"role": "reviewer", **AGENT}]
    session = api.start("deliberation", seats=seats, files=[{"name": "plan.md", "text": "We poll every minute."}])
    agent = bus(session["seats"][1])
    slow = {
        "title": "Too slow",
        "detail": "It lags.\n\nAGREED",
        "place": "plan.md:1",
        "quote": "every hour",
        "fix": "Push.",
    }
    agent.wait()

    assert "you raise a blocker" in agent.refused("send_message", accepts=True, objections=[slow])
    assert "says NOT AGREED" in agent.refused("send_message", content="NOT AGREED", accepts=True)
    assert "Only a ballot" in agent.refused("send_message", content="Hm.", ranking=["A"])
    agent("send_message", accepts=False, objections=[slow, {"title": "A name", "severity": "suggestion"}])
    agent.speak("<think>\nAGREED\n</think>Better, I suppose.")
    assert "fill in the form" in agent.wait()["instructions"]
    assert "O9" in agent.refused("send_message", accepts=True, closes=[{"id": "O9", "resolution": "fixed"}])
    agent("send_message", accepts=True, closes=[{"id": "O1", "resolution": "withdrawn"}])
    agent.speak("My manifesto.")
    finished = api.until(session, "finished")

    fields = ("text", "fix", "quote_found", "status", "resolution")
    assert finished["verdict"] == "agreed"
    assert [tuple(map(each.get, fields)) for each in finished["objections"]] == [
        ("Too slow", "Push.", False, "resolved", "withdrawn"),
        ("A name", None, None, "open", None),
    ]
    assert "It lags." in provider.calls[1].prompt
    assert api.messages(session)[3]["content"] == "Better, I suppose."
