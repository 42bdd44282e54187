"""Every route that takes an id, found from the URL map, so that a new one cannot be forgotten."""

import re
from uuid import UUID, uuid4

import pytest
from django.test import Client

from artifacts import wiki
from artifacts.pages.urls import urlpatterns as further_urlpatterns
from meetingroom.accounts.auth import Credential, user_ids_of
from meetingroom.accounts.models import User
from meetingroom.api import api as ninja_api
from rooms.access import readable_pairs, readable_sessions
from rooms.actions import sharing
from rooms.actions.sharing import add_member
from rooms.models import Room, Session
from rooms.pages.urls import urlpatterns

BODIES = {
    "/rooms/{room_id}": {"visibility": "team"},
    "/sessions/{session_id}/seats/{seat_id}": {"model": "lab:beta"},
    "/sessions/{session_id}/seats/{seat_id}/messages": {"content": "Hello."},
    "/sessions/{session_id}/boss": {"content": "Hello."},
    "/sessions/{session_id}/fork": {"after": 0},
    "/sessions/{session_id}/decision": {"choice": "adopted"},
    "/sessions/{session_id}/tasks": {"title": "Do it"},
    "/tasks/{task_id}": {"title": "Do it"},
    "/wiki/{page_id}": {"content": "So.", "base": 0},
    "/proposals/{artifact_id}/accept": {"content": "So.", "base": 0},
}
OTHER_PARTS = {"objection_id": "O1", "after": 0, "number": 1, "action": "pause", "form": "zip"}
REST = [
    (method.upper(), path.removeprefix("/api/v1"))
    for path, methods in ninja_api.get_openapi_schema(path_prefix="/api/v1/")["paths"].items()
    for method in methods
    if "{" in path
]
PAGES = [
    re.sub(r"<\w+:(\w+)>", r"{\1}", f"/{each.pattern}")
    for each in urlpatterns + further_urlpatterns
    if "<" in str(each.pattern)
]
READ_PAGES = [
    *("/rooms/{room_id}/", "/files/{file_id}/", "/sessions/{session_id}/messages/{number}/sent/"),
    *(f"/sessions/{{session_id}}/{end}/" for end in ("changes", "review", "compare/{other_id}", "aftermath")),
    *(f"/sessions/{{session_id}}/{end}" for end in ("export.{form}", "manifestos.md", "review.sarif")),
    "/wiki/{page_id}/",
]
# What any member may change in a room that the whole team reads.
UPKEEP = re.compile("tasks|wiki|proposals")
FOR_STEERERS = ("GET", "/sessions/{session_id}/deliveries")


@pytest.fixture
def ids(api):
    session = api.start("code-review", "Tabs?", files=[{"name": "a.py", "text": "pass"}])
    api.ok("POST", f"/sessions/{session['id']}/boss", {"content": "Hello."})
    file = api.ok("GET", f"/rooms/{session['room']}/files")["items"][0]
    own = {"room_id": session["room"], "session_id": session["id"], "seat_id": session["seats"][0]["id"]}
    row = Session.objects.get()
    task, page, proposal, _ = (
        row.artifacts.create(kind=kind, title="Tabs", content=content, state="proposed")
        for kind, content in (("task", ""), ("wiki", "One."), ("wiki", "Two."), ("manifestos", "Mine."))
    )
    wiki.place(page)
    wiki.place(proposal)
    own |= {"task_id": task.pk, "page_id": page.page_id, "artifact_id": proposal.pk}
    own |= {"delivery_id": row.deliveries.create(event="started", sink="gone").pk}
    return {**own, "other_id": session["id"], "file_id": file["id"], **OTHER_PARTS}


@pytest.fixture
def visit(api_of, pages_of):
    def everything(name, ids):
        api, pages = api_of(name), pages_of(name)
        seen = {(method, path): api.call(method, path.format(**ids), BODIES.get(path)) for method, path in REST}
        for path in PAGES:
            method = "GET" if path in READ_PAGES else "POST"
            seen[method, path] = pages.generic(method, path.format(**ids))
        seen["POST", "/sessions"] = api.call(
            "POST", "/sessions", {"scenario": "debate", "topic": "Why?", "model": "lab:alpha", "room": ids["room_id"]}
        )
        return seen

    return everything


@pytest.mark.parametrize("name", ["ada", "max", "vic"])
def test_a_private_room_looks_like_one_that_is_not_there(visit, api_of, pages_of, ids, name):
    hidden = visit(name, ids)
    others = {
        key: 999_999 if isinstance(value, int) else str(uuid4()) for key, value in ids.items() if key not in OTHER_PARTS
    }
    missing = visit(name, ids | others)

    assert {response.status_code for response in hidden.values()} == {404}
    assert [each.content for each in hidden.values()] == [each.content for each in missing.values()]
    for path in ("/sessions", "/sessions?q=Tabs", "/rooms", "/search?q=Tabs", "/tasks?state=all", "/wiki"):
        assert api_of(name).ok("GET", path)["items"] == []
    assert ids["room_id"] not in pages_of(name).get("/").text


@pytest.mark.parametrize("name", ["ada", "max", "vic"])
@pytest.mark.parametrize("how", ["team", "public", "named"])
def test_those_who_may_read_may_do_nothing_else(visit, ids, name, how):
    room = Room.objects.get()
    sharing.add_member(room, name, steers=False) if how == "named" else sharing.set_visibility(room, how)

    seen = {route: response.status_code for route, response in visit(name, ids).items()}
    writes = [route for route in seen if route[0] != "GET"]
    upkeep = [route for route in writes if UPKEEP.search(route[1]) and how != "named" and name != "vic"]
    assert {route for route, status in seen.items() if status == 403} == {*writes, FOR_STEERERS} - set(upkeep)
    assert {status for route, status in seen.items() if route not in (*writes, FOR_STEERERS)} == {200}


def test_a_named_steerer_steers_but_does_not_share_or_delete(visit, ids):
    sharing.add_member(Room.objects.get(), "max", steers=True)

    forbidden = {route for route, response in visit("max", ids).items() if response.status_code == 403}
    assert forbidden == {
        ("PATCH", "/rooms/{room_id}"),
        ("DELETE", "/rooms/{room_id}"),
        ("POST", "/rooms/{room_id}/share/"),
        ("POST", "/rooms/{room_id}/delete/"),
        ("POST", "/sessions/{session_id}/seats/{seat_id}/messages"),
        ("POST", "/sessions/{session_id}/seats/{seat_id}/speak/"),
        *(
            ("POST", f"{path}{end}")
            for path in ("/sessions/{session_id}/deliver", "/deliveries/{delivery_id}/again")
            for end in ("", "/")
        ),
    }


def test_an_owner_who_became_a_viewer_no_longer_writes(visit, team, ids):
    team["mel"].role = "viewer"
    team["mel"].save()

    assert {each.status_code for (method, _), each in visit("mel", ids).items() if method != "GET"} == {403}


def test_a_seat_of_another_session_is_not_reached_through_ones_own(api_of, ids):
    own = api_of("max").start()

    assert api_of("max").call("POST", f"/sessions/{own['id']}/seats/{ids['seat_id']}/skip").status_code == 404


def test_every_page_asks_a_stranger_to_log_in(ids):
    sharing.set_visibility(Room.objects.get(), "public")

    for path in ["/", "/rooms/new/", "/rooms/new/models/", "/ask/", "/inbox/", "/usage/", *PAGES]:
        assert Client().get(path.format(**ids)).url.startswith("/accounts/login/")


def test_a_viewer_starts_nothing(api_of, pages_of, lab):
    assert api_of("vic").call("POST", "/sessions", {"scenario": "debate", "topic": "Why?"}).status_code == 403
    assert pages_of("vic").post("/rooms/new/", {"scenario": "debate", "topic": "Why?"}).status_code == 403


def test_a_deactivated_users_token_stops_working(api, team):
    team["mel"].is_active = False
    team["mel"].save()

    assert api.call("GET", "/sessions").status_code == 401


def test_open_streams_are_rechecked_by_the_same_rules(api, team):
    sessions = [api.start() for _ in range(4)]
    for session, visibility in zip(sessions, ["team", "public"], strict=False):
        api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": visibility})
    add_member(Room.objects.get(pk=sessions[2]["room"]), "vic", steers=False)
    every_pair = {(user.pk, UUID(session["id"])) for user in team.values() for session in sessions}

    allowed = {(user.pk, session.pk) for user in team.values() for session in readable_sessions(user)}
    assert (readable_pairs(every_pair), len(allowed)) == (allowed, 11)


def test_a_login_stops_opening_streams_when_it_ends(team, pages_of):
    clients = {name: pages_of(name) for name in team}
    credentials = {name: Credential(login=client.session.session_key) for name, client in clients.items()}
    assert len(user_ids_of(credentials.values())) == 4
    clients["mel"].logout()
    User.objects.filter(username="max").update(is_active=False)
    User.objects.filter(username="vic").update(password="changed")

    assert user_ids_of([*credentials.values(), Credential(login="\0")]) == {credentials["ada"]: team["ada"].pk}
