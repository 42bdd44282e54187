import pytest

from meetingroom.lib.errors import Invalid
from personas.models import Persona
from rooms.documents import work_limit
from rooms.documents.typed_text import Screen
from rooms.models import Draft, Scenario, Session
from rooms.planning.scenario_files import read_scenario
from tests.rooms.files.keys import keys
from tests.rooms.files.samples import DIFF
from tests.waiting import eventually

TOKEN = keys()["github"][1]
MASK = "[masked: github-pat]"
CHANGED_ENV = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-NAME=old-one\n+NAME=new-one\n"


def told(session):
    return {each["name"].removeprefix("secrets in the "): each["reason"] for each in session["left_out"]}


def assert_masked(provider):
    sent = "".join(call.prompt for call in provider.calls)
    assert (TOKEN in sent, MASK in sent) == (False, True)


def test_a_topic_and_a_brief_are_masked_and_their_writer_is_told(api, provider, engine, pages_of):
    session = api.run("single", f"Why is {TOKEN} refused?", brief=f"It ran:\nHUB = '{TOKEN}'\n{CHANGED_ENV}")

    assert not any(each in provider.calls[0].prompt for each in (TOKEN, "old-one", "new-one"))
    assert session["topic"] == "Why is [masked: github-pat] refused?"
    assert [each["name"] for each in session["left_out"]] == ["secrets in the topic", "secrets in the brief"]
    assert "github-pat at line 2" in pages_of("mel").get(session["url"], follow=True).text


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_scenario_is_masked_in_prompts_and_exports(api, provider, engine, is_stored):
    head = f"format: collaboration\nrounds: 1\ntone: {TOKEN}\nsections: [Plan, {TOKEN}]"
    source = f"---\n{head}\n---\nBe brief.\nUse {TOKEN}.\n"
    if is_stored:
        Scenario.objects.create(slug="ours", source=source)

    session = api.run("ours", scenario_source="" if is_stored else source)

    assert_masked(provider)
    places = "github-pat at line 2 of its brief, github-pat in its tone, github-pat in its sections"
    assert told(session) == {"scenario": f"Masked: {places}."}
    assert TOKEN not in api.call("GET", f"/sessions/{session['id']}/export.json").text
    kept = read_scenario("ours", Session.objects.get().scenario_source)
    assert (kept.spec.tone, kept.spec.sections, kept.document.body) == (MASK, ["Plan", MASK], f"Be brief.\nUse {MASK}.")


def test_a_scenario_keeps_its_comments_unless_it_holds_a_key(api):
    source = "---\nformat: single  # {}\n---\nBe brief."

    plain, keyed = (api.start("ours", scenario_source=source.format(each)) for each in ("Why not?", TOKEN))

    assert Session.objects.get(pk=plain["id"]).scenario_source == source.format("Why not?")
    assert TOKEN not in Session.objects.get(pk=keyed["id"]).scenario_source
    assert (told(plain), told(keyed)) == ({}, {"scenario": "Masked: github-pat at line 2."})


def test_a_tone_sides_seats_and_personas_are_masked(api, provider, engine):
    Persona.objects.filter(slug="skeptic").update(prompt=f"You know {TOKEN}.")
    seats = [{"role": "debater", "persona": "skeptic"}, {"role": "debater", "name": TOKEN, "side": f"Keep {TOKEN}"}]

    session = api.run(rounds=1, tone=f"Like {TOKEN}", sides=[f"Revoke {TOKEN}"], seats=seats)

    assert_masked(provider)
    assert [seat["side"] for seat in session["seats"]] == [f"Revoke {MASK}", f"Keep {MASK}"]
    assert list(told(session)) == ["tone", "sides", "seats", "personas"]


def test_a_forks_side_is_masked(api, provider, engine):
    origin = api.run(rounds=1)
    seats = [{"role": seat["role"]} for seat in origin["seats"]]
    seats[-1]["side"] = f"Keep {TOKEN}"

    fork = api.until(api.ok("POST", f"/sessions/{origin['id']}/fork", {"after": 0, "seats": seats}), "finished")

    assert_masked(provider)
    assert told(fork) == {"seats": "Masked: github-pat."}
    assert [seat["name"] for seat in fork["seats"]] == [seat["name"] for seat in origin["seats"]]


def test_a_persons_turn_and_an_overruling_are_masked(api, provider, engine):
    seats = [{"role": "answerer"}, {"role": "reviewer", "kind": "human"}]
    session = api.start("deliberation", seats=seats, rounds=3)
    path, review = f"/sessions/{session['id']}", {"title": f"It shows {TOKEN}", "fix": f"Revoke {TOKEN}"}

    eventually(lambda: len(api.events(session, "turn.started")) == 2)
    said = {"content": f"I tried {TOKEN}.", "accepts": False, "objections": [review]}
    api.ok("POST", f"{path}/seats/{session['seats'][1]['id']}/messages", said)
    eventually(lambda: len(api.events(session, "turn.started")) == 4)
    after = api.ok("POST", f"{path}/objections/O1/overrule", {"reason": f"{TOKEN} is dead."})

    assert_masked(provider)
    assert api.messages(session)[1]["notes"] == ["Masked: github-pat."]
    assert api.events(session, "objection.overruled")[0]["reason"] == f"{MASK} is dead."
    assert told(after) == {"overruling": "Masked: github-pat."}


def test_a_drafts_side_and_note_are_masked(api, provider, engine):
    thread = api.ok("POST", "/threads", {"url": "https://forum.example/1", "comments": [{"id": "1", "text": "Tabs."}]})
    asking = f"/threads/{thread['id']}/drafts"

    draft = api.ok("POST", asking, {"target": "1", "side": "Spaces.", "writer": "lab:alpha"})
    eventually(lambda: api.ok("GET", f"/drafts/{draft['id']}")["status"] == "ready")
    second = api.ok("POST", f"/drafts/{draft['id']}/send-back", {"note": f"Name {TOKEN}."})
    for_an_agent = api.ok("POST", asking, {"target": "1", "side": f"Use {TOKEN}.", "writer": "agent"})
    eventually(lambda: provider.calls[1:])

    assert_masked(provider)
    assert (second["left_out"], for_an_agent["left_out"]) == ("Masked: github-pat.",) * 2
    assert TOKEN not in str(list(Draft.objects.values()))


@pytest.mark.parametrize("field", ["sides", "seats", "scenario"])
def test_a_field_that_its_mask_makes_too_long_is_refused(api, field):
    secret = keys()["yaml"][0].format(keys()["yaml"][1]).strip()
    fields = {
        "sides": {"sides": [f" {secret}".rjust(500, "a")]},
        "seats": {"seats": [{"role": "debater", "name": f" {secret}".rjust(60, "a")}, {"role": "debater"}]},
        "scenario": {"scenario_source": f"---\nformat: debate\ntitle: '{f' {secret}'.rjust(100, 'a')}'\n---\n"},
    }[field]

    refused = api.call("POST", "/sessions", {"scenario": "debate", "topic": "Why?", "model": "lab:alpha", **fields})

    assert (refused.status_code, "too long once that is masked" in refused.json()["detail"]) == (422, True)


def test_the_fields_of_a_request_share_one_limit_of_time(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(work_limit, "thread_time", lambda: next(ticks) / 100)

    assert Screen().strings("sides", ["Tabs"]) == ["Tabs"]
    with pytest.raises(Invalid, match="cannot be checked"):
        Screen().strings("sides", ["Tabs"] * 100)


def test_a_boss_message_is_masked(api):
    session = api.start()

    said = api.ok("POST", f"/sessions/{session['id']}/boss", {"content": f"Try {TOKEN}."})

    assert said["content"] == "Try [masked: github-pat]."


def test_a_review_never_starts_on_a_brief_that_lost_changes(api):
    refused = api.call("POST", "/sessions", {"scenario": "code-review", "topic": "Safe?", "brief": DIFF + CHANGED_ENV})

    assert (refused.status_code, "Attach the diff as a file" in refused.json()["detail"]) == (422, True)


@pytest.mark.embedded
def test_the_terminal_says_what_was_masked_in_a_topic(installed):
    done = installed.run("run", "single", f"Is {TOKEN} live?", "--model", "lab:alpha")

    assert "secrets in the topic: Masked: github-pat at line 1." in done.stderr
