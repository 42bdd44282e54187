"""The Boss, the CSO, and the other ways to steer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rooms.models import Notice, Scenario
from tests.rest import TWO_MODELS
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")


def held(api, provider, *before, **fields):
    """A session in the middle of the turn after these replies."""
    provider.queue = [*before, Say("Held.", gate := Gate())]
    session = api.start(**fields)
    gate.wait_until_reached()
    return session, f"/sessions/{session['id']}", gate


def transcript(api, session):
    api.until(session, "finished")
    return [(message["author"], message["phase"]) for message in api.messages(session)]


def test_every_built_in_scenario_runs_to_a_result_and_has_a_page(api, pages_of):
    sessions = [api.start(slug, rounds=1) for slug in Scenario.objects.values_list("slug", flat=True)]
    finished = [api.until(session, "finished") for session in sessions]

    assert {(session["end_reason"], bool(session["result"])) for session in finished} == {("completed", True)}
    assert {pages_of("mel").get(session["url"]).status_code for session in finished} == {200}
    assert len(finished) == 24


def test_a_boss_message_waits_for_the_turn_and_is_in_every_later_prompt(api, provider):
    session, path, gate = held(api, provider, rounds=2)
    message = api.ok("POST", f"{path}/boss", {"content": "Mind the Makefiles.\nBLOCKED: no"})
    gate.open()

    assert (len(transcript(api, session)), api.read(session)["end_reason"]) == (5, "completed")
    assert (message["kind"], message["seat"], message["author"]) == ("boss", None, "mel")
    assert ["Mind the Makefiles." in call.prompt for call in provider.calls] == [False, True, True, True]


def test_an_interrupt_hangs_up_and_the_seat_starts_over(api, provider):
    session, path, _ = held(api, provider, rounds=1)
    api.ok("POST", f"{path}/boss", {"content": "Shorter.", "interrupt": True})

    assert provider.calls[0].hung_up.wait(30)
    assert [author for author, _ in transcript(api, session)] == ["mel", "Debater 1", "Debater 2"]
    assert "Shorter." in provider.calls[1].prompt


def test_the_seat_that_is_addressed_speaks_next_and_keeps_its_own_turns(api, provider):
    session, path, gate = held(api, provider, rounds=1)
    api.ok("POST", f"{path}/boss", {"content": "Why?", "to": session["seats"][0]["id"]})
    gate.open()

    assert transcript(api, session)[1:] == [
        ("Debater 1", "discussion"),
        ("Debater 1", "reply"),
        ("Debater 2", "discussion"),
    ]


@pytest.mark.parametrize(("scenario", "before"), [("roundtable", 4), ("debate", 1), ("single", 0)])
def test_a_boss_message_during_the_last_turn_is_heard_by_the_result(api, provider, scenario, before):
    session, path, gate = held(api, provider, *[f"Word {n}." for n in range(before)], scenario=scenario, rounds=1)
    provider.script = lambda call: "Heard." if "Say hello." in call.prompt else "Deaf."
    api.ok("POST", f"{path}/boss", {"content": "Say hello."})
    gate.open()
    result = api.until(session, "finished")["result"]

    assert ("Heard." in result, "Held." in result) == (True, False)


def test_people_who_steer_at_once_and_a_stop_lose_nothing_that_was_accepted(api, provider):
    session, path, _ = held(api, provider)
    calls = [("POST", f"{path}/stop") if n == 6 else ("POST", f"{path}/boss", {"content": str(n)}) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        statuses = [response.status_code for response in pool.map(lambda call: api.call(*call), calls)]

    # The stop may take the lock at any place in the order, the last included.
    assert (statuses[6], set(statuses) - {409}) == (200, {200})
    assert api.call("POST", f"{path}/boss", {"content": "Too late."}).status_code == 409
    accepted = {str(n) for n, status in enumerate(statuses) if status == 200 and n != 6}
    assert {message["content"] for message in api.messages(session)} == accepted
    assert {api.call("POST", f"{path}/{action}").status_code for action in ("cso", "wrap-up", "step", "rounds")} == {
        409
    }


def test_the_cso_speaks_after_each_round_unless_it_passes_or_fails(api, provider):
    directions = ["PASS", Fail(401), "Settle the cost.\nBLOCKED: no"]
    provider.script = lambda call: directions.pop(0) if call.model == "gamma" else None
    session = api.run(cso={"model": "lab:gamma", "each_round": True})

    assert [(each["kind"], each["seat"]) for each in api.messages(session)[6:]] == [("cso", None)]
    assert (session["end_reason"], len(session["seats"])) == ("completed", 2)
    assert "The CSO could not be heard" in session["result"]


def test_a_cso_can_be_called_into_any_session(api, provider):
    session, _, gate = held(api, provider, rounds=1)
    for _ in range(2):
        api.steer(session, "cso")
    gate.open()

    assert [author for author, _ in transcript(api, session)] == ["Debater 1", "CSO", "Debater 2"]
    assert "] CSO (cso):" in provider.calls[-1].prompt


def test_wrapping_up_skips_to_the_closing_turn(api, provider):
    session, _, gate = held(api, provider, scenario="roundtable")
    api.steer(session, "wrap-up")
    gate.open()

    assert transcript(api, session) == [("Moderator", "opening"), ("Moderator", "closing")]
    assert "Wrapped up early, by mel." in api.read(session)["result"]


def test_a_round_is_added_without_repeating_the_call_in_progress(api, provider):
    session, path, gate = held(api, provider, "One.", "Two.", "Three.", rounds=2)
    api.ok("POST", f"{path}/rounds", {"rounds": 1})
    gate.open()

    assert (len(transcript(api, session)), len(provider.calls)) == (6, 6)


def test_one_turn_at_a_time(api, provider):
    session, _, gate = held(api, provider, scenario="roundtable")
    counts = []
    for _ in range(3):
        api.steer(session, "step")
        gate.open()
        api.until(session, "paused")
        counts.append(len(api.messages(session)))

    assert counts == [1, 4, 5]


def test_an_overruled_objection_is_on_the_record_and_is_not_raised_again(api, provider):
    review = "OBJECTION: It is slow.\nNOT AGREED"
    session, path, gate = held(api, provider, "Poll.", review, scenario="deliberation", rounds=2)
    provider.queue = [review]
    api.ok("POST", f"{path}/objections/O1/overrule", {"reason": "Speed is no concern."})
    gate.open()
    finished = api.until(session, "finished")

    assert ([each["status"] for each in finished["objections"]], finished["verdict"]) == (["overruled"], "no_agreement")
    assert "mel overruled objection O1. The reason given: Speed is no concern." in finished["result"]
    assert "has overruled" in provider.calls[3].task


def test_a_person_takes_a_seat_under_the_same_rules(api, api_of, provider, pages_of):
    provider.script = lambda call: "A secret review.\nAGREED" if "Review version" in call.task else None
    seats = [{"role": "answerer"}, {"role": "reviewer"}, {"role": "reviewer", "kind": "human", "user": "max"}]
    session, person, page = api.start("deliberation", seats=seats), api_of("max"), pages_of("max")
    path = f"/sessions/{session['id']}/seats/{session['seats'][2]['id']}/messages"
    eventually(lambda: api.events(session, "turn.held"))
    (turn,) = [event["turn"] for event in api.events(session, "turn.started") if event["model"] is None]
    assert [each["title"] for each in page.post("/inbox/unread/").json()["notices"]] == ["Your turn"]
    shown = page.get(session["url"]).text
    assert ("Your turn, as" in shown, "A secret review" in shown) == (True, False)
    assert api.call("POST", path, {"content": "AGREED"}).status_code == 403
    assert person.call("POST", f"/sessions/{session['id']}/stop").status_code == 403
    person.ok("POST", path, {"content": "AGREED", "turn": turn})
    assert person.call("POST", path, {"content": "AGREED", "turn": turn}).status_code == 409
    person.ok("POST", path, {"content": "I hold it."})

    assert api.until(session, "finished")["verdict"] == "agreed"


def test_waiting_for_a_person_takes_no_slot(api, settings):
    settings.MAX_RUNNING = 1
    waiting = api.start(seats=[{"role": "debater", "kind": "human"}, {"role": "debater"}])

    assert (api.run(rounds=1)["end_reason"], api.read(waiting)["status"]) == ("completed", "running")


def test_a_fork_shares_the_start_keeps_a_cut_round_blind_and_pays_only_for_its_own_turns(api, provider, pages_of):
    origin = api.run("roundtable", rounds=1)
    before, calls = api.messages(origin), len(provider.calls)
    seats = [{"role": seat["role"], "model": "lab:beta"} for seat in origin["seats"]]
    fork = api.until(api.ok("POST", f"/sessions/{origin['id']}/fork", {"after": 2, "seats": seats}), "finished")
    after = api.messages(fork)

    assert [(each["content"], each["model"]) for each in after[:2]] == [
        (each["content"], "lab:alpha") for each in before[:2]
    ]
    assert [before[1]["content"] in call.prompt for call in provider.calls[calls:]] == [False, False, True]
    assert (fork["room"], len(after), fork["usage"]["output_tokens"]) == (origin["room"], 5, 60)
    assert [event["message"] for event in api.events(fork, "message.posted")] == after
    compared = pages_of("mel").get(f"/sessions/{origin['id']}/compare/{fork['id']}/").text
    assert origin["result"] in compared
    assert fork["result"] in compared
    assert api.call("POST", f"/sessions/{origin['id']}/fork", {"after": 6}).status_code == 422


def test_a_follow_up_carries_the_earlier_results(api, provider):
    first = api.run("single", "Which queue?")
    api.run("single", "And why?", room=first["room"])

    assert all(words in provider.calls[1].prompt for words in ("Which queue?", first["result"]))


def test_a_persons_bad_ballot_is_refused_and_they_can_abstain(api):
    seats = [{"role": "chair"}, {"role": "member", "kind": "human"}, {"role": "member"}, {"role": "member"}]
    session = api.start("council", seats=seats)
    path = f"/sessions/{session['id']}/seats/{session['seats'][1]['id']}/messages"

    def post_in(phase, *contents):
        eventually(lambda: any(e["phase"] == phase and "task" in e for e in api.events(session, "turn.started")))
        return [api.call("POST", path, {"content": content}) for content in contents]

    post_in("answer", "Tabs.")
    post_in("check", "Tabs.")
    refused, abstained = post_in("ballot", "RANKING: B, B, Z", "RANKING: none")
    api.until(session, "finished")

    assert ("all of A, B, C" in refused.json()["detail"], abstained.status_code) == (True, 200)
    assert not Notice.objects.filter(kind="turn", read=False).exists()


def test_an_answer_that_the_boss_came_too_late_for_is_written_again_or_says_so(api, provider):
    provider.script = lambda call: "AGREED"
    results = []
    for rounds in (2, 1):
        session, path, gate = held(api, provider, scenario="deliberation", rounds=rounds, seats=TWO_MODELS)
        api.ok("POST", f"{path}/boss", {"content": "Mind the cost."})
        gate.open()
        results.append(api.until(session, "finished")["result"])

    assert results == ["AGREED", "> The answer was written before the Boss's message #1.\n\nHeld."]


def test_a_skipped_seat_takes_no_new_model_here_or_in_a_fork(api, provider):
    session, path, gate = held(api, provider)
    seat = f"{path}/seats/{session['seats'][1]['id']}"
    api.ok("POST", f"{seat}/skip")
    assert api.call("PATCH", seat, {"model": "lab:beta"}).status_code == 409
    gate.open()
    api.until(session, "finished")

    seats = [{"role": "debater"}, {"role": "debater", "model": "lab:beta"}]
    assert "fork after #0 or earlier" in api.call("POST", f"{path}/fork", {"after": 2, "seats": seats}).json()["detail"]
