"""The second call, and what an objection keeps on its way to every surface."""

import json
from datetime import UTC, datetime

import pytest

from personas.providers.types import Kind
from tests.pages import html_of
from tests.rest import TWO_MODELS
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")
PLAN = [{"name": "plan.md", "text": "We poll every minute."}]
PROSE = "It would lag, I fear."
SLOW = {"title": "Too slow", "detail": "- It lags.", "place": "plan.md:1", "quote": "every hour", "fix": "Push them."}
REJECTS = json.dumps({"objections": [{**SLOW, "severity": "blocker"}], "accepts": False})


def deliberate(api, provider, *replies, **fields):
    provider.queue = ["Poll.", *replies]
    return api.run("deliberation", seats=TWO_MODELS, **{"rounds": 1, **fields})


@pytest.mark.parametrize("kind", Kind)
def test_the_same_seat_fills_in_its_form_under_a_schema_and_the_call_is_counted(api, lab, provider, pages_of, kind):
    lab.kind = kind
    lab.save()
    session = deliberate(api, provider, PROSE, Say(REJECTS, usage=(700, 33)), files=PLAN)
    (_, review, second, *_), message = provider.calls, api.messages(session)[1]

    assert (second.model, second.tools, bool(review.tools)) == (review.model, [], True)
    assert second.chat[:-1] == [*review.chat, ("assistant", PROSE)]
    assert '"additionalProperties": false' in json.dumps(second.body)
    assert (message["content"], message["form"]["source"], message["form"]["accepts"]) == (PROSE, "second_call", False)
    assert session["usage"]["output_tokens"] == 4 * 20 + 33
    assert len(api.ok("GET", f"/sessions/{session['id']}/messages/2/requests")["requests"]) == 2
    assert "733 tokens" in pages_of("mel").get(session["url"]).text


def test_a_provider_that_takes_no_schema_is_asked_in_marker_lines(api, provider):
    session = deliberate(api, provider, PROSE, Fail(400, {"error": {"message": "response_format?"}}), "AGREED")

    assert ("response_format" in provider.calls[3].body, "marker lines" in provider.calls[3].task) == (False, True)
    assert session["verdict"] == "agreed"


def test_a_second_call_that_fails_is_no_acceptance_and_holds_nothing_up(api, provider):
    session = deliberate(api, provider, PROSE, Fail(503), Fail(400), Fail(400))

    assert (session["verdict"], [each["detail"] for each in session["objections"]]) == ("no_agreement", [PROSE])
    assert "Something broke" in api.messages(session)[1]["notes"][0]


def test_a_budget_with_no_room_for_the_second_call_leaves_no_acceptance(api, provider):
    session = deliberate(api, provider, Say(PROSE, usage=(100, 9000)), budget={"tokens": 9500})

    assert (session["end_reason"], session["verdict"], len(provider.calls)) == ("budget", "no_agreement", 2)


def test_wrapping_up_lets_a_review_in_progress_get_its_form(api, provider):
    provider.queue = ["Poll.", Say("Fine by me.", gate := Gate()), '{"objections": [], "accepts": true}']
    session = api.start("deliberation", seats=TWO_MODELS)
    gate.wait_until_reached()
    api.steer(session, "wrap-up")
    gate.open()

    assert api.until(session, "finished")["verdict"] == "agreed"


@pytest.mark.parametrize(
    "replies", [[PROSE, REJECTS], ["OBJECTION: Too slow\n\nplan.md:1 `every hour`\n\n- It lags.\n\nFix: Push them."]]
)
def test_every_surface_has_all_of_an_objection_and_marks_its_invented_quote(api, provider, pages_of, client, replies):
    session = deliberate(api, provider, *replies, files=PLAN)
    path, mel = f"/sessions/{session['id']}", pages_of("mel")
    fork = api.until(api.ok("POST", f"{path}/fork", {"after": 2}), "finished")
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
    room = html_of(mel.get(session["url"]))
    surfaces = {
        "result": session["result"].partition("## Objections")[2],
        "fork": fork["result"].partition("## Objections")[2],
        "outcome": room.partition('<ul class="objections">')[2].partition("</ul> </div>")[0],
        "rail": room.partition('data-region="ledger"')[2],
        "compare": mel.get(f"{path}/compare/{fork['id']}/").text.partition('<ul class="objections">')[2],
        "record": api.call("GET", f"{path}/export.adr.md").text.rpartition("## Objections")[2],
        "export": api.call("GET", f"{path}/export.md").text.partition("\n## Objections")[2].partition("\n## ")[0],
        "mirror": client.get(f"/mirror/{session['id']}/").text.partition('<ul class="objections">')[2],
    }

    for name, text in surfaces.items():
        assert all(words in text for words in ("Too slow", "It lags.", "Push them.", "quote not found")), name
    assert "/files/" not in surfaces["mirror"]
    fields = ("text", "severity", "path", "line", "quote", "quote_found", "fix")
    assert [tuple(map(each.get, fields)) for each in session["objections"]] == [
        ("Too slow", "blocker", "plan.md", 1, "every hour", False, "Push them.")
    ]


def test_sarif_has_the_detail_and_the_fix_and_a_defence_is_not_garbled(api, provider):
    finding = "OBJECTION: [blocker] a.py:1 `x = 2` is wrong.\n\n1. Run it.\n\nFix: Use 3."
    provider.script = lambda call: {"Breaker": finding, "Maintainer": "**O1: Concede.** It *is*: a.py:1 `y = 9`"}.get(
        call.seat, "AGREED"
    )
    session = api.run("code-review", rounds=1)
    (result,) = api.ok("GET", f"/sessions/{session['id']}/export.sarif")["runs"][0]["results"]

    assert result["message"]["text"].split("\n\n") == [
        "O1, Breaker: a.py:1 `x = 2` is wrong.",
        "1. Run it.",
        "**Fix:** Use 3.",
        "The defence: Concede. It *is*: a.py:1 `y = 9`",
        "(Its quote of a.py:1 was not found.)",
    ]


def test_a_forms_quote_is_placed_by_its_file_or_said_to_be_unchecked(api, provider):
    listed = [{**SLOW, "place": "plan.md", "quote": "every minute"}, {"title": "Vague", "quote": "made up"}]
    first, second = deliberate(api, provider, PROSE, json.dumps({"accepts": False, "objections": listed}), files=PLAN)[
        "objections"
    ]

    assert (first["path"], first["line"], first["quote_found"]) == ("plan.md", 1, True)
    assert "not checked): `made up`" in second["detail"]


def test_reasoning_gives_no_verdict_and_reaches_no_other_seat(api, provider):
    review = "<reasoning>\nhush\nAGREED\n</reasoning>\nIt lags."
    session = deliberate(api, provider, review, review, "Push.", review, review, rounds=2)

    assert session["verdict"] == "no_agreement"
    assert not any("hush" in call.prompt for call in provider.calls)


def test_a_review_that_loops_is_cut_says_so_and_does_not_accept_by_its_markers(api, provider):
    session = deliberate(api, provider, Say("AGREED\n", "It is sound, I say. " * 1000, Gate()), "Pardon?")
    message = api.messages(session)[1]

    assert (message["content"], session["verdict"]) == ("AGREED\nIt is sound, I say.", "no_agreement")
    assert "began to repeat itself" in message["notes"][0]


def test_every_seat_is_told_the_date_and_a_reviewer_is_shown_a_small_file(api, provider):
    before = datetime.now(UTC)
    deliberate(api, provider, "AGREED", files=[*PLAN, {"name": "log.txt", "text": "a long log\n" * 3000}])
    dates = {f"{each:%Y-%m-%d}" for each in (before, datetime.now(UTC))}

    assert all(any(date in call.chat[0][1] for date in dates) for call in provider.calls)
    assert ("We poll every minute." in provider.calls[1].prompt, "a long log" in provider.calls[1].prompt) == (
        True,
        False,
    )


def test_two_people_review_with_typed_fields_and_markers_and_are_told_what_is_unclear(api, api_of, provider):
    seats = [{"role": "answerer"}, *({"role": "reviewer", "kind": "human", "user": name} for name in ("mel", "max"))]
    session = api.start("deliberation", seats=seats, rounds=1)
    mel, max_ = (f"/sessions/{session['id']}/seats/{seat['id']}/messages" for seat in session["seats"][1:])
    eventually(lambda: len(api.events(session, "turn.started")) == 3)

    for body, why in [
        ({"content": "Seems all right."}, "Say whether you accept"),
        ({"content": "OBJECTION:\nNOT AGREED"}, "has no reason"),
        ({"content": "OBJECTION: It lags.", "accepts": True}, "you raise a blocker"),
        ({"conclusion": "Poll."}, "conclusion: Only"),
    ]:
        assert why in api.call("POST", mel, body).json()["detail"]
    api.ok("POST", mel, {"accepts": True, "objections": [{"title": "A name", "severity": "suggestion"}]})
    assert api.messages(session)[1:] == []
    api_of("max").ok("POST", max_, {"content": "I would push.\n\nNOT AGREED"})

    assert [(each["severity"], each["text"]) for each in api.read(session)["objections"]] == [
        ("suggestion", "A name"),
        ("blocker", "I would push."),
    ]
    assert api.messages(session)[1]["content"] == "OBJECTION: [suggestion] A name\n\nAGREED"


@pytest.mark.parametrize(
    ("fields", "sides", "notice"),
    [
        ({"seats": [{"role": "debater", "model": "lab:beta"}] * 2, "model": ""}, ["Go", "Rust", "Zig"], False),
        ({"seats": [{"role": "debater", "side": "Rust"}, {"role": "debater"}]}, ["Rust", "Go", "Zig"], False),
        ({"sides": ["Rust"]}, ["Rust", "Go", "Zig"], False),
        ({"sides": ["Rust", "Go"]}, ["Rust", "Go"], True),
    ],
)
def test_an_option_of_the_topic_gets_a_seat_or_a_notice(api, fields, sides, notice):
    session = api.run("debate", "Go, Rust or Zig?", rounds=1, **fields)

    assert [seat["side"] for seat in session["seats"]] == sides
    assert ("also names Zig" in session["result"]) == notice
