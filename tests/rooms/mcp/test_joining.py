import re
from uuid import uuid4

import pytest

from rooms.actions.sharing import add_member, remove_member
from rooms.models import Computer, Room, Session


def code_on(pages, session):
    found = re.search(r"agent join (\S+)", pages.get(f"/rooms/{session['room']}/").text)
    return found and found[1]


def test_a_code_works_once_and_only_steerers_are_shown_one(api, pages_of):
    session = api.start("single", model="cli:codex")
    add_member(Room.objects.get(), "max", steers=True)
    add_member(Room.objects.get(), "ada", steers=False)
    own, of_max, of_ada = (code_on(pages_of(name), session) for name in ("mel", "max", "ada"))
    remove_member(Room.objects.get(), "max")

    def join(code):
        return api.call("POST", "/agents/join", {"code": code, "cli": "opencode"}, Authorization="").status_code

    assert of_ada is None
    assert [join(code) for code in (of_max, own[:-1], "", "-", "9" * 99 + "-1", "²-²-é", own, own)] == [
        *[401] * 6,
        200,
        401,
    ]
    assert api.read(session)["seats"][0]["cli"] == "opencode"


def test_a_fallback_takes_over_from_an_agent_that_was_given_up_on(api, engine):
    session = api.start("single", seats=[{"role": "assistant", "cli": "codex", "fallback": "lab:beta"}])
    bearer = f"Bearer {session['seats'][0]['token']}"
    api.call("POST", "/agents/report", {"state": "gave_up", "output": "Log in."}, Authorization=bearer)

    assert "cli:codex" in api.until(session, "finished")["result"]
    assert api.messages(session)[0]["model"] == "lab:beta"


@pytest.fixture
def offer(api):
    process = str(uuid4())

    def call(**changes):
        fields = {
            "name": "attic",
            "process": process,
            "first": False,
            "versions": {"codex": "1", "claude": "2", "x": "3"},
        }
        return api.call("POST", "/agents/offer", fields | changes)

    call(first=True)
    return call


def test_only_its_owner_is_offered_the_clis_that_are_ticked(offer, api, api_of, pages_of):
    def offered(name):
        return set(re.findall(r'value="cli:(\w+)@attic"', pages_of(name).get("/rooms/new/").text))

    seats, ticks = [{"role": "assistant", "cli": "codex", "computer": "attic"}], {"cli": "codex"}
    body, ticks["computer"] = {"scenario": "single", "topic": "?", "seats": seats}, Computer.objects.get().pk
    assert (offered("mel"), api.call("POST", "/sessions", body).status_code) == (set(), 422)
    assert [pages_of(name).post("/settings/cli-tools/", ticks).status_code for name in ("ada", "mel")] == [404, 302]

    assert (offered("mel"), offered("ada")) == ({"codex"}, set())
    assert [api_of(name).call("POST", "/sessions", body).status_code for name in ("ada", "mel")] == [422, 201]


def test_a_computer_is_given_a_seat_until_it_runs_it_or_someone_takes_it_over(offer, api):
    Computer.objects.update(ticked=["codex"])
    api.start("single", model="cli:codex")
    session = api.start("single", seats=[{"role": "assistant", "cli": "codex", "computer": "attic"}])
    seat = session["seats"][0]["id"]

    assert [[each["seat"] for each in offer(running=ids).json()["seats"]] for ids in ([], [], [seat])] == [
        [seat],
        [seat],
        [],
    ]
    api.steer(session, f"seats/{seat}/token")
    assert offer().json()["seats"] == []
    assert [offer(process=str(uuid4()), first=True).status_code, offer().status_code] == [200, 409]


def test_a_follow_up_and_an_export_keep_the_agents(api, pages_of):
    session = api.start(model="cli:codex")
    api.steer(session, "stop")

    assert "Codex, which you connect" in pages_of("mel").get(f"/rooms/new/?after={session['id']}").text
    imported = api.ok("POST", "/imports", api.ok("GET", f"/sessions/{session['id']}/export.json"))
    assert [(seat["name"], seat["cli"]) for seat in imported["seats"]] == [("Codex 1", "codex"), ("Codex 2", "codex")]
    assert pages_of("mel").get(Session.objects.get(pk=imported["id"]).get_absolute_url()).status_code == 200


def test_a_fork_and_a_start_over_mcp_use_the_members_computer(offer, api, bus):
    Computer.objects.update(ticked=["codex"])
    member = bus(api.token)
    placed, unplaced = (
        member("start_session", topic="?", scenario="single", model=f"cli:{name}") for name in ("codex", "claude")
    )
    api.ok("POST", f"/sessions/{placed['session_id']}/fork", {"after": 0})

    assert [each["cli"] for each in offer().json()["seats"]] == ["codex"] * 2
    assert member("wait_for_result", session_id=unplaced["session_id"], timeout=0)["not_connected"] == ["Claude Code"]
