import json
import time
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup

from meetingroom.lib.tokens import estimate_tokens
from rooms.models import Defaults, MonthlyCap, MonthlyUsage, Session
from tests.scripted import Gate, Say
from tests.scripted.server import NOTHING, something_new
from tests.waiting import eventually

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


def test_a_monthly_cap_holds_across_sessions_and_deleted_rooms(api, team, pages_of, provider):
    cap = MonthlyCap.objects.create(user=team["mel"], usd=1)
    gate, greedy = Gate(), provider.script
    provider.script = lambda call: Say(gate, *(reply := greedy(call)).pieces, usage=reply.usage)
    started = [api.start("roundtable", rounds=20) for _ in range(3)]  # before the first has spent it all
    gate.open()
    sessions = [api.until(session, "finished") for session in started]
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

    assert (estimate["turns"], "$1.00 is left of your monthly cap" in estimate["text"]) == (12, True)
    assert api.call("POST", "/sessions", START).status_code == 429


def test_stopped_calls_count_toward_the_month_at_the_most_that_they_may_cost(api, team, provider, pages_of):
    MonthlyCap.objects.create(user=team["mel"], usd=Decimal("1.6"))
    provider.script = lambda call: Say(Gate())
    while (started := api.call("POST", "/sessions", {**START, "scenario": "single"})).status_code == 201:
        eventually(lambda: len(provider.calls) == Session.objects.count())
        api.steer(started.json(), "stop")
    billed = sum(len(call.prompt) // 4 * 10 + call.limit * 50 for call in provider.calls) / 10**6
    page = pages_of("mel").get("/usage/")

    assert (started.status_code, len(provider.calls)) == (429, 4)
    assert billed <= page.context["spent"] <= Decimal("1.6")
    assert "$1.60 of the total is for calls that were stopped" in page.text


def test_a_maker_that_stops_when_we_hang_up_is_counted_by_the_time(api, provider, monkeypatch):
    monkeypatch.setattr("personas.providers.billing._STOP_AT_ONCE", ("127.0.0.1",))
    provider.queue = [Say(gate := Gate())]
    session = api.start("single", effort="high")
    gate.wait_until_reached()

    assert 2500 <= api.steer(session, "stop")["usage"]["output_tokens"] < provider.calls[0].limit / 2


def test_an_interrupt_does_not_use_up_the_budget_of_a_model_with_a_high_limit(api, lab, provider):
    lab.prices.create(model="claude-opus-5-5", input=5, output=25)
    provider.pages["/v1/models"]["data"].append({"id": "claude-opus-5-5"})
    provider.script, provider.queue = something_new, [Say(Gate()) for _ in range(3)]
    session = api.start("council", model="lab:claude-opus-5-5")
    eventually(lambda: len(provider.calls) == 3)
    api.ok("POST", f"/sessions/{session['id']}/boss", {"content": "In euros.", "interrupt": True})

    assert api.until(session, "finished")["end_reason"] == "completed"


def test_an_extraction_whose_room_is_deleted_is_still_counted(api, provider, job_runner):
    provider.script, gate = something_new, Gate()
    provider.minutes = lambda call: Say(gate)
    session = api.run("single")
    gate.wait_until_reached()
    api.ok("DELETE", f"/rooms/{session['room']}")

    assert MonthlyUsage.objects.get().output_tokens == 20 + provider.extractions[0].limit


@pytest.mark.parametrize("lowered", ["own", "monthly_usd", "session_usd"])
@pytest.mark.parametrize("paused", [False, True])
def test_lowering_a_cap_holds_a_session_that_has_begun(api, team, provider, lowered, paused):
    provider.queue = [Say(gate := Gate(), "Tabs.", usage=(100, 200))]
    session = api.start()
    gate.wait_until_reached()
    if paused:
        api.steer(session, "pause")
    MonthlyCap.objects.create(user=team["mel"], usd=0) if lowered == "own" else Defaults.change(**{lowered: 0})
    gate.open()
    if paused:
        eventually(lambda: api.messages(session))
        api.steer(session, "resume")
    session = api.until(session, "finished")

    assert (session["end_reason"], len(provider.calls), "Tabs." in session["result"]) == ("budget", 1, True)


def test_a_new_monthly_cap_pauses_a_session_whose_price_is_unknown(api, team, provider):
    provider.queue = [Say(gate := Gate(), "Tabs.")]
    session = api.start(model="lab:beta")
    gate.wait_until_reached()
    MonthlyCap.objects.create(user=team["mel"], usd=5)
    gate.open()

    assert "a monthly cap cannot be kept" in api.until(session, "paused")["pause_reason"]
    assert len(provider.calls) == 1


def test_a_price_that_goes_missing_is_no_way_past_the_cap(api, lab, provider):
    provider.queue = [Say(gate := Gate(), "Tabs.")]
    session = api.start(rounds=20, budget={"usd": 1})
    gate.wait_until_reached()
    lab.prices.all().delete()
    gate.open()
    session = api.until(session, "finished")

    assert (session["end_reason"], 0.5 < session["usage"]["usd"] <= 1) == ("budget", True)


@pytest.mark.parametrize(("cap", "status"), [("own", 429), ("session_usd", 422), ("given", 422)])
def test_a_cap_of_nothing_allows_free_models_and_no_others(api, lab, team, provider, cap, status):
    lab.prices.create(model="gamma", input=0, output=0)
    provider.script, budget = something_new, {"usd": 0} if cap == "given" else None
    if cap == "own":
        MonthlyCap.objects.create(user=team["mel"], usd=0)
    elif cap == "session_usd":
        Defaults.change(session_usd=0)

    assert api.run(model="lab:gamma", rounds=1, budget=budget)["end_reason"] == "completed"
    assert api.call("POST", "/sessions", {**START, "budget": budget}).status_code == status
    assert api.call("POST", "/sessions", {**START, "model": "lab:beta", "budget": budget}).status_code == 422


def test_usage_has_a_total_and_for_an_admin_each_members_cap(api, api_of, team, provider, pages_of):
    Defaults.change(monthly_usd=20)
    MonthlyCap.objects.create(user=team["mel"], usd=7)
    provider.script = lambda call: Say("Tabs.", usage=(1000, 1000))
    for each in (api, api_of("ada")):
        each.run("single")
    rows = {
        name: [
            row.get_text(" ", strip=True)
            for row in BeautifulSoup(pages_of(name).get("/usage/").text, "html.parser").select("tr")
        ]
        for name in ("ada", "mel")
    }

    assert {"Total $0.12 2 2,000 2,000", "mel $0.06 $7.00 1 1,000 1,000", "max $0.00 $20.00 0 0 0"} <= set(rows["ada"])
    assert rows["mel"][1:] == ["lab:alpha $0.06 1 1,000 1,000", "Total $0.06 1 1,000 1,000"]


def test_a_session_waits_for_what_the_members_extraction_has_reserved(api, team, provider, job_runner):
    MonthlyCap.objects.create(user=team["mel"], usd=1)
    provider.script, gate = something_new, Gate()
    provider.minutes = lambda call: Say(gate, json.dumps(NOTHING))
    api.run("single", effort="low")
    gate.wait_until_reached()
    second = api.start("single", extract=False)
    time.sleep(0.5)
    gate.open()

    assert api.until(second, "finished")["end_reason"] == "completed"


def test_streams_that_keep_breaking_pause_the_session_before_they_spend_its_budget(api, provider):
    provider.script = lambda call: Say("Half a", end=None)

    assert "broke off" in api.until(api.start(), "paused")["pause_reason"]
    assert len(provider.calls) == 2
