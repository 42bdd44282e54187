"""A follow-up, a fork and a reopened chat go on as they were shown, and keep who said what."""

import pytest
from bs4 import BeautifulSoup

from rooms.actions import sharing
from rooms.models import Room, Scenario, Session
from tests.forms import form_of
from tests.rest import TWO_MODELS


def test_a_swap_of_sides_leaves_the_kept_speech_on_its_own(api, provider, engine, pages_of):
    session = api.run(rounds=1)
    seats = [
        {"role": each["role"], "side": {"Tabs": "Spaces", "Spaces": "Tabs"}[each["side"]]} for each in session["seats"]
    ]
    provider.calls.clear()
    fork = api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 1, "seats": seats}), "finished")
    imported = api.ok("POST", "/imports", api.call("GET", f"/sessions/{fork['id']}/export.json").text)
    page = BeautifulSoup(pages_of("mel").get(fork["url"]).text, "lxml")

    assert [api.messages(each)[0]["side"] for each in (fork, imported)] == ["Tabs", "Tabs"]
    assert (page.select_one("#m1 .side").text, "side: Tabs):" in provider.calls[0].chat[1][1]) == ("Tabs", True)


def test_every_export_of_a_fork_credits_an_objection_to_its_author(api, provider, engine):
    provider.queue = ["Poll.", "OBJECTION: It is slow.\nNOT AGREED"]
    session = api.run("deliberation", seats=TWO_MODELS, rounds=1)
    seats = [{"role": "answerer"}, {"role": "reviewer", "user": "mel"}]
    fork = api.until(
        api.ok("POST", f"/sessions/{session['id']}/fork", {"after": len(api.messages(session)), "seats": seats}),
        "finished",
    )

    for form in ("md", "adr.md", "memo.md"):
        text = api.call("GET", f"/sessions/{fork['id']}/export.{form}").text
        lines = [line for line in text.splitlines() if "It is slow" in line and "OBJECTION" not in line]
        assert {("Code reviewer" in line, "mel" in line) for line in lines} == {(True, False)}, form


def test_a_persons_seat_in_a_scenario_is_the_starters(lab, pages_of):
    Scenario.objects.create(slug="mine", source="---\nformat: single\nseats: [{role: assistant, kind: human}]\n---")
    pages = pages_of("mel")
    pages.post("/rooms/new/", form_of(pages.get("/rooms/new/?scenario=mine")) | {"topic": "Why?", "model": ""})

    assert [(each.kind, each.name) for each in Session.objects.get().cast] == [("human", "mel")]


@pytest.mark.parametrize("is_unshared", [False, True])
def test_a_follow_up_keeps_the_scenario_the_caps_the_rounds_and_the_sides(api, engine, team, pages_of, is_unshared):
    Scenario.objects.create(slug="duel", source="---\nformat: debate\n---\nBe fair.", owner=team["max"])
    first = api.run("duel", rounds=1, sides=["Buy", "Build"], budget={"tokens": 90_000, "minutes": 5})
    Scenario.objects.filter(slug="duel").update(private=is_unshared)
    pages = pages_of("mel")
    sent = pages.post("/rooms/new/", form_of(pages.get(f"/rooms/new/?after={first['id']}")) | {"topic": "And now?"})
    then = Session.objects.get(position=2)

    assert (sent.status_code, then.format, then.brief, then.rounds) == (302, "debate", "Be fair.", 1)
    assert (then.max_tokens, then.max_minutes, [each.side for each in then.cast]) == (90_000, 5, ["Buy", "Build"])


def test_a_reopened_chat_keeps_its_own_model_and_takes_one_message_at_a_time(lab, pages_of):
    pages = pages_of("mel")
    first, _ = (pages.post("/ask/", {"question": "Why?", "model": each}).url for each in ("lab:beta", "lab:gamma"))

    assert form_of(pages.get(first), "#ask")["model"] == ["lab:beta"]
    assert pages.post(first, {"question": "Why?", "model": "lab:beta"}).status_code == 409


def test_with_no_default_model_the_example_leads_to_the_form_and_errors_name_no_field(lab, pages_of):
    pages = pages_of("mel")

    assert BeautifulSoup(pages.get("/").text, "lxml").select_one("form.example")["method"] == "get"
    assert 'role="alert">Choose a model' in pages.post("/rooms/new/", {"scenario": "single", "topic": "Why?"}).text


def test_a_quote_of_a_removed_file_links_nowhere(api, provider, engine, pages_of):
    provider.queue = ["See plan.md:1 `Poll every minute`."]
    session = api.run("single", files=[{"name": "plan.md", "text": "Poll every minute."}])
    (file,) = api.ok("GET", f"/rooms/{session['room']}/files")["items"]
    pages, link = pages_of("mel"), f"/files/{file['id']}/?line"

    assert link in pages.get(session["url"]).text
    api.ok("DELETE", f"/files/{file['id']}")
    assert (link in (text := pages.get(session["url"]).text), "plan.md:1" in text) == (False, True)


def test_a_turn_is_read_only_in_its_own_session_and_is_not_awaited_of_someone_shut_out(api, engine, team, pages_of):
    first = api.run("single")
    second = api.start("single", seats=[{"role": "assistant", "kind": "human", "user": "max"}], room=first["room"])

    def unread(session):
        notices = pages_of("max").post("/inbox/unread/", {"watching": session["id"]}).json()["notices"]
        return [each["title"] for each in notices]

    assert (unread(first), unread(second)) == (["Your turn"], [])
    sharing.remove_member(Room.objects.get(), "max")
    assert "max can no longer see this room" in api.until(second, "paused")["pause_reason"]
