import pytest

AGENTS = [{"role": "debater", "kind": "agent"}] * 2


@pytest.fixture
def debate(api, bus):
    def start(**fields):
        session = api.start(seats=AGENTS, rounds=2, **fields)
        return session, *map(bus, session["seats"])

    return start


def test_an_agent_runs_code_in_its_turn_and_the_other_sees_what_it_cites(api, debate):
    session, first, second = debate(tools=["run_python"])

    assert "only in your turn" in second.refused("run_python", code="print(1)")
    first.wait()
    assert "[E1]" in str(first("run_python", code="print('six ' + 'times', 6 * 61)"))
    first.speak("It is 366 [E1].")
    (message,) = second.wait()["messages"]
    assert "six times 366" in second.follow(message["evidence"][0])["text"]
    assert [each["id"] for each in api.items(session, "evidence")] == ["E1"]
    assert api.messages(session)[0]["evidence"] == [{"id": "E1", "found": True}]


def test_an_agent_must_check_first_or_say_why_it_cannot(api, debate):
    session, first, second = debate(check_first=True)

    assert "Begin this turn with a check" in str(first.wait())
    first.answer("run_python", {"wrong": "1"})
    assert "Nothing was posted" in first.refused("send_message", content="It is 358.")
    first("run_python", code="print(366)")
    first.speak("It is 366 [E2].")
    second.speak("Spaces look better.", nothing_to_check="It is a matter of taste.")
    assert [each["notes"] for each in api.messages(session)] == [
        [],
        ["It was to begin with a check, and found nothing to check: It is a matter of taste."],
    ]


def test_an_agent_cannot_read_evidence_that_no_posted_message_has(api, bus):
    seats = [{"role": role, "kind": "agent"} for role in ("member", "member", "member", "chair")]
    first, second, *_ = map(bus, api.start("council", seats=seats)["seats"])
    first.wait()
    first("run_python", code="print('a blind ' + 'count')")
    first.speak("It is 366 [E1].")

    assert "blind count" not in str(second.wait())
    assert "blind count" not in second.refused("read_more", part="E1")
    assert "blind count" in first("read_more", part="E1")["text"]


def test_agents_in_every_seat_check_a_rivals_evidence_and_the_chair_joins_and_adopts(api, bus):
    seats = [{"role": role, "kind": "agent"} for role in ("member", "member", "member", "chair")]
    session = api.start("council", seats=seats)
    first, second, third, chair = map(bus, session["seats"])
    first.wait()
    first("run_python", code="print('a blind ' + 'count', 366)")
    for agent, conclusion in ((first, "366"), (second, "358"), (third, "I make it 358")):
        agent.speak("My working.", conclusion=conclusion)
    chair.speak("MERGE: P2, P3")

    assert "read_more(part='E1', offset=0)" in second.wait()["instructions"]
    assert "blind count" in second("read_more", part="E1")["text"]
    for agent in (first, second, third):
        agent.speak("The program is right [E1].", conclusion="366")
    chair.speak("It is 366 [E1].", conclusion="366")
    finished = api.until(session, "finished")
    assert (finished["firmness"], finished["abandoned_positions"][0]["joined_in"]) == ("agreed_after_a_check", [4])
