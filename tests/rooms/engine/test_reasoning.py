"""Models that reason, at length and in silence."""

import json
import time

import pytest

from personas.providers.types import Kind
from rooms.actions.watchdog import report_stalls
from tests.scripted import Fail, Gate, Pause, Say
from tests.scripted.server import NOTHING, something_new
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")
COUNCIL = {"scenario": "council", "topic": "Why?", "model": "lab:alpha"}
SCENARIO = """---
format: debate
effort: low
max_output_tokens: 3000
seats: [{role: debater, effort: none, max_output_tokens: 700}, {role: debater}]
---"""


def reasons(tokens, text=something_new):
    """Out of sight, and before any word."""

    def script(call):
        taken = len(call.prompt) // 4
        if call.limit < tokens + 50:
            return Say(end="length", usage=(taken, call.limit))
        return Say(text(call), usage=(taken, tokens + 50))

    return script


def change(provider, **fields):
    vars(provider).update(fields)
    provider.save()


@pytest.mark.parametrize(("asked", "second"), [({}, ("low", 3000)), ({"effort": "high"}, ("high", 3000))])
def test_a_seats_own_word_holds_and_then_the_requests_and_a_fork_keeps_them(api, provider, asked, second):
    session = api.run("mine", scenario_source=SCENARIO, rounds=1, **asked)
    fork = api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 0}), "finished")

    assert [(call.body["reasoning_effort"], call.limit) for call in provider.calls] == [("none", 700), second] * 2
    assert [(seat["effort"], seat["max_output_tokens"]) for seat in fork["seats"]] == [("none", 700), second]


@pytest.mark.parametrize(("field", "value"), [("effort", "extreme"), ("max_output_tokens", 0)])
def test_a_bad_setting_is_refused_by_name(api, field, value):
    assert api.call("POST", "/sessions", {**COUNCIL, field: value}).json()["detail"].startswith(f"{field}: ")


@pytest.mark.parametrize(
    ("settings", "asked", "least", "most"),
    [
        ({}, {}, 8192, 8192),
        ({"context": 200_000}, {}, 16_384, 16_384),
        ({}, {"effort": "medium"}, 25_000, 32_000),
        ({"context": 32_768}, {"effort": "high"}, 25_000, 32_000),
        ({"context": 8192}, {"effort": "high"}, 7000, 8100),
        ({"check_models": False}, {"model": "lab:claude-sonnet-5-5"}, 32_000, 32_000),
        ({"max_output_tokens": 12_000}, {"effort": "high"}, 12_000, 12_000),
        ({"max_output_tokens": 12_000}, {"max_output_tokens": 50_000}, 50_000, 50_000),
    ],
)
def test_the_output_limit_follows_the_model(api, lab, provider, settings, asked, least, most):
    change(lab, **settings)
    api.run("single", **asked)

    assert least <= provider.calls[0].limit <= most


@pytest.mark.parametrize("kind", Kind)
def test_reasoning_that_uses_up_the_limit_is_tried_once_with_more_and_the_seat_keeps_that(api, lab, provider, kind):
    change(lab, kind=kind)
    provider.script = reasons(9000)
    session = api.run(rounds=2)

    assert (session["end_reason"], len(api.messages(session)), len(provider.calls)) == ("completed", 4, 5)


def test_a_reply_that_reasoning_left_no_room_for_is_not_posted_in_half(api, provider):
    provider.queue = [Say("The answer is", end="length", usage=(100, 8192)), "The answer is 366."]

    assert api.run("single")["result"] == "The answer is 366."


@pytest.mark.parametrize(("asked", "tries"), [({}, 2), ({"max_output_tokens": 4000}, 1)])
def test_reasoning_without_end_pauses_and_a_chosen_limit_is_never_raised(api, provider, asked, tries):
    provider.script = reasons(10**6)

    assert "Lower the effort" in api.until(api.start("single", **asked), "paused")["pause_reason"]
    assert len(provider.calls) == tries


def test_extraction_too_is_tried_with_more(api, provider, job_runner):
    provider.minutes = reasons(9000, lambda call: json.dumps(NOTHING))

    assert api.extracted(api.run("single"))["state"] == "done"
    assert [call.limit > 9000 for call in provider.extractions] == [False, True]


def test_a_turn_says_when_its_model_took_no_effort(api, provider):
    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "supported_parameters": ["tools"]}]}
    (message,) = api.messages(api.run("single", effort="high"))

    assert message["notes"] == ["The model does not take the effort high, so it ran as it does by itself."]


@pytest.mark.parametrize("scenario", ["council", "roundtable", "deliberation", "brainstorm", "debate", "collaboration"])
def test_a_session_that_reasons_its_budget_away_ends_with_a_result(api, lab, provider, scenario):
    lab.prices.create(model="alpha", input=8, output=40)
    provider.script = reasons(3000)
    session = api.run(scenario, budget={"usd": 0.5}, on_failure="fail")

    assert (session["end_reason"], "Point" in session["result"]) == ("budget", True)
    assert 0.2 < session["usage"]["usd"] <= 0.5


def test_the_estimate_and_the_closing_reserve_follow_what_the_team_has_seen(api, api_of, lab, provider):
    lab.prices.create(model="alpha", input=8, output=40)
    provider.script = reasons(3000)
    before = api.ok("POST", "/sessions/estimate", COUNCIL)
    api_of("max").run("single")
    after, without = (api.ok("POST", "/sessions/estimate", COUNCIL | each) for each in ({}, {"effort": "none"}))
    session = api.run("council", budget={"usd": 0.9})

    assert "Nobody has used lab:alpha yet: with reasoning, expect about $" in before["text"]
    assert after["usd"] - before["usd"] == pytest.approx(12 * 3000 * 40 / 10**6, rel=0.05)
    assert without["usd"] == before["usd"]
    assert (session["end_reason"], api.messages(session)[-1]["phase"]) == ("budget", "closing")
    assert not api.events(session, "turn.failed")


def test_an_effort_raises_the_estimate_before_any_use(api):
    tokens = [api.ok("POST", "/sessions/estimate", {**COUNCIL, "effort": each})["tokens"] for each in ("low", "high")]

    assert tokens[1] - tokens[0] == 12 * 4500


def test_silence_is_tried_again_only_once_and_is_paid_for(api, lab, provider):
    change(lab, first_token_seconds=0.2, max_output_tokens=1000)
    lab.prices.create(model="alpha", input=0, output=40)
    provider.script = lambda call: Say(Gate())
    session = api.until(api.start("single"), "paused")

    assert (len(provider.calls), session["usage"]["usd"], session["usage"]["estimated"]) == (2, 0.08, True)
    assert "no token within 0.6 s" in session["pause_reason"]


def test_the_watchdog_takes_tokens_for_life_and_silence_for_none(api, provider):
    gate = Gate()
    provider.queue = [Say(*[piece for n in range(40) for piece in (f"{n} ", Pause(0.1))], gate)]
    session = api.start("single")
    while not gate.reached.is_set():
        report_stalls(3)
        time.sleep(0.1)

    assert not api.events(session, "session.stalled")
    eventually(lambda: report_stalls(0.5) or api.events(session, "session.stalled"))
    gate.open()


def test_a_limit_that_cannot_really_rise_is_not_paid_for_twice(api, lab, provider):
    too_high = Fail(400, {"error": "max_tokens is too large: at most 8192"})
    provider.script = lambda call: too_high if call.model == "alpha" and call.limit > 8192 else reasons(10**6)(call)
    api.until(api.start("single", effort="high"), "paused")
    change(lab, context=32_768)
    api.until(api.start("single", effort="high", model="lab:beta"), "paused")

    assert [call.limit for call in provider.calls] == [32_000, 8192, 32_000]


def test_a_second_call_that_reasons_without_end_ends(api, lab, provider):
    change(lab, context=16_384)

    def script(call):
        if "response_format" in call.body:
            return Fail(400, {"error": "No schemas here"})
        return reasons(10**6)(call) if len(call.chat) > 2 and call.seat != "Software Architect" else "Hard to say."

    provider.script = script
    assert api.run("deliberation", rounds=1, effort="high")["verdict"] == "no_agreement"
    assert len(provider.calls) < 8


@pytest.mark.parametrize("kind", [Kind.OPENAI_COMPATIBLE, Kind.ANTHROPIC])
def test_reasoning_that_goes_back_with_a_tools_result_is_reserved_as_input(api, lab, provider, kind):
    change(lab, kind=kind)
    lab.prices.create(model="alpha", input=8, output=40)
    provider.queue = [Say(reasoning="Hm.", calls=[("list_files", {})], usage=(600, 12_000))]
    provider.script = lambda call: Say("Done.", usage=(12_700 if call.results else 700, call.limit))
    session = api.run("single", effort="high", files=[{"name": "a.txt", "text": "A"}], budget={"usd": 1.9})

    assert (bool(provider.calls[1].results), session["usage"]["usd"] <= 1.9) == (True, True)


def test_what_one_seat_has_needed_the_next_is_given_at_once(api, provider):
    provider.script = reasons(40_000)
    api.run(rounds=1)

    assert [call.limit for call in provider.calls] == [8192, 64_000, 64_000]
