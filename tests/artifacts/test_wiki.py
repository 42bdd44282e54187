from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps

from artifacts.models import Erasure
from rooms.actions.sharing import add_member
from rooms.models import Room
from tests.artifacts.minutes import decide, finish, inbox, item, share

pytestmark = pytest.mark.usefixtures("job_runner")


def pages(api):
    return [(page["title"], page["content"]) for page in api.ok("GET", "/wiki")["items"]]


def latest(api, title="Retries"):
    return [page for page in api.ok("GET", "/wiki")["items"] if page["title"] == title][-1]


def edit(api, content, page=None, route="PUT", **fields):
    page = page or latest(api)
    method, _, action = route.partition(" ")
    return api.ok(method, f"/wiki/{page['page']}{action}", {"content": content, "base": page["revision"], **fields})


def move(api, content):
    return edit(api, content, route="POST /move")


def writes(api, provider, content, **fields):
    return finish(api, provider, fields=fields, pages=[item("Retries", 1, content=content)])


def found(api, words):
    return [hit["title"] for hit in api.ok("GET", f"/search?q={words}&kind=wiki")["items"]]


def exported(api, session):
    bundle = ZipFile(BytesIO(api.call("GET", f"/sessions/{session['id']}/export.zip").content))
    return "\n".join(bundle.read(name).decode() for name in bundle.namelist())


def test_a_page_starts_in_its_room_and_only_that_rooms_sessions_add_to_it(api, api_of, provider, pages_of):
    first = finish(api, provider, pages=[item("Retries", 1, content="Three."), item("Queue", 1, content="[[retries]]")])
    second = writes(api, provider, "With jitter.", room=first["room"])
    assert "> Retries" in provider.extractions[-1].prompt
    writes(api, provider, "Elsewhere.")
    assert "Retries" not in provider.extractions[-1].prompt
    (proposal,) = api.left(second, "wiki")
    client, address = pages_of("mel"), f"/wiki/proposals/{proposal['id']}/"
    form = client.get(address).context["form"]
    assert client.post(address, {"content": "Mine", "base": 0}).status_code == 409
    client.post(address, form)

    assert pages(api) == [("Retries", "Three.\n\nWith jitter."), ("Queue", "[[retries]]"), ("Retries", "Elsewhere.")]
    assert pages(api_of("max")) == []
    assert "Queue" in client.get(f"/wiki/{proposal['page']}/?revision=2").text.partition("link here")[2]
    assert f'href="/wiki/{proposal["page"]}/"' in client.get(f"/wiki/{latest(api, 'Queue')['page']}/").text


def test_a_page_is_advice_until_a_person_stands_behind_it(api, provider, pages_of):
    session = writes(api, provider, "Three.")
    seen = [latest(api)["standing"]]
    for choice in ("adopted", "amended", "rejected"):
        decide(api, session, choice, "Because.")
        seen.append(latest(api)["standing"])
    page = latest(api)["page"]
    assert all(
        "rejected outcome" in pages_of("mel").get(each).text
        for each in ("/wiki/", f"/wiki/{page}/", "/search/?q=three")
    )
    assert "status: rejected" in exported(api, session)
    seen.append(api.ok("POST", f"/wiki/{page}/adopt")["standing"])

    assert seen == ["advice", "adopted", "advice", "rejected", "adopted"]


def test_no_rooms_fate_changes_a_page_of_the_teams_wiki(api, api_of, provider):
    first, colleague = writes(api, provider, "Three."), api_of("max")
    move(api, "Three.")
    second = writes(api, provider, "Unused.")
    share(api, second)
    third = writes(api, provider, "With jitter.", room=finish(api, provider, topic="Shared")["room"])
    share(api, third)
    (proposal,) = api.left(writes(api, provider, "Backoff.", room=second["room"]), "wiki")
    assert proposal["page"] == api.left(second, "wiki")[0]["page"]
    team_page = colleague.ok("GET", "/wiki")["items"][0]
    merged = {"content": "Three. With jitter.", "base": team_page["revision"]}
    colleague.ok("POST", f"/wiki/{api.left(third, 'wiki')[0]['page']}/move", merged)
    edit(colleague, "Three. With jitter. By hand.", colleague.ok("GET", "/wiki")["items"][0])

    for session in (second, third):
        share(api, session, "private")
    assert (pages(colleague), found(colleague, "hand")) == ([("Retries", "Three. With jitter. By hand.")], ["Retries"])
    assert {each["session"] for each in colleague.ok("GET", f"/wiki/{team_page['page']}/revisions")["items"]} == {None}
    for session in (first, second, third):
        api.ok("DELETE", f"/rooms/{session['room']}")
    edit(colleague, "Three. With jitter. By hand. Again.")
    assert (len(colleague.ok("GET", f"/wiki/{team_page['page']}/revisions")["items"]), found(api, "again")) == (
        4,
        ["Retries"],
    )


def test_a_teams_room_proposes_to_the_teams_wiki_and_a_private_one_needs_its_owner(api, api_of, provider):
    writes(api, provider, "Three.")
    page, colleague = move(api, "Three."), api_of("max")
    share(api, earlier := finish(api, provider))
    (proposal,) = api.left(writes(api, provider, "Jitter.", room=earlier["room"]), "wiki")
    assert (proposal["state"], proposal["page"]) == ("proposed", page["page"])
    share(api, earlier, "private")
    add_member(Room.objects.get(pk=earlier["room"]), "max", steers=True)
    path, body = f"/proposals/{proposal['id']}/accept", {"content": "Three. Jitter.", "base": page["revision"]}

    assert colleague.call("POST", path, body).status_code == 403
    assert api.ok("POST", path, body)["state"] == "accepted"


def test_what_was_struck_out_reaches_neither_the_team_nor_an_export(api, api_of, provider):
    session, viewer = writes(api, provider, "Three. Zebra."), api_of("vic")
    own = edit(api, "Four.")
    assert ("Zebra" in exported(api, session), "Four." in exported(api, session)) == (False, True)
    page = move(api, "Four.")
    edit(api_of("max"), "Five.", title="Retrying")

    assert [each["content"] for each in viewer.ok("GET", f"/wiki/{page['page']}/revisions")["items"]] == [
        "Four.",
        "Five.",
    ]
    assert viewer.call("GET", f"/wiki/{own['page']}/revisions").status_code == 404
    assert len(api.ok("GET", f"/wiki/{own['page']}/revisions")["items"]) == 2
    assert api.call("PUT", f"/wiki/{own['page']}", {"content": "So.", "base": own["revision"]}).status_code == 409
    assert [words in exported(api, session) for words in ("Zebra", "Four.", "Five.", "Retrying")] == [
        False,
        False,
        True,
        True,
    ]


def test_a_renamed_page_keeps_its_links(api, provider, pages_of):
    finish(api, provider, pages=[item("Retries", 1), item("Queue", 1, content="See [[Retries]].")])
    page, client = edit(api, "Because.", title="Backoff"), pages_of("mel")
    taken = api.call("PUT", f"/wiki/{page['page']}", {"content": "So.", "base": page["revision"], "title": "queue"})

    assert (taken.status_code, found(api, "backoff")) == (422, ["Backoff"])
    assert f'href="/wiki/{page["page"]}/"' in client.get(f"/wiki/{latest(api, 'Queue')['page']}/").text
    assert "Queue" in client.get(f"/wiki/{page['page']}/").text.partition("link here")[2]


def test_purging_and_deleting_leave_no_copy_and_tell_the_author(api, api_of, provider):
    share(api, session := writes(api, provider, "Three."))
    colleague = api_of("max")
    page = edit(colleague, "The password is zebra.")
    first = api.ok("GET", f"/wiki/{page['page']}/revisions")["items"][0]
    assert colleague.call("DELETE", f"/wiki/{page['page']}/revisions/{first['revision']}").status_code == 403
    api.ok("DELETE", f"/wiki/{page['page']}/revisions/{page['revision']}")
    assert (pages(api), found(api, "zebra"), found(api, "three")) == ([("Retries", "Three.")], [], ["Retries"])
    assert "zebra" not in exported(api, session)
    assert api.call("DELETE", f"/wiki/{page['page']}/revisions/{first['revision']}").status_code == 409
    edit(colleague, "Four.")
    api.ok("DELETE", f"/wiki/{page['page']}")
    api.steer(session, "extract")
    api.extracted(session)

    assert (pages(api), api.left(session, "wiki")[0]["content"], Erasure.objects.exists()) == ([], "", True)
    assert [text for _, text in inbox("max")] == [
        "mel purged a revision of yours from the wiki page “Retries”.",
        "mel deleted the wiki page “Retries”, in which you had written.",
    ]


def test_extraction_rewrites_its_own_page_but_not_one_that_a_person_edited(api, provider):
    session = finish(api, provider, pages=[item("Edited", 1), item("Plain", 1), item("Gone", 1)])
    edit(api, "Mine.", latest(api, "Edited"))
    provider.minutes = lambda call: {"pages": [item(title, 2, content="New.") for title in ("Edited", "Plain")]}
    api.steer(session, "extract")
    api.extracted(session)

    assert pages(api) == [("Edited", "Mine."), ("Plain", "New.")]


def test_closing_or_deleting_a_room_first_says_what_goes_and_whose_it_is(api, api_of, provider, pages_of):
    session = finish(api, provider, tasks=[item("Do", 1)], pages=[item("Retries", 1), item("Kept", 1)])
    share(api, session)
    decide(api, session, "adopted")
    edit(api_of("max"), "His.")
    kept = edit(api, "Ours.", latest(api, "Kept"), "POST /move")
    api.ok("PATCH", f"/tasks/{api.left(session, 'task')[0]['id']}", {"assignee": "ada"})
    client, room = pages_of("mel"), f"/rooms/{session['room']}"
    deleting, closing = client.get(f"{room}/delete/").context, client.post(f"{room}/share/", {"visibility": "private"})

    assert [(each.what, each.people) for each in deleting["going"]] == [
        ("1 session, with all that was said and checked", ("mel",)),
        ("1 decision", ("mel",)),
        ("1 task, 1 of them accepted and not done", ("ada", "mel")),
        ("The earlier revisions of “Kept”", ()),
        ("The wiki page “Retries”", ("max",)),
    ]
    assert [each.what for each in deleting["staying"]] == ["“Kept”, in the team's wiki"]
    assert (closing.context["shut_out"], api.ok("GET", room)["visibility"]) == (["ada", "max"], "team")
    add_member(Room.objects.get(), "max", steers=False)
    client.post(f"{room}/share/", {"visibility": "private", "confirmed": ""})
    assert client.post(f"{room}/share/", {"remove": "max"}).context["shut_out"] == ["max"]
    client.post(f"{room}/delete/")
    assert "no longer open to you" in pages_of("ada").get("/inbox/").text
    assert inbox("max") == [("removed", "mel deleted a room that held writing or tasks of yours.")]
    assert inbox("ada")[-1] == inbox("max")[0]
    assert pages(api) == [("Kept", "Ours.")]
    assert api.call("GET", f"/wiki/{10**30}/revisions").status_code == 404
    api.ok("DELETE", f"/wiki/{kept['page']}")
    assert [model for model in apps.get_app_config("artifacts").get_models() if model.objects.exists()] == [Erasure]
