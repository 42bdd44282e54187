"""Nobody comes to read a room unless its owner has seen that, and agreed."""

import pytest

from rooms.models import Membership, Scenario

SOURCE = "---\nformat: debate\nseats: [{role: debater}, {role: debater, kind: human, user: max}]\n---\n"
START = {"scenario": "shared", "topic": "Whom to let go?", "model": "lab:alpha"}


@pytest.fixture(autouse=True)
def _shared(team):
    Scenario.objects.create(slug="shared", source=SOURCE, owner=team["max"])


def test_over_the_api_a_scenarios_seat_lets_someone_in_only_if_they_are_named(api, api_of):
    refused = api.call("POST", "/sessions", START)

    assert (refused.status_code, refused.json()["detail"][:25]) == (422, "let_in: max has a seat th")
    assert not Membership.objects.exists()
    assert api_of("max").read(api.start(**START, let_in=["max"]))
    assert api_of("max").start(**START)  # he is only seating himself


def test_the_page_asks_first(lab, pages_of):
    pages = pages_of("mel")
    row = {name: ["", ""] for name in ("name", "persona", "side", "model", "fallback", "tools")}
    form = START | {
        f"seat_{name}": value for name, value in {**row, "role": ["debater"] * 2, "user": ["", "max"]}.items()
    }

    assert 'name="let_in" value="max"' in pages.post("/rooms/new/", form).text
    assert not Membership.objects.exists()
    assert pages.post("/rooms/new/", {**form, "let_in": "max"}).status_code == 302
    assert Membership.objects.get().user.username == "max"


def test_a_fork_does_not_bring_back_someone_who_was_removed(api):
    session = api.start(**START, let_in=["max"])
    Membership.objects.all().delete()
    path, seats = f"/sessions/{session['id']}/fork", [{"role": "debater"}, {"role": "debater", "user": "max"}]

    assert (api.call("POST", path, {"after": 0}).status_code, Membership.objects.exists()) == (422, False)
    assert (api.call("POST", path, {"after": 0, "seats": seats}).status_code, Membership.objects.exists()) == (
        201,
        True,
    )


@pytest.mark.parametrize(("before", "status"), [("private", 404), ("team", 200)])
def test_unpublishing_leaves_a_room_as_it_was(api, api_of, pages_of, before, status):
    session = api.start()
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": before})
    for action in ("publish", "publish", "unpublish"):
        assert pages_of("mel").post(f"/sessions/{session['id']}/{action}/").status_code == 302

    assert api_of("max").call("GET", f"/sessions/{session['id']}").status_code == status


@pytest.mark.parametrize(
    ("file", "quote"),
    [
        ("内部资料：我们计划在明年三月收购北方物流公司并裁员。", "据我所知，他们计划在明年三月收购北方物流。"),
        ("社外秘。来年の三月に北方物流を買収する予定です。", "つまり来年の三月に北方物流を買収するわけです"),
        ("ความลับ บริษัทจะเข้าซื้อกิจการขนส่งในเดือนมีนาคม", "เขาบอกว่าจะเข้าซื้อกิจการขนส่งเร็วๆนี้"),
    ],
)
def test_the_preview_flags_a_quote_in_a_script_without_spaces(api, provider, engine, pages_of, file, quote):
    provider.queue = [quote, "今天天气很好，我们出去散步吧。"]
    session = api.run(rounds=1, files=[{"name": "plan.txt", "text": file}])
    flags = pages_of("mel").get(f"/sessions/{session['id']}/publish/").context["flags"].by_number

    assert (list(flags), flags[1][0].startswith("Repeats words from plan.txt")) == ([1], True)
