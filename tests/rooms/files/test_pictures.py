from base64 import b64decode

import pytest
from django.test import Client

from personas.models import Provider
from rooms.models import Picture
from tests.rooms.files.samples import inline, picture, scan
from tests.scripted import Fail, Say

SHOT = inline("secret-plan.png", picture())
START = {"scenario": "single", "topic": "Why?", "model": "lab:alpha"}
SEATS = [{"role": "debater", "name": name, "model": f"lab:{name.lower()}"} for name in ("Alpha", "Beta")]


def stored():
    return [bytes(each.data) for each in Picture.objects.all()]


@pytest.mark.parametrize("kind", ["openai-compatible", "openai-responses", "anthropic", "ollama"])
def test_pictures_and_scanned_pages_reach_a_model_on_every_protocol(api, provider, engine, kind):
    Provider.objects.update(kind=kind, context=32_000)
    session = api.run("single", files=[SHOT, inline("scan.pdf", scan(2))])
    (call,), sent = provider.calls, api.ok("GET", f"/sessions/{session['id']}/messages/1/requests")["requests"][0]

    assert (len(call.pictures), call.pictures) == (3, stored())
    assert [each["text"] for each in sent["parts"] if each["role"] == "picture"] == [
        *("secret-plan.png", "scan.pdf p. 1", "scan.pdf p. 2")
    ]
    assert "saw secret-plan.png and scan.pdf." in session["result"]


def test_a_seat_that_cannot_see_is_told_so_and_the_outcome_says_who_saw_what(api, provider, engine):
    provider.pages["/v1/models"]["data"][1]["architecture"] = {"input_modalities": ["text"]}
    session = api.run(seats=SEATS, rounds=1, files=[SHOT])

    told = {
        call.model: (len(call.pictures), "cannot see the pictures of secret" in call.prompt) for call in provider.calls
    }
    assert told == {"alpha": (1, False), "beta": (0, True)}
    assert "Alpha saw secret-plan.png. Beta did not: its model takes no pictures." in session["result"]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (404, "No endpoints found that support image input"),
        (400, "messages[1].content must be a string"),
    ],
)
def test_a_provider_that_refuses_pictures_is_asked_once_and_the_seat_goes_on(api, provider, engine, status, words):
    refusal = Fail(status, {"error": {"message": words}})
    provider.script = lambda call: refusal if call.pictures and call.model == "beta" else None
    session = api.run(seats=SEATS, rounds=2, files=[SHOT])

    assert [len(call.pictures) for call in provider.calls if call.model == "beta"] == [1, 0, 0]
    assert "Beta did not: its provider refused pictures." in session["result"]
    assert words in str([each["notes"] for each in api.messages(session)])


def test_pictures_count_in_the_estimate_the_window_and_the_budget(api, provider, engine):
    Provider.objects.update(context=12_000)
    files = [inline(f"{number}.png", picture((1500, 1000), (number, 0, 0))) for number in range(5)]
    provider.script = lambda call: Say("Seen.", usage=None)
    plain, session = api.run("single"), api.run("single", files=files)
    shown = len(provider.calls[1].pictures)

    def estimated(files):
        return api.ok("POST", "/sessions/estimate", {**START, "files": files})["tokens"]

    assert 0 < shown < 5
    assert estimated(files) - estimated([]) >= 10_000
    assert session["usage"]["input_tokens"] - plain["usage"]["input_tokens"] > 2000 * shown
    assert "its prompt had no room" in session["result"]
    assert "You cannot see the pictures of 0.png" in provider.calls[1].prompt


def test_an_agent_gets_pictures_from_read_file(api, bus):
    seats = [{"role": "debater", "name": name, "kind": "agent"} for name in ("Keen", "Lazy")]
    session = api.start(seats=seats, rounds=1, files=[inline("scan.pdf", scan(5))])
    keen, lazy = map(bus, session["seats"])

    assert "open each file with read_file" in keen("get_kickoff")["files"]
    results = [keen.ask("tools/call", name="read_file", arguments={"path": "scan.pdf", "start": at}) for at in (1, 5)]
    for agent in (keen, lazy):
        agent.speak()

    assert [b64decode(each["data"]) for result in results for each in result["content"][1:]] == stored()
    assert ("start=5" in results[0]["content"][0]["text"], "structuredContent" in results[0]) == (True, False)
    assert "Keen saw scan.pdf. Lazy did not" in api.until(session, "finished")["result"]


def test_a_picture_is_public_only_once_ticked_and_goes_with_its_room(api, engine, pages_of):
    other = api.run("single", files=[SHOT])
    session = api.run("single", files=[SHOT, inline("b.png", picture(colour="red"))])
    foreign, first, second = Picture.objects.values_list("pk", flat=True)
    mirror, mel = f"/mirror/{session['id']}/", pages_of("mel")

    def public():
        return [
            each for each in (foreign, first, second) if Client().get(f"{mirror}pictures/{each}").status_code == 200
        ]

    mel.post(f"/sessions/{session['id']}/publish/")
    page = Client().get(mirror).text
    assert (public(), "saw picture 1 and picture 2" in page, "secret-plan" in page) == ([], True, False)
    mel.post(f"/sessions/{session['id']}/publish/", {"pictures": [foreign, first]})
    assert (public(), f"pictures/{first}" in Client().get(mirror).text) == ([first], True)
    mel.post(f"/sessions/{session['id']}/unpublish/")
    assert public() == []
    for each in (session, other):
        api.ok("DELETE", f"/rooms/{each['room']}")
    assert stored() == []


def test_what_was_not_read_is_named_to_the_seats_and_anyone_sees_what_they_got(api, api_of, provider, engine):
    page = inline("report.html", b"<html><p>Sales fell.</p><img src=chart.png>")
    session = api.run("single", files=[page, SHOT])
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    vic = api_of("vic")
    report, shot = (
        vic.ok("GET", f"/files/{it['id']}") for it in vic.ok("GET", f"/rooms/{session['room']}/files")["items"]
    )

    assert "Its picture was not read." in provider.calls[0].prompt
    assert (report["text"], report["remark"].endswith("Its picture was not read.")) == ("Sales fell.", True)
    assert [vic.call("GET", f"/pictures/{each['id']}").content for each in shot["pictures"]] == stored()
