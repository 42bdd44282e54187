import json

import pytest

from personas.providers.types import Kind
from rooms.actions.checkups import check_provider
from rooms.models import Defaults, MonthlyUsage
from tests.scripted import Fail, Raw, Say, use

WHOLE = json.dumps(
    {
        "choices": [{"message": {"content": "1, 2"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 9, "total_tokens": 12},
    }
)


def healthy(call):
    if call.tools and not call.results:
        return use("read_file", path="notes.txt")
    if "JSON" in call.prompt:
        return '{"answer": "Paris"}'
    taken = len(call.prompt) // 4
    return Say("OK", reasoning="Hm." * ("17" in call.prompt), usage=(taken, 5), cached=taken // 2)


def statuses(checkup):
    return {row.name: row.status for row in checkup.rows if row.status != "ok"}


@pytest.fixture
def known(lab, provider):
    lab.context = 100_000
    lab.save()
    lab.prices.create(model="alpha", input=10, output=50)
    provider.script = healthy
    return lab


@pytest.mark.parametrize("kind", Kind)
def test_a_healthy_provider_passes_on_every_protocol_and_the_cost_is_counted(known, team, kind):
    known.kind = kind
    known.save()
    checkup = check_provider("lab", "alpha", by=team["ada"])
    month = MonthlyUsage.objects.get(user=team["ada"])

    assert statuses(checkup) == ({"cache": "note"} if kind is Kind.OLLAMA else {})
    assert (month.usd, month.calls, 0 < checkup.usd < 0.25) == (checkup.usd, 8, True)


@pytest.mark.parametrize(
    ("when", "reply", "part"),
    [
        ("1 to 20,", Raw(WHOLE), "streaming"),
        ("1 to 20,", Say("1, 2", usage=None), "usage"),
        ("1 to 20,", Say("1, 2", usage=(9, 0)), "usage"),
        ("1 to 200", Say("1, 2", usage=(9, 600)), "usage"),
        ("read_file", "The word is apple.", "tools"),
        ("read_file", Fail(400, {"error": "alpha does not support tools"}), "tools"),
        ("JSON", "Paris.", "schema"),
        ("JSON", Fail(400, {"error": "response_format is unavailable"}), "schema"),
        ("17 times", Fail(403), "reasoning"),
        ("Line 1 ", Say("OK", usage=(600, 1)), "cache"),
    ],
)
def test_each_fault_fails_its_own_row_with_a_remedy(known, provider, when, reply, part):
    provider.script = lambda call: reply if when in call.prompt else healthy(call)
    checkup = check_provider("lab", "alpha", by=None)

    assert (statuses(checkup), checkup.passed) == ({part: "fail"}, False)
    assert all(row.remedy for row in checkup.rows if row.status == "fail")


def test_what_is_merely_unknown_is_a_note_and_the_panels_model_is_the_one_tried(lab, provider):
    Defaults.change(panel=["lab:beta"])
    provider.script = healthy
    checkup = check_provider("lab", "", by=None)

    assert (checkup.model, checkup.passed, checkup.usd) == ("lab:beta", True, None)
    assert statuses(checkup) == {"window": "note", "price": "note"}


def test_the_page_is_offered_where_providers_are_set_up(known, pages_of):
    admin, link = pages_of("ada"), "/settings/provider-check/?model=lab"

    assert link in admin.get("/settings/setup/provider/").text
    assert link in admin.get(f"/admin/personas/provider/{known.pk}/change/").text
    assert "It called a tool" in admin.post("/settings/provider-check/", {"model": "lab:alpha"}).text
    assert "Unknown provider" in admin.post("/settings/provider-check/", {"model": "gone"}).text


def test_the_command_exits_with_1_on_a_bad_key_and_doctor_offers_it(installed, provider):
    provider.script = healthy
    assert "cost unknown" in installed.run("provider", "check", "lab").stdout
    provider.script = lambda call: Fail(401, {"error": "Bad key"})
    report = json.loads(installed.run("provider", "check", "lab", "--json", status=1).stdout)

    assert (report["ok"], [row["status"] for row in report["checks"]]) == (False, ["fail", *["skipped"] * 8])
    assert "Check the key" in report["checks"][0]["remedy"]
    assert "provider check lab" in installed.run("doctor").stdout


def test_a_model_that_always_reasons_at_length_passes(known, provider):
    provider.script = lambda call: Say(end="length", usage=(9, call.limit)) if call.limit < 3000 else healthy(call)

    assert check_provider("lab", "alpha", by=None).passed
