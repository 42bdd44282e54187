import csv
import io

import pytest
from django.apps import apps

from artifacts.models import Erasure
from rooms.actions.sharing import add_member
from rooms.models import Room
from tests.artifacts.minutes import finish, item, share

pytestmark = pytest.mark.usefixtures("job_runner")


def pages(api):
    return [(page["title"], page["content"]) for page in api.ok("GET", "/wiki")["items"]]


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


def test_a_later_session_proposes_a_change_only_to_a_page_with_the_same_readers(api, api_of, provider, pages_of):
    first = finish(
        api, provider, pages=[item("Retries", 1, content="Three."), item("Queue", 1, content="See [[retries]].")]
    )
    second = finish(api, provider, pages=[item("retries", 2, content="With jitter.")])
    assert "> Retries" in provider.extractions[-1].prompt
    finish(api_of("max"), provider, pages=[item("Retries", 1, content="His own.")])
    assert "Retries" not in provider.extractions[-1].prompt
    (proposal,) = api.left(second, "wiki")
    client, address = pages_of("mel"), f"/wiki/proposals/{proposal['id']}/"
    form = client.get(address).context
    assert client.post(address, {"content": "Mine", "base": 0}).status_code == 409
    client.post(address, {"content": form["text"], "base": form["current"].pk})

    assert pages(api) == [("Retries", "Three.\n\nWith jitter."), ("Queue", "See [[retries]].")]
    assert pages(api_of("max")) == [("Retries", "His own.")]
    assert "Queue" in client.get(f"/wiki/{proposal['page']}/?revision=2").text.partition("link here")[2]
    assert f'href="/wiki/{proposal["page"]}/"' in client.get(f"/wiki/{api.left(first, 'wiki')[1]['page']}/").text

    share(api, first)
    viewer = api_of("vic")
    assert pages(viewer)[0] == ("Retries", "Three.")
    assert viewer.ok("GET", "/search?q=jitter")["items"] == []
    api.ok("DELETE", f"/rooms/{second['room']}")
    assert pages(api)[0] == ("Retries", "Three.")
    assert [hit["title"] for hit in viewer.ok("GET", "/search?q=three")["items"]] == ["Retries"]


def test_extraction_rewrites_its_own_page_but_not_one_that_a_person_edited(api, provider):
    session = finish(api, provider, pages=[item("Edited", 1), item("Plain", 1), item("Gone", 1)])
    edited = api.ok("GET", "/wiki")["items"][0]
    api.ok("PUT", f"/wiki/{edited['page']}", {"content": "Mine.", "base": edited["revision"]})
    provider.minutes = lambda call: {"pages": [item(title, 2, content="New.") for title in ("Edited", "Plain")]}
    api.steer(session, "extract")
    api.extracted(session)

    assert pages(api) == [("Edited", "Mine."), ("Plain", "New.")]


def test_deleting_a_room_deletes_all_that_it_left_and_nothing_of_another(api, provider):
    first = finish(api, provider, tasks=[item("Do", 1)], pages=[item("Page", 1, content="First.")])
    api.ok("POST", f"/sessions/{first['id']}/decision", {"choice": "adopted"})
    second = finish(api, provider, pages=[item("Page", 1, content="Second.")])
    api.ok("DELETE", f"/rooms/{first['room']}")
    assert pages(api) == [("Page", "Second.")]
    api.ok("DELETE", f"/rooms/{second['room']}")

    assert [model for model in apps.get_app_config("artifacts").get_models() if model.objects.exists()] == [Erasure]


def test_a_shared_rooms_page_becomes_a_proposal_for_the_teams(api, provider):
    share(api, finish(api, provider, pages=[item("Page", 1, content="Ours.")]))
    share(api, later := finish(api, provider, pages=[item("page", 1, content="Mine.")]))

    assert (pages(api), api.left(later, "wiki")[0]["state"]) == ([("Page", "Ours.")], "proposed")


def test_deleting_a_private_room_gives_its_words_no_new_readers(api, api_of, provider):
    first, second = (finish(api, provider, pages=[item("Page", 1, content=text)]) for text in ("Secret.", "Open."))
    edit = {"content": "Secret. Open.", "base": api.ok("GET", "/wiki")["items"][0]["revision"]}
    api.ok("POST", f"/proposals/{api.left(second, 'wiki')[0]['id']}/accept", edit)
    share(api, second)
    assert pages(api_of("max")) == []
    api.ok("DELETE", f"/rooms/{first['room']}")

    assert pages(api_of("max")) == [("Page", "Open.")]
