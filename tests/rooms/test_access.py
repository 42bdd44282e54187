"""What the walk over every route cannot show."""

from uuid import UUID

from meetingroom.accounts.auth import Credential, user_ids_of
from meetingroom.accounts.models import User
from rooms.access import readable_pairs, readable_sessions
from rooms.actions.sharing import add_member
from rooms.models import Room, Session


def test_a_private_room_is_in_no_list(api, api_of, pages_of):
    session = api.start(topic="Tabs?")
    Session.objects.get().artifacts.create(kind="task", title="Tabs", state="proposed")

    for name in ("ada", "max", "vic"):
        for path in ("/sessions", "/sessions?q=Tabs", "/rooms", "/search?q=Tabs", "/tasks?state=all", "/wiki"):
            assert api_of(name).ok("GET", path)["items"] == []
        assert session["room"] not in pages_of(name).get("/").text


def test_an_owner_who_became_a_viewer_no_longer_writes(api, team):
    session = api.start()
    User.objects.filter(username="mel").update(role="viewer")
    writes = [("POST", f"/sessions/{session['id']}/stop"), ("DELETE", f"/rooms/{session['room']}")]

    assert [api.call(*write).status_code for write in writes] == [403, 403]


def test_a_seat_of_another_session_is_not_reached_through_ones_own(api, api_of):
    seat, own = api.start()["seats"][0], api_of("max").start()

    assert api_of("max").call("POST", f"/sessions/{own['id']}/seats/{seat['id']}/skip").status_code == 404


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
