import pytest

from personas.models import Persona
from tests.rooms.files.samples import DIFF
from tests.scripted import Fail, Gate, Say


@pytest.fixture
def member(api, bus, settings):
    settings.DEFAULT_MODEL = "lab:alpha"
    return bus(api.token)


def test_an_agent_gets_a_review_of_its_diff_and_finds_it_later(member, provider, api_of, bus):
    gate = Gate()
    provider.queue = [Say("OBJECTION: [blocker] It loses the cursor.", gate)]
    provider.script = lambda call: "AGREED"
    started = member("start_session", topic="Retry the poll", diff=DIFF, rounds=1)
    assert member("wait_for_result", session_id=started["session_id"], timeout=0)["status"] == "running"
    gate.open()

    result = member.follow(started["next"].removeprefix("Call ").removesuffix("."))
    assert (result["verdict"], result["objections"][0]["text"]) == ("request_changes", "It loses the cursor.")
    assert {hit["session_id"] for hit in member("search_archive", query="cursors")["hits"]} == {started["session_id"]}
    outsider = bus(api_of("ada").token)
    assert outsider("search_archive", query="cursors")["hits"] == []
    for tool in ("wait_for_result", "read_result"):
        assert outsider.refused(tool, session_id=started["session_id"]) == outsider.refused(tool, session_id="none")


def test_a_long_result_is_read_in_pieces_and_a_pause_is_told(member, provider, api):
    provider.queue = [Say("Так. " * 5000), Fail(401)]
    long, paused = (
        member("wait_for_result", session_id=member("start_session", topic="Why?", scenario="single")["session_id"])
        for _ in range(2)
    )

    assert member.whole(long, "result") == api.read({"id": long["session_id"]})["result"]
    assert (paused["status"], "Something broke" in paused["pause_reason"]) == ("paused", True)


def test_the_registries_are_listed_page_by_page(member):
    Persona.objects.bulk_create(
        Persona(slug=f"p{n}", name="P", summary="s" * 150, prompt="x" * 20_000) for n in range(60)
    )
    first = member("list_personas")
    second = member.follow(first["next"].split()[1])

    assert len({each["slug"] for each in first["personas"] + second["personas"]}) == Persona.objects.count()
    assert member.whole(member("get_persona", slug="p7"), "prompt") == "x" * 20_000
    assert "debate" in [each["slug"] for each in member("list_scenarios")["scenarios"]]


def test_a_bad_start_names_its_cause(member, bus, api_of, api):
    assert "diff: It is empty" in member.refused("start_session", topic="Why?", diff="\n")
    assert "no unified diff" in member.refused("start_session", topic="Why?", diff="fatal: bad revision")
    assert "Unknown scenario" in member.refused("start_session", topic="Why?", scenario="chat")
    assert "topic: Too long" in member.refused("start_session", topic="?" * 200_001)
    assert "Viewers" in bus(api_of("vic").token).refused("start_session", topic="Why?")
    assert api.ok("GET", "/sessions")["items"] == []
