"""The new-room form's ticks, sent as a browser would send them."""

from html.parser import HTMLParser

import pytest

from rooms.models import Scenario, Session
from rooms.tools.choosing import FILE_TOOLS, tools_of
from tests.rooms.tools.desks import configured

OWN = """---
format: deliberation
tools: [read_file, search_archive]
seats:
  - {role: answerer}
  - {role: reviewer, tools: [run_python], check_first: true}
---
"""


class Form(HTMLParser):
    """Gathers the values that a page's main form holds."""

    def __init__(self, response):
        super().__init__()
        self.fields, self._select = {}, None
        self.feed(response.text.partition("<main")[2].partition("</form>")[0])

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "select":
            self._select = self.fields.setdefault(given.get("name", "unsent"), [])
            self._select.append(None)
        elif tag == "option" and (self._select[-1] is None or "selected" in given):
            self._select[-1] = given.get("value", "")
        elif tag == "input" and "name" in given:
            is_box = given.get("type") in ("checkbox", "radio")
            if "checked" in given or not is_box:
                self.fields.setdefault(given["name"], []).append(given.get("value", "on" * is_box))


@pytest.fixture
def mel(lab, pages_of):
    return pages_of("mel")


def send(client, query, **changes):
    fields = Form(client.get(f"/rooms/new/?{query}")).fields | {"topic": "Why?", "model": "lab:alpha"}
    return client.post("/rooms/new/", fields | changes)


def latest(response):
    """Each seat's tools, with those of files as one, and whether it begins with a check."""
    assert response.status_code == 302, response.context["error"]
    session = Session.objects.latest("created_at")
    return [
        ({"files" if name in FILE_TOOLS else name for name in tools_of(seat)}, seat.check_first)
        for seat in session.cast
    ]


def test_python_is_ticked_where_seats_have_it_and_can_be_unticked(mel):
    assert "has no network" in mel.get("/rooms/new/").text
    assert latest(send(mel, "scenario=deliberation"))[0] == ({"files", "run_python"}, False)
    assert latest(send(mel, "scenario=deliberation", tools=[]))[0] == ({"files"}, False)
    assert latest(send(mel, "scenario=debate"))[0] == ({"files"}, False)
    assert latest(send(mel, "scenario=debate", tools="run_python", check_first="on"))[0] == (
        {"files", "run_python"},
        True,
    )


def test_a_refused_form_keeps_its_ticks(mel):
    refused = send(mel, "scenario=deliberation", tools=[], check_first="on")
    assert "no tool to check with" in refused.text
    fields = Form(refused).fields
    assert (fields.get("tools"), fields["check_first"]) == (None, ["on"])


def test_a_scenarios_tools_and_a_seats_own_outlast_a_follow_up_and_a_fork(mel):
    Scenario.objects.create(slug="own", source=OWN)
    wanted = [({"files", "search_archive"}, False), ({"run_python"}, True)]
    assert Form(send(mel, "scenario=own", rounds="999")).fields["seat_check_first"] == ["", "yes"]
    assert latest(send(mel, "scenario=own")) == wanted
    first = Session.objects.get()

    assert latest(send(mel, f"after={first.pk}")) == wanted
    fork = f"/sessions/{first.pk}/fork/0/"
    assert latest(mel.post(fork, Form(mel.get(fork)).fields)) == wanted


def test_a_follow_up_shows_the_earlier_ticks_and_obeys_a_change(mel):
    send(mel, "scenario=deliberation", tools="search_archive", check_first="on")
    after = f"after={Session.objects.get().pk}"

    assert latest(send(mel, after))[0] == ({"files", "search_archive"}, True)
    assert latest(send(mel, after, tools="run_python", check_first=[]))[0] == ({"files", "run_python"}, False)


def test_an_outside_server_has_a_tick_for_its_members_alone_and_a_follow_up_keeps_it(mel, pages_of):
    server = '[[mcp_servers]]\nname = "stock"\nargv = ["true"]\ntools = ["count", "price"]\nmembers = ["mel"]\n'
    with configured(server):
        assert "stock__*" not in pages_of("max").get("/rooms/new/").text
        assert latest(send(mel, "scenario=debate", tools="stock__*"))[0][0] == {"files", "stock__count", "stock__price"}
        fields = Form(mel.get(f"/rooms/new/?after={Session.objects.get().pk}")).fields

    assert (fields["tools"], set(fields["seat_tools"])) == (["stock__*"], {""})
