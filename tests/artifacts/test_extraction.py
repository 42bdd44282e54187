import re

import pytest

from rooms.models import Defaults
from tests.artifacts.minutes import finish, item
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("job_runner")
CHANGE = {"kind": "added", "text": "Check signatures", "sources": ["#2"]}


def titles(api, session):
    return [task["title"] for task in api.left(session, "task")]


def test_items_cite_their_messages_and_those_that_do_not_are_counted(api, provider, pages_of):
    tasks = [
        item("Add a formatter", 1, 99, content=None),
        item("Invented", 99),
        item("", 1),
        item("add a formatter.", 2),
    ]
    changes = [CHANGE | {"text": f"Change {number}"} for number in range(7)]
    session = finish(api, provider, headline="Use tabs, e.g. in Go. Two differ. Third.", tasks=tasks, changes=changes)
    found = api.extracted(session)
    page = pages_of("mel").get(f"/rooms/{session['room']}/").text

    assert [(task["title"], task["sources"]) for task in api.left(session, "task")] == [("Add a formatter", [1, 2])]
    assert (found["headline"], found["dropped"], len(found["changes"])) == ("Use tabs, e.g. in Go. Two differ.", 2, 5)
    assert all(words in page for words in ("A summary by lab:alpha", "2 items were dropped", "Change 6"))
    assert api.read(session)["usage"]["input_tokens"] == 300
    assert api.read(session)["result"] == session["result"]


@pytest.mark.parametrize(
    ("kind", "schema_in"),
    [
        ("openai-compatible", lambda body: body["response_format"]["json_schema"]["schema"]),
        ("openai-responses", lambda body: body["text"]["format"]["schema"]),
        ("anthropic", lambda body: body["output_config"]["format"]["schema"]),
        ("ollama", lambda body: body["format"]),
    ],
)
@pytest.mark.embedded
def test_each_protocol_is_sent_the_schema(api, lab, provider, kind, schema_in):
    lab.kind = kind
    lab.save()
    finish(api, provider)
    task = schema_in(provider.extractions[0].body)["properties"]["tasks"]["items"]

    assert (task["required"], task["additionalProperties"]) == (
        ["title", "content", "sources", "assignee", "due"],
        False,
    )


def test_a_refused_schema_a_passing_fault_and_one_bad_reply_are_overcome(api, provider):
    good = Say('Here:\n```json\n{"headline": "So.", "tasks": [{"title": "Do", "sources": [1]}], "pages": []}\n```')
    replies = [Fail(400), Fail(503), Say('{"tasks": []}'), good]
    provider.minutes = lambda call: replies.pop(0)
    session = api.run(rounds=1)

    assert (api.extracted(session)["state"], titles(api, session)) == ("done", ["Do"])
    assert "response_format" not in provider.extractions[-1].body
    assert "headline: This is required" in provider.extractions[-1].chat[-1][1]


@pytest.mark.parametrize(("reply", "calls", "why"), [(Say("No."), 2, "twice"), (Fail(503), 3, "Something broke")])
def test_a_failure_is_shown_and_leaves_the_outcome_alone(api, provider, pages_of, reply, calls, why):
    provider.minutes = lambda call: reply
    session = api.run(rounds=1)

    assert (api.extracted(session)["state"], len(provider.extractions)) == ("failed", calls)
    assert why in pages_of("mel").get(f"/rooms/{session['room']}/").text
    assert api.left(session, "outcome")[0]["content"] == session["result"]


def test_a_long_transcript_is_read_whole_and_within_the_window(api, lab, provider):
    lab.context = 4000
    lab.save()
    provider.script = lambda call: Say("\n".join(f"w{len(provider.calls)}x{number}" for number in range(1500)))
    provider.minutes = lambda call: {"tasks": [item(f"Task {len(provider.extractions)}", 1)]}
    session = api.run(rounds=1)
    api.extracted(session)
    read = re.sub(
        r"\s|>|\[#.*",
        "",
        "\n".join(
            re.search(r"(?s)transcript\n(.*)\n# ", call.chat[1][1].rpartition("\n# Your")[0])[1]
            for call in provider.extractions
        ),
    )

    assert read == "".join("".join(message["content"].split()) for message in api.messages(session))
    assert max(len(call.prompt) for call in provider.extractions) < 3000 * 3
    assert len(titles(api, session)) == len(provider.extractions) > 2


def test_running_it_again_neither_duplicates_nor_overwrites(api, provider):
    session = finish(api, provider, tasks=[item("Edit me", 1), item("Dismiss me", 1), item("Keep", 1), item("Go", 1)])
    edited, dismissed, kept, _ = api.left(session, "task")
    api.ok("PATCH", f"/tasks/{edited['id']}", {"title": "Mine now", "content": "My words"})
    api.ok("PATCH", f"/tasks/{dismissed['id']}", {"state": "dismissed"})
    again = [item(title, 2, content="New") for title in ("Edit me", "Dismiss me", "keep", "Fresh")]
    provider.minutes = lambda call: {"tasks": again}
    api.ok("POST", f"/sessions/{session['id']}/extract", {"model": "lab:beta"})
    assert api.extracted(session)["model"] == "lab:beta"
    tasks = api.left(session, "task")

    assert [(task["title"], task["content"], task["state"]) for task in tasks] == [
        ("Mine now", "My words", "proposed"),
        ("Dismiss me", "Because.", "dismissed"),
        ("Keep", "New", "proposed"),
        ("Fresh", "New", "proposed"),
    ]
    assert tasks[2]["id"] == kept["id"]


def test_what_does_not_fit_the_budget_is_skipped(api, provider):
    provider.script = lambda call: Say("Yes.", usage=(2500, 20))
    found = api.extracted(api.run("single", budget={"tokens": 3000}))

    assert (found["state"], "budget of 3,000 tokens" in found["notice"], provider.extractions) == ("skipped", True, [])


def test_the_admin_names_the_model_or_turns_it_off(api, provider):
    Defaults.objects.create(extraction_model="lab:gamma")
    finish(api, provider)
    unwanted = api.run("single", extract=False)
    Defaults.objects.update(extract=False)

    assert [
        api.ok("GET", f"/sessions/{each['id']}/outcome")["extraction"] for each in (unwanted, api.run("single"))
    ] == [None] * 2
    assert [call.model for call in provider.extractions] == ["gamma"]


def test_it_takes_one_of_the_providers_slots_and_ends_with_its_room(api, lab, provider):
    lab.concurrency = 1
    lab.save()
    gate = Gate()
    provider.minutes = lambda call: Say("{", gate)
    first = api.run("single")
    gate.wait_until_reached()
    second = api.start("single", extract=False)
    eventually(lambda: api.events(second, "session.started"))
    assert len(provider.calls) == 1
    api.ok("DELETE", f"/rooms/{first['room']}")

    assert api.until(second, "finished")["result"]


def test_a_decision_is_recorded_and_exported(api, api_of, provider):
    provider.script = lambda call: "OBJECTION: Too slow." if "OBJECTION" in call.task else "# Poll\n---\nHourly."
    session = finish(api, provider, scenario="deliberation", tasks=[item("Add <b>retries</b>", 1)])
    path = f"/sessions/{session['id']}"
    assert "status: proposed" in api.call("GET", f"{path}/export.adr.md").text
    assert api.call("POST", f"{path}/decision", {"choice": "amended"}).status_code == 422
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    assert api_of("max").call("POST", f"{path}/decision", {"choice": "adopted"}).status_code == 403
    api.ok("POST", f"{path}/decision", {"choice": "rejected"})
    api.ok("PATCH", f"/tasks/{api.left(session, 'task')[0]['id']}", {"state": "accepted"})
    decisions = api.ok("POST", f"{path}/decision", {"choice": "amended", "note": "Daily."})["decisions"]
    record = api.call("GET", f"{path}/export.adr.md").text

    assert [(each["choice"], each["by"]) for each in decisions] == [("rejected", "mel"), ("amended", "mel")]
    assert re.findall(r"^#+ (.*)", record, re.MULTILINE)[1:] == [
        "Status",
        "Context",
        "Decision",
        "Consequences",
        "Advice",
        "Objections",
    ]
    assert all(words in record for words in ("status: accepted", "> Daily.", "stands): Too slow.", r"Add \<b\>retries"))
