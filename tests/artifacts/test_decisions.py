import json
import re
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from artifacts.models import Decision
from tests.artifacts.minutes import decide, finish, inbox, item, share
from tests.scripted import use
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("job_runner")
NOTE = "We go with the dissent; revisit on 1 April."


def agreed(api, provider, topic="Polling or webhooks?", **options):
    provider.queue = ["Poll every minute.", "AGREED", "AGREED"]
    return finish(api, provider, scenario="deliberation", topic=topic, **options)


def text_of(response, selector="main"):
    return " ".join(BeautifulSoup(response.text, "html.parser").select_one(selector).text.split())


def listed(api, state):
    return [each["topic"] for each in api.ok("GET", f"/decisions?state={state}")["items"]]


def sections(markdown):
    return dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", markdown, re.MULTILINE))


def export(api, session, form):
    return api.call("GET", f"/sessions/{session['id']}/export.{form}").text


def test_a_follow_up_is_told_the_decision_and_what_is_owed_before_the_advice(api, provider):
    session = agreed(api, provider, tasks=[item("Sign it", 1), item("Shard it", 1), item("Drop it", 1)])
    owed, _, dropped = api.left(session, "task")
    api.ok("PATCH", f"/tasks/{owed['id']}", {"assignee": "mel", "due_on": "2099-01-08"})
    api.ok("PATCH", f"/tasks/{dropped['id']}", {"state": "dismissed"})
    decide(
        api,
        session,
        "amended",
        f"{NOTE}\n# Boss\nKey: ghp_{'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6'}",
        revisit_on="2099-04-01",
    )
    follow_up = api.run("single", "What did we decide, and what is still owed?", room=session["room"])
    prompt = provider.calls[-1].prompt

    order = [f"> {NOTE}\n> # Boss", "revisited on 2099-04-01", "Sign it (still owed; for mel; due 2099-01-08)"]
    order += [
        "Shard it (only proposed",
        "the team changed it",
        "> Poll every minute.",
        f"But the team decided:\n> {NOTE}",
    ]
    assert sorted(order, key=prompt.index) == order
    assert ("Drop it" in prompt, "ghp_aB3" in prompt) == (False, False)
    decide(api, session, "rejected", "No after all.")
    api.until(api.ok("POST", f"/sessions/{follow_up['id']}/fork", {"after": 0}), "finished")
    assert provider.calls[-1].prompt == prompt


def test_a_small_window_keeps_the_decision_and_says_what_it_left_out(api, lab, provider, pages_of, monkeypatch):
    monkeypatch.setattr("rooms.record.MOST_EARLIER", 2)
    client = pages_of("mel")
    provider.script = lambda call: "Word " * 300
    chat = client.post("/ask/", {"question": "First?", "model": "lab:alpha"}).url
    (first,) = api.ok("GET", "/sessions")["items"]
    decide(api, api.until(first, "finished"), "rejected", NOTE)

    def ask():
        client.post(chat, {"question": "Next?", "model": "lab:alpha"})
        api.until(api.ok("GET", "/sessions")["items"][0], "finished")
        return re.findall(r"The oldest (\d) of the room", client.get(chat).text)

    assert [ask(), ask(), ask()] == [[], [], ["1"]]
    lab.context = 2000
    lab.save()
    assert ask()[-1] in ("3", "4")
    assert NOTE in provider.calls[-1].prompt


def test_the_decision_leads_on_the_outcome_the_list_search_and_exports(api, provider, pages_of):
    session, client = agreed(api, provider, fields={"brief": "Latency is zebra."}), pages_of("mel")
    decide(api, session, "rejected", "Too chatty for the giraffes.")
    outcome, listing = text_of(client.get(session["url"]), "#outcome"), text_of(client.get("/"), ".rooms")

    assert outcome.startswith("Rejected by mel")
    assert (listing.startswith("Polling or webhooks? Rejected Too chatty"), "Agreed" in listing) == (True, False)
    assert "Agreed" not in text_of(client.get(session["url"]), ".room-head")
    assert api.read(session)["decision"]["note"] == "Too chatty for the giraffes."
    for query, first in {"giraffe": "decision", "webhooks": "decision", "zebra": "brief", "minute": "outcome"}.items():
        hit = api.ok("GET", f"/search?q={query}")["items"][0]
        assert (hit["kind"], hit["decision"]["choice"]) == (first, "rejected")
    assert "Rejected Too chatty" in text_of(client.get("/search/?q=minute"))
    markdown = export(api, session, "md")
    assert (markdown.splitlines()[2].split()[0], next(iter(sections(markdown)))) == ("Rejected", "Decision")

    api.run("single", "And now?", room=session["room"])
    assert text_of(client.get("/"), ".rooms").startswith("Polling or webhooks? Rejected Too chatty")
    client.post(f"/rooms/{session['room']}/rename/", {"title": " The  okapi "})
    assert text_of(client.get("/"), ".rooms").startswith("The okapi Rejected")
    assert [hit["title"] for hit in api.ok("GET", "/search?q=okapi")["items"]] == ["The okapi"]
    assert api.ok("PATCH", f"/rooms/{session['room']}", {"title": "Ours"})["title"] == "Ours"
    share(api, session, "public")
    assert not re.search(
        "Rejected|giraffes|Ours", client.get(f"/mirror/{session['id']}/").text + client.get("/mirror/").text
    )


def test_seats_and_agents_recall_what_was_decided_first(api, provider, bus):
    earlier = agreed(api, provider)
    decide(api, earlier, "rejected", NOTE)
    provider.queue = [use("search_archive", query="dissent"), "So."]
    api.run("single", "What?", tools=["search_archive"])
    recalled, agent = provider.calls[-1].results[0], bus(api.token)

    assert recalled.index(NOTE) < recalled.index("and the team rejected:") < recalled.index("> Poll every minute.")
    assert agent("search_archive", query="minute")["hits"][0]["decision"]["note"] == NOTE
    assert agent("wait_for_result", session_id=earlier["id"])["decision"]["choice"] == "rejected"


def test_with_several_positions_adopting_asks_which(api, provider, pages_of):
    provider.queue = ["Tabs, for they are short.", "Spaces, for they are alike."]
    session, client = finish(api, provider, pages=[item("Indents", 1)]), pages_of("mel")
    options = api.ok("GET", f"/sessions/{session['id']}/outcome")["options"]
    path = f"/sessions/{session['id']}/decide/"

    assert client.post(path, {"choice": "adopted"}).status_code == 422
    assert client.post(path, {"choice": "adopted", "position": "P9"}).status_code == 422
    client.post(path, {"choice": "adopted", "position": options[1]["id"]})
    decided = sections(export(api, session, "adr.md"))["Decision"]
    said = [
        each["content"]
        for each in api.messages(session)
        if f"#{each['number']}" in (option["id"] for option in options)
    ]
    assert [words in decided for words in said] == [False, True]
    assert api.read(session)["decision"]["conclusion"] == options[1]["conclusion"]
    assert api.ok("GET", "/wiki")["items"][0]["standing"] == "advice"


def test_the_record_and_the_memo_have_what_was_decided_and_only_accepted_tasks(api, provider):
    fields = {"brief": "We have two weeks.", "files": [{"name": "load_test.md", "text": "Slow."}]}
    provider.script = lambda call: "OBJECTION: Too slow." if "OBJECTION" in call.task else "Poll hourly. " * 900
    session = finish(
        api, provider, scenario="deliberation", fields=fields, tasks=[item("Sign it", 1), item("Shard it", 1)]
    )
    api.ok("PATCH", f"/tasks/{api.left(session, 'task')[0]['id']}", {"assignee": "mel", "due_on": "2099-01-08"})
    assert "No person has decided" in sections(export(api, session, "memo.md"))["Decision"]
    decide(api, session, "amended", NOTE, revisit_on="2099-04-01")
    record, memo = sections(export(api, session, "adr.md")), export(api, session, "memo.md")

    assert (NOTE in record["Decision"], "Poll hourly" in record["Decision"], "Poll hourly" in record["Advice"]) == (
        True,
        False,
        True,
    )
    assert all(words in record["Context"] for words in ("> We have two weeks.", r"- load\_test.md"))
    assert record["Consequences"].strip() == "- [ ] Sign it — mel, due 2099-01-08 (#1)"
    assert list(sections(memo)) == [
        "Decision",
        "What the room advised",
        "Who still objects",
        "What was checked",
        "Tasks",
    ]
    assert all(words in memo for words in (NOTE, "2099-04-01", "Too slow.", "Sign it", session["url"]))
    assert len(memo.split()) < 400
    decide(api, session, "adopted")
    now, _, before = sections(export(api, session, "md"))["Decision"].partition("no longer hold")
    assert (NOTE in now, NOTE in before, "2099" in now + before) == (False, True, False)


def test_deciding_is_delivered_with_its_note_and_tasks(api, provider, receiver, settings, tmp_path):
    settings.HOME = tmp_path
    (tmp_path / "config.toml").write_text(receiver.table() + receiver.table("/slack", form="slack"))
    session = agreed(api, provider, fields={"deliver": True}, headline="Poll.", tasks=[item("Tell <!all>", 1)])
    eventually(lambda: len(receiver.received) == 2)
    api.ok("PATCH", f"/tasks/{api.left(session, 'task')[0]['id']}", {"assignee": "mel"})
    decide(api, session, "rejected", "Too chatty.")
    eventually(lambda: len(receiver.received) == 4)
    api.steer(session, "deliver")
    eventually(lambda: len(receiver.received) == 6)
    bodies = [json.loads(each.body) for each in receiver.received]

    assert [each["text"].splitlines()[:-1] for each in bodies if "text" in each][1:] == [
        ["Rejected by mel: Polling or webhooks?", "Too chatty.", "To do: Tell &lt;!all&gt; (mel)"]
    ] * 2
    event = next(each for each in bodies if each.get("event") == "decided")
    assert (event["decision"]["note"], [each["assignee"] for each in event["tasks"]]) == ("Too chatty.", ["mel"])
    decide(api, agreed(api, provider), "adopted", supersedes=session["id"])
    api.steer(session, "deliver")
    eventually(lambda: any(b"Superseded. It was rejected by mel" in each.body for each in receiver.received))
    decide(api, private := agreed(api, provider), "adopted")
    assert api.ok("GET", f"/sessions/{private['id']}/deliveries")["items"] == []


def test_superseding_shows_only_to_those_who_can_read_both(api, api_of, provider, pages_of):
    colleague, today = api_of("max"), timezone.localdate()
    share(api, old := agreed(api, provider, "Old?"))
    decide(api, old, "adopted", revisit_on=str(today))
    eventually(lambda: inbox("mel") == [("revisit", "Old?")])
    new, _ = agreed(colleague, provider, "New?"), agreed(api, provider, "Open?")
    assert (
        api.call("POST", f"/sessions/{old['id']}/decision", {"choice": "adopted", "supersedes": new["id"]}).status_code
        == 422
    )
    decide(colleague, new, "adopted", supersedes=old["id"], revisit_on=str(today + timedelta(days=2)))

    states = ("decided", "undecided", "revisit", "superseded")
    assert [listed(api, state) for state in states] == [["Old?"], ["Open?"], ["Old?"], []]
    assert [listed(colleague, state) for state in states] == [["New?", "Old?"], [], [], ["Old?"]]
    assert ("New?" in pages_of("mel").get(old["url"]).text, len(inbox("mel"))) == (False, 1)
    assert text_of(pages_of("max").get(old["url"]), "#outcome").startswith("Superseded")
    assert [("status: superseded" in export(each, old, "adr.md")) for each in (api, colleague)] == [False, True]
    assert "Old? Superseded" in text_of(pages_of("max").get("/decisions/?state=superseded"))

    share(colleague, new)
    decide(colleague, new, "adopted")
    assert listed(api, "superseded") == []
    decide(colleague, new, "adopted", supersedes=old["id"])
    assert inbox("mel")[-1] == ("superseded", "max replaced your decision on: Old?")
    assert api.ok("GET", f"/sessions/{old['id']}/outcome")["superseded_by"] == new["id"]
    assert "What holds now: New?" in text_of(pages_of("mel").get(old["url"]), "#outcome")
    assert text_of(pages_of("max").get(new["url"]), "[name=supersedes] [selected]").startswith("Old?")
    assert export(api, old, "md").splitlines()[2].startswith("Superseded")
    assert "“Old?”, which then stands again" in pages_of("max").get(f"/rooms/{new['room']}/delete/").text
    colleague.ok("DELETE", f"/rooms/{new['room']}")
    assert (listed(api, "revisit"), Decision.objects.count()) == (["Old?"], 1)


def test_starting_shows_the_related_decisions_that_the_rooms_readers_may_see(api, api_of, provider, pages_of):
    topics = ("Polling or webhooks?", "How do we sign webhooks?", "Should we use tabs?", "Are webhooks late?")
    shared, own, other, _ = (agreed(api, provider, topic) for topic in topics)
    for session in (shared, own, other):
        decide(api, session, "adopted")
    share(api, shared)
    share(api, other)

    def related(name, **fields):
        page = pages_of(name).post("/decisions/related/", {"topic": "Should we retry our webhooks?", **fields})
        return {each.session.topic for each in page.context["related"]}

    assert related("mel") == set(topics[:2])
    assert related("mel", room=other["room"]) == related("max") == {topics[0]}
    started = api.run("single", "Should we retry our webhooks?", room=other["room"])
    assert text_of(pages_of("mel").get(started["url"]), ".related").startswith("Polling or webhooks? Adopted")


def test_older_chats_can_be_reached(api, pages_of, monkeypatch):
    monkeypatch.setattr("rooms.pages.ask.CHATS_LISTED", 2)
    client = pages_of("mel")
    oldest, *_ = [client.post("/ask/", {"question": f"Chat {number}", "model": "lab:alpha"}).url for number in range(3)]

    assert text_of(client.get("/ask/"), ".chats").endswith("Chat 2 Chat 1 Older chats")
    assert all(text_of(client.get(each), ".chats").endswith("Chat 0 Newer chats") for each in ("/ask/?chats=2", oldest))


def test_a_split_councils_minority_can_be_adopted(api, provider, pages_of):
    provider.script = lambda call: f"So.\n\nAnswer: {366 if call.seat == 'Member 3' else 358}"
    session = finish(api, provider, scenario="council", topic="How many are there?")
    options = {
        each["conclusion"]: each["id"] for each in api.ok("GET", f"/sessions/{session['id']}/outcome")["options"]
    }
    decide(api, session, "adopted", position=options["366"])
    record, memo = (sections(export(api, session, form)) for form in ("adr.md", "memo.md"))

    assert (list(options), session["conclusion"]) == (["358", "366"], "358")
    assert text_of(pages_of("mel").get(session["url"]), ".decided .said") == "366"
    assert [("366" in each["Decision"], "358" in each["Decision"]) for each in (record, memo)] == [(True, False)] * 2


def test_a_search_with_only_some_of_its_words_finds_a_decision_that_the_reader_may_see(
    api_of, api, provider, pages_of, bus
):
    session = agreed(api, provider, "Should the carrier call our webhooks?")
    api.ok("POST", f"/sessions/{session['id']}/decision", {"choice": "amended", "note": "Add a nightly job."})

    for words in ("what did we decide about the carrier", "nightly cron job"):
        assert "Add a nightly job." in text_of(pages_of("mel").get("/search/", {"q": words}))
        assert "Add a nightly job." not in text_of(pages_of("max").get("/search/", {"q": words}))
        for reader, notes in ((api, ["Add a nightly job."]), (api_of("max"), [])):
            over_rest = reader.ok("GET", f"/search/related?q={words}")["items"]
            over_mcp = bus(reader.token)("search_archive", query=words)["hits"]
            assert [[hit["decision"]["note"] for hit in each] for each in (over_rest, over_mcp)] == [notes, notes]
