import csv
import io
import socket
from datetime import date, timedelta

import pytest
from bs4 import BeautifulSoup
from django.core import mail
from django.utils import timezone

from artifacts.extraction.dates import due_date
from artifacts.models import Artifact, Mail
from rooms.actions.sharing import add_member, remove_member
from rooms.models import Room
from tests.artifacts.minutes import finish, inbox, item, share
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("job_runner")


def form_of(response):
    form = BeautifulSoup(response.text, "html.parser").select_one("main form")
    fields = {each["name"]: each.get("value", "") for each in form.select("input")}
    fields |= {each["name"]: each.text[1:].replace("\n", "\r\n") for each in form.select("textarea")}
    chosen = {each["name"]: each.select_one("[selected]") or each.option for each in form.select("select")}
    return fields | {name: option.get("value", option.text) for name, option in chosen.items()}


def titles(api, query):
    return [task["title"] for task in api.ok("GET", f"/tasks?{query}")["items"]]


def test_tasks_keep_their_rooms_readers_and_can_be_assigned_closed_and_filtered(api, api_of, provider):
    session, other = finish(api, provider, tasks=[item("One", 1), item("Two", 2)]), api_of("max")
    path = f"/tasks/{api.left(session, 'task')[0]['id']}"
    assert (other.ok("GET", "/tasks")["items"], other.call("PATCH", path, {}).status_code) == ([], 404)
    assert "cannot see this room" in api.call("PATCH", path, {"assignee": "max"}).text
    add_member(Room.objects.get(), "max", steers=False)
    assert other.call("PATCH", path, {"state": "done"}).status_code == 403
    assert api.ok("PATCH", path, {"assignee": "max"})["state"] == "accepted"
    other.ok("PATCH", path, {"state": "done"})
    share(api, session)

    assert api_of("vic").call("PATCH", path, {"state": "accepted"}).status_code == 403
    for query, expected in {"": ["Two"], "state=all&assignee=max": ["One"], "state=all&q=tw": ["Two"]}.items():
        assert [task["title"] for task in other.ok("GET", f"/tasks?{query}")["items"]] == expected


def test_no_cell_becomes_a_formula(api, provider):
    finish(
        api, provider, topic="@SUM(A1)", tasks=[item("=1+1", 1, content="a;=2\n- b"), item("＋3 ü", 1, content="x - y")]
    )
    rows = list(csv.DictReader(io.StringIO(api.call("GET", "/tasks.csv").content.decode("utf-8-sig"))))

    assert [(row["title"], row["details"], row["topic"]) for row in rows] == [
        ("'=1+1", "a;'=2\n'- b", "'@SUM(A1)"),
        ("'＋3 ü", "x - y", "'@SUM(A1)"),
    ]


def test_an_older_form_saves_only_what_it_changed_and_a_clash_is_shown(api, api_of, provider, pages_of):
    share(api, session := finish(api, provider, tasks=[item("Sign it", 1, content="One.\nTwo.")]))
    path, client = f"/tasks/{api.left(session, 'task')[0]['id']}", pages_of("mel")
    older = form_of(client.get(f"{path}/"))
    api_of("max").ok("PATCH", path, {"state": "done", "assignee": "max", "content": "His notes."})

    assert client.post(f"{path}/", older | {"title": "Sign the body"}).status_code == 302
    (task,) = api.left(session, "task")
    assert [task[name] for name in ("title", "state", "assignee", "content")] == [
        "Sign the body",
        "done",
        "max",
        "His notes.",
    ]

    unlucky = client.post(f"{path}/", older | {"content": "Her notes.", "due_on": "soon"})
    refused = client.post(f"{path}/", form_of(unlucky) | {"due_on": ""})
    assert (unlucky.status_code, refused.status_code) == (422, 409)
    assert all(words in refused.text for words in ("max changed its details", "His notes.", "Her notes."))
    assert api.call("PATCH", path, {"state": "dismissed", "base": 0}).status_code == 409
    client.post(f"{path}/", form_of(refused))

    assert [(each["by"], each["changes"]) for each in api.ok("GET", f"{path}/history")["items"]] == [
        ("max", {"content": ["One.\nTwo.", "His notes."], "state": ["proposed", "done"], "assignee": ["", "max"]}),
        ("mel", {"title": ["Sign it", "Sign the body"]}),
        ("mel", {"content": ["His notes.", "Her notes."]}),
    ]


def test_a_private_room_offers_only_assignees_that_it_takes(api, provider, pages_of):
    session = finish(api, provider, tasks=[item("One", 1)])
    for name in ("max", "vic"):
        add_member(Room.objects.get(), name, steers=False)
    page = pages_of("mel").get(f"/tasks/{api.left(session, 'task')[0]['id']}/")

    assert list(page.context["members"]) == ["max", "mel"]


def test_the_filter_ignores_case_and_accents_and_knows_imported_names(api, api_of, provider, pages_of):
    session = finish(
        api, provider, tasks=[item("Überprüfung der Straße", 1, content="In Łódź."), item("ОЧЕРЕДЬ 100%", 1)]
    )
    record = api.ok("GET", f"/sessions/{session['id']}/export.json")
    record["artifacts"][-1]["assignee"] = "Özlem"
    (other := api_of("max")).ok("POST", "/imports", record)

    for query in ("überprüfung", "U\u0308BERPRU\u0308FUNG", "uberprufung", "strasse über", "lodz"):
        assert titles(other, f"q={query}") == ["Überprüfung der Straße"], query
    for query in ("q=очередь", "q=%25", "assignee=özlem", "q=özl"):
        assert titles(other, query) == ["ОЧЕРЕДЬ 100%"], query
    assert pages_of("max").get("/tasks/").context["assignees"] == ["Özlem"]


@pytest.mark.parametrize(
    ("given", "text", "due"),
    [
        ("2027-01-08", "", "2027-01-08"),
        ("2027-01-08T17:00:00Z", "", "2027-01-08"),
        ("8 January", "", "2027-01-08"),
        ("Friday, Jan. 8th", "", "2027-01-08"),
        ("", "Max does it by 8 January.", "2027-01-08"),
        ("2024-01-08", "Have it done by January 8", "2027-01-08"),
        ("", "Due: 31 December", "2026-12-31"),
        ("", "No later than the 3rd of March, 2028.", "2028-03-03"),
        ("", "Do it by Friday.", "2027-01-01"),
        ("", "It broke on 8 January.", None),
        ("", "Cut it by 8 marks, by 30 February.", None),
        ("8/1/2027", "", None),
        ("next Friday", "", None),
        ("2026-12-30", "", None),
        ("N/A", "", None),
    ],
)
def test_a_due_date_is_read_from_the_models_field_or_from_the_words(given, text, due):
    assert due_date(given, text, date(2026, 12, 30)) == (due and date.fromisoformat(due))


def test_extraction_proposes_an_assignee_who_is_told_only_once_a_person_agrees(api, api_of, provider):
    add_member(Room.objects.get(pk=(room := finish(api, provider)["room"])), "max", steers=False)
    day = timezone.localdate() + timedelta(days=9)
    proposed = [
        item("Sign it", 1, content=f"By {day.day} {day:%B}.") | {"assignee": "@Max", "due": None},
        item("Test it", 1) | {"assignee": "ada", "due": 7},
    ]
    session = finish(api, provider, fields={"room": room}, tasks=proposed)
    first, second = api.left(session, "task")
    assert [(each["assignee"], each["due_on"]) for each in (first, second)] == [("max", str(day)), (None, None)]
    assert (inbox("max"), api_of("max").call("PATCH", f"/tasks/{first['id']}", {}).status_code) == ([], 403)
    api.ok("PATCH", f"/tasks/{first['id']}", {"state": "accepted"})

    assert inbox("max") == [("assigned", f"Sign it (due {day.day} {day:%B %Y}), from mel")]
    assert (titles(api_of("max"), "mine=true"), titles(api, "mine=true")) == (["Sign it"], [])


def test_what_falls_due_is_told_once_in_the_inbox_and_by_mail(api, team, provider, settings, pages_of):
    settings.SENDS_MAIL, team["max"].email = True, "max@example.org"
    team["max"].save()
    share(api, session := finish(api, provider))
    today, path = timezone.localdate(), f"/sessions/{session['id']}/tasks"
    api.ok("POST", path, {"title": "Later", "due_on": str(today + timedelta(days=2))})
    closed = api.ok("POST", path, {"title": "Closed", "due_on": str(today + timedelta(days=2))})
    api.ok("PATCH", f"/tasks/{closed['id']}", {"state": "done", "due_on": str(today)})
    api.ok("POST", path, {"title": "Nobody's", "due_on": str(today)})
    task = api.ok("POST", path, {"title": "His\nBcc: x@example.org", "assignee": "max", "due_on": str(today)})
    eventually(lambda: len(mail.outbox) == 2 and not Mail.objects.exists())
    api.ok("PATCH", f"/tasks/{task['id']}", {"content": "More."})

    assert [kind for kind, _ in inbox("max")] == ["assigned", "due"]
    assert [text.split()[0] for kind, text in inbox("mel") if kind == "due"] == ["Nobody's"]
    assert [(each.recipients(), f"/tasks/{task['id']}/" in each.body) for each in mail.outbox] == [
        (["max@example.org"], True)
    ] * 2
    assert [each.title for each in Artifact.objects.exclude(remind_on=None)] == ["Later"]
    (client := pages_of("max")).get(session["url"])
    assert len(client.post("/inbox/unread/", {"watching": session["id"]}).json()["notices"]) == 2
    client.get(f"/tasks/{task['id']}/")
    assert client.post("/inbox/unread/").json()["notices"] == []


def test_mail_that_failed_is_tried_again_but_not_for_one_who_lost_the_room(api, team, provider, settings, unused_port):
    settings.SENDS_MAIL, team["max"].email = True, "max@example.org"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", unused_port
    team["max"].save()
    session = finish(api, provider)
    add_member(room := Room.objects.get(), "max", steers=False)
    api.ok("POST", f"/sessions/{session['id']}/tasks", {"title": "Secret", "assignee": "max"})
    eventually(lambda: Mail.objects.filter(failures=1, token=None).exists())
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    remove_member(room, "max")
    Mail.objects.update(due_at=timezone.now())

    eventually(lambda: not Mail.objects.exists())
    assert mail.outbox == []


@pytest.fixture
def unused_port():
    with socket.socket() as bound:  # and never listened on
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_date_or_a_base_that_cannot_be_meant_is_refused_and_undo_restores_the_state(api, provider, pages_of):
    session = finish(api, provider)
    task = api.ok("POST", f"/sessions/{session['id']}/tasks", {"title": "Do"})
    path = f"/tasks/{task['id']}"

    for body in ({"due_on": 0}, {"due_on": "0027-01-08"}, {"base": 10**30, "title": "So"}):
        assert api.call("PATCH", path, body).status_code == 422, body
    api.ok("PATCH", path, {"state": "dismissed"})
    undo = BeautifulSoup(pages_of("mel").get("/tasks/?state=dismissed").text, "html.parser").select_one(".tasks button")
    assert undo["value"] == "accepted"
