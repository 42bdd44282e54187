from functools import partial

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from personas.models import LocalModel, Provider
from rooms.models import Room
from rooms.protocol.formats import FORMATS

DEBATER = {"role": "debater"}


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"scenario": "duel"}, "scenario: Unknown scenario 'duel'. Choose from: audit, brainstorm, code-review,"),
        ({"topic": " \n"}, "topic: This is required."),
        ({"topic": None}, "topic: This is required."),
        ({"topic": "é" * 200_001}, "topic: Too long: the limit is 200,000 characters."),
        ({"topic": "a\0b"}, "topic: Holds a NUL character"),
        ({"topic": "a\ud83d"}, "topic: "),
        ({"brief": "x" * 200_001}, "brief: Too long: the limit is 200,000 characters."),
        ({"rounds": 51}, "rounds: Input should be less than or equal to 50."),
        ({"rounds": 0}, "rounds: Input should be greater than or equal to 1."),
        ({"rouds": 2}, "rouds: Unknown field 'rouds'. Choose from: assign, attachments,"),
        ({"model": "alpha"}, "model: Write a model as provider:model, not 'alpha'. The providers are: anthropic,"),
        ({"model": "nowhere:alpha"}, "model: Unknown provider 'nowhere'. Choose from: anthropic,"),
        ({"model": "lab:delta"}, "model: Unknown model 'lab:delta'. Choose from: lab:alpha, lab:beta, lab:gamma."),
        ({"model": "openai:gpt"}, "model: The provider 'openai' has no key. Set OPENAI_API_KEY"),
        ({"model": None}, "model: Choose a model, as provider:model, or set MEETINGROOM_MODEL or a default panel."),
        ({"model": "local:someone/else"}, "model: Unknown local model 'local:someone/else'."),
        ({"model": "local:/etc/passwd"}, "model: Unknown local model 'local:/etc/passwd'."),
        ({"seats": [DEBATER]}, "seats: A debate takes 2 to 5 in the role debater, not 1."),
        ({"seats": [DEBATER] * 9}, "seats: Too long: the limit is 8 items."),
        (
            {"seats": [{"role": "judge"}]},
            "seats[0].role: Unknown debate role 'judge'. Choose from: debater, moderator.",
        ),
        (
            {"seats": [DEBATER, {**DEBATER, "persona": "x"}]},
            "seats[1].persona: Unknown persona 'x'. Choose from: analyst",
        ),
        ({"seats": [DEBATER, {**DEBATER, "fallback": "lab:x"}]}, "seats[1].fallback: Unknown model 'lab:x'."),
        ({"seats": [DEBATER, {**DEBATER, "name": "boss"}]}, "seats[1].name: The name 'boss' is taken."),
        ({"seats": ["debater"]}, "seats[0]: Should be a set of fields"),
        ({"scenario": "roundtable", "sides": ["A"]}, "sides: A roundtable has no sides."),
    ],
)
def test_bad_input_is_refused_by_name_and_leaves_nothing(api, provider, fields, detail):
    response = api.call("POST", "/sessions", {"scenario": "debate", "topic": "Why?", "model": "lab:alpha", **fields})

    assert response.status_code == 422
    assert response.json()["detail"].startswith(detail)
    assert (Room.objects.count(), provider.calls) == (0, [])


@pytest.mark.parametrize(
    ("body", "status"), [("{", 422), ("[]", 422), ("", 422), ('"' + "x" * 36 * 2**20, 413)], ids=range(4)
)
def test_a_body_that_is_no_request_gets_a_detail(api, body, status):
    response = api.call("POST", "/sessions", body)

    assert (response.status_code, list(response.json())) == (status, ["detail"])


@pytest.mark.parametrize("topic", ["制表符还是空格？", "مسافات أم علامات جدولة؟", "🙂" * 500, "<b>{{ x }}</b> '; --"])
def test_a_topic_in_any_script_reaches_the_model_as_written(api, engine, provider, topic):
    assert api.run(topic=topic, rounds=1)["topic"] == topic
    assert topic in provider.calls[0].prompt


def test_a_debate_seats_one_debater_for_each_option(api):
    seats = api.start(topic="Go, Rust or Zig?")["seats"]

    assert [(seat["name"], seat["side"]) for seat in seats] == [
        ("Debater 1", "Go"),
        ("Debater 2", "Rust"),
        ("Debater 3", "Zig"),
    ]


def test_an_idempotency_key_starts_one_session(api):
    body, key = {"scenario": "debate", "topic": "Why?", "model": "lab:alpha"}, {"Idempotency-Key": "k"}
    first, again = (api.call("POST", "/sessions", body, **key) for _ in range(2))

    assert (first.status_code, again.status_code, first.json()["id"]) == (201, 201, again.json()["id"])
    assert api.call("POST", "/sessions", {**body, "topic": "How?"}, **key).status_code == 409
    assert Room.objects.count() == 1


def test_a_session_can_join_a_room(api):
    first = api.start()
    second = api.start(room=first["room"])

    assert api.ok("GET", f"/rooms/{first['room']}")["sessions"] == [first["id"], second["id"]]


def test_lists_page_newest_first_and_search(api, engine, provider):
    provider.queue = ["A needle."]
    started = [api.run(topic=f"Topic {n}", rounds=1)["id"] for n in range(3)]
    first = api.ok("GET", "/sessions?limit=2")
    rest = api.ok("GET", first["next"].partition("/api/v1")[2])

    assert ([item["id"] for item in first["items"] + rest["items"]], rest["next"]) == (started[::-1], None)
    assert [item["id"] for item in api.ok("GET", "/sessions?q=NEEDLE")["items"]] == started[:1]
    assert api.ok("GET", f"/sessions/{started[0]}/events?after=2")["items"][0]["seq"] == 3


def test_the_registries_list_what_ships(api):
    assert {item["slug"] for item in api.ok("GET", "/scenarios")["items"]} == {
        *FORMATS,
        *["shortlist", "plan", "decide", "root-cause", "review", "audit", "design", "validate", "showdown"],
        *["design-review", "security-audit", "product-decision", "open-question", "cross-domain"],
    }
    personas = {item["slug"] for item in api.ok("GET", "/personas")["items"]}
    assert len(personas) == 31
    assert personas >= {
        *["moderator", "skeptic", "idea-generator", "analyst", "breaker", "maintainer", "software-architect"],
        *["code-reviewer", "security-engineer", "product-thinker", "socratic-questioner", "doctor"],
        *["space-engineer", "cso"],
    }


def test_a_member_may_use_a_local_model_that_an_admin_registered(api, tmp_path):
    (path := tmp_path / "model.gguf").write_bytes(b"GGUF")
    LocalModel.objects.create(name=path)

    assert api.start(model=f"local:{path}")["seats"][0]["model"] == f"local:{path}"


def test_a_member_cannot_make_the_server_download_the_built_in_model(api, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    Provider.objects.all().delete()

    assert "An admin must" in api.call("POST", "/sessions", {"scenario": "debate", "topic": "Why?"}).json()["detail"]


def test_the_schema_needs_no_token_and_the_rest_does(db):
    assert "/api/v1/sessions" in Client().get("/api/v1/openapi.json").json()["paths"]
    for headers in ({}, {"Authorization": "Bearer mr_wrong"}):
        response = Client().get("/api/v1/sessions", headers=headers)
        assert (response.status_code, list(response.json())) == (401, ["detail"])


def test_a_lone_side_gets_a_real_opponent(api):
    def sides(topic, *given):
        return [seat["side"] for seat in api.start(topic=topic, sides=given)["seats"]]

    assert sides("Which database?", "Postgres") == ["Postgres", "Anything but Postgres"]
    assert sides("Should we shard?", "for") == ["for", "Against"]
    same = api.call(
        "POST", "/sessions", {"scenario": "debate", "topic": "x", "model": "lab:alpha", "sides": ["a", "A"]}
    )
    assert same.json() == {"detail": "sides: A debate takes at least two different sides."}


def test_a_wrong_method_gets_a_detail_too(api):
    response = api.call("PUT", "/sessions")

    assert (response.status_code, "GET" in response.json()["detail"]) == (405, True)


def test_a_scenario_file_is_shown_by_its_title(api, pages_of):
    session = api.start(scenario="mine", scenario_source="---\ntitle: Design review\nformat: debate\n---")

    for path in ("/", f"/rooms/{session['room']}/"):
        assert "Design review ·" in pages_of("mel").get(path).text


def test_pages_and_lists_make_as_many_queries_for_ten_times_the_rooms_and_turns(api, engine, pages_of):
    def count_queries(session):
        pages, path, counts = pages_of("mel"), f"/sessions/{session['id']}", []
        visits = [partial(pages.get, page) for page in ("/", f"/rooms/{session['room']}/")]
        visits += [partial(api.call, "GET", route) for route in ("/sessions", "/rooms", path, f"{path}/messages")]
        for visit in visits:
            with CaptureQueriesContext(connection) as queries:
                assert visit().status_code == 200
            counts.append(len(queries))
        return counts

    few = count_queries(api.run(rounds=1))
    for _ in range(8):
        api.start(rounds=1)

    assert count_queries(api.run(rounds=10)) == few


def test_a_nul_character_is_never_a_server_error_on_either_database(api, pages_of):
    session, pages = api.start(), pages_of("mel")
    responses = [
        api.call("GET", "/sessions?q=%00"),
        api.call("POST", f"/sessions/{session['id']}/seats/{10**30}/skip"),
        pages.post(f"/rooms/{session['room']}/share/", {"add": "\0"}),
        pages.post(f"/rooms/{session['room']}/share/", {"remove": "\0"}),
        pages.post("/accounts/login/", {"login": "\0", "password": "\0"}),
    ]

    assert [response.status_code for response in responses if response.status_code >= 500] == []
