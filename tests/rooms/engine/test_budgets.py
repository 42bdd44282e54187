from decimal import Decimal

import pytest

from meetingroom.lib.tokens import estimate_tokens
from rooms.models import MonthlyCap
from tests.scripted import Gate, Say
from tests.scripted.server import something_new

pytestmark = pytest.mark.usefixtures("engine")
START = {"scenario": "roundtable", "topic": "Why?", "model": "lab:alpha", "rounds": 20}


@pytest.fixture(autouse=True)
def _greedy_and_priced(lab, provider):
    """Each call uses its whole output limit."""
    lab.prices.create(model="alpha", input=10, output=50)
    provider.script = lambda call: Say(
        something_new(call), usage=(estimate_tokens(call.prompt), call.body["max_tokens"])
    )


@pytest.mark.parametrize("budget", [{"tokens": 9000}, {"tokens": 60_000}, {"usd": 0.3}, {"usd": 1.5}])
def test_a_cap_is_not_passed_even_by_parallel_calls_and_the_closing_turn_is_still_written(api, budget):
    session = api.run("roundtable", rounds=20, budget=budget)
    used = {
        "usd": session["usage"]["usd"],
        "tokens": session["usage"]["input_tokens"] + session["usage"]["output_tokens"],
    }

    assert all(cap / 2 < used[name] <= cap for name, cap in budget.items())
    assert (session["end_reason"], api.messages(session)[-1]["phase"]) == ("budget", "closing")


def test_a_budget_too_small_for_any_call_makes_none_and_says_so(api, provider):
    session = api.run(budget={"tokens": 10})

    assert (session["end_reason"], provider.calls) == ("budget", [])
    assert "budget of 10 tokens was reached" in session["result"]


def test_time_runs_out_on_a_stuck_call_and_what_was_said_is_the_result(api, provider):
    provider.queue = ["Tabs.", Say(Gate())]
    session = api.run(budget={"minutes": 0.05})

    assert (session["end_reason"], "Tabs." in session["result"]) == ("budget", True)
    assert provider.calls[1].hung_up.wait(30)


def test_an_unknown_price_gets_a_cap_in_tokens_and_refuses_one_in_money(api):
    priced, unpriced = (
        api.ok("POST", "/sessions/estimate", {**START, "model": f"lab:{name}"}) for name in ("alpha", "beta")
    )
    refusal = api.call("POST", "/sessions", {**START, "model": "lab:beta", "budget": {"usd": 1}})

    assert (priced["turns"], priced["usd"] > 0, priced["budget"]) == (
        62,
        True,
        {"usd": 2, "tokens": None, "minutes": None},
    )
    assert (unpriced["usd"], unpriced["budget"]["tokens"]) == (None, 1_000_000)
    assert refusal.json()["detail"].startswith("budget.usd: The price of lab:beta is unknown")


def test_a_monthly_cap_holds_across_sessions_and_deleted_rooms(api, team, pages_of):
    cap = MonthlyCap.objects.create(user=team["mel"], usd=1)
    sessions = [api.until(session, "finished") for session in [api.start("roundtable", rounds=20) for _ in range(3)]]
    spent = sum(session["usage"]["usd"] for session in sessions)
    for session in sessions:
        api.ok("DELETE", f"/rooms/{session['room']}")
    cap.usd = Decimal("0.5")
    cap.save()

    assert 0.5 < spent <= 1 + 1e-9
    assert api.call("POST", "/sessions", START).status_code == 429
    assert [f"${spent:.2f}" in pages_of(name).get("/usage/").text for name in ("ada", "mel", "max")] == [
        True,
        True,
        False,
    ]


def test_the_estimate_counts_a_split_ballot_and_says_what_is_left_of_the_month(api, lab, team):
    lab.prices.create(model="lab:beta", input=10, output=50)
    cap = MonthlyCap.objects.create(user=team["mel"], usd=1)
    estimate = api.ok("POST", "/sessions/estimate", {**START, "scenario": "council", "model": "lab:beta"})
    cap.usd = Decimal("0.01")
    cap.save()

    assert (estimate["turns"], "$1.00 is left of your monthly cap" in estimate["text"]) == (13, True)
    assert api.call("POST", "/sessions", START).status_code == 429
