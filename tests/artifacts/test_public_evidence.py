"""Evidence outside its room's pages: in exports, on the mirror and in the theater."""

import io
import zipfile
from html import unescape

from bs4 import BeautifulSoup
from django.test import Client

from meetingroom.lib.markdown import render
from rooms.models import Session
from tests import councils
from tests.checked import MARKUP, PROGRAM, checked_session
from tests.rest import TWO_MODELS
from tests.scripted import Gate, Say, use

ENDS = ("", "export.md", "theater/", "theater.html", "evidence/1/", "evidence/2/", "evidence/3/")


def public_text(session):
    return unescape("".join(Client().get(f"/mirror/{session['id']}/{end}").text for end in ENDS))


def test_exports_carry_the_evidence_and_say_what_backs_an_objection(api, provider, engine):
    session = checked_session(api, provider)
    whole, record, bundle = (
        api.call("GET", f"/sessions/{session['id']}/export.{end}") for end in ("md", "adr.md", "zip")
    )
    for text in (whole.text, record.text):
        for shown in ("### E2", PROGRAM, "29 days in all", "backed by E3", "only argued", "cites E9, which is no"):
            assert shown in text
        assert "cites [E7], but there was no such evidence." in text.replace("\\", "")
        assert "<b>bold</b> ``` [E1] mel" in unescape(render(text).rpartition("<pre")[2])
    assert ("uncited" in whole.text, "uncited" in record.text) == (True, False)
    assert b"29 days in all" in zipfile.ZipFile(io.BytesIO(bundle.content)).read("evidence.md")


def test_sarif_says_what_backs_a_finding(api, provider, engine, pages_of):
    def script(call):
        if call.seat != "Breaker":
            return "AGREED"
        return "OBJECTION: It is 2 [E1], [E5].\nNOT AGREED" if call.results else use("run_python", code="print(2)")

    provider.script = script
    session = api.run("code-review", rounds=1)
    (finding,) = api.ok("GET", f"/sessions/{session['id']}/export.sarif")["runs"][0]["results"]

    assert finding["properties"]["backedBy"] == ["E1"]
    assert "Evidence: backed by E1; cites E5, which is no evidence." in finding["message"]["text"]
    assert "/evidence/1/" in pages_of("mel").get(f"/sessions/{session['id']}/review/").text


def test_only_the_evidence_that_the_owner_ticks_becomes_public(api, team, provider, engine, pages_of):
    team["mel"].email = "mel@corp.example"
    team["mel"].save()
    session, mel = checked_session(api, provider), pages_of("mel")
    preview, room = f"/sessions/{session['id']}/publish/", f"/rooms/{session['room']}"
    private = ("days in all", "theend", "uncited", "Monty", "corp.example", "/sessions/")

    def leaked():
        text = public_text(session) + mel.get(f"/sessions/{session['id']}/theater.html").text
        return [each for each in private if each in text]

    api.ok("PATCH", room, {"visibility": "public"})
    assert "E2 · run_python" in public_text(session)
    assert leaked() == []
    assert [each for each in private[:5] if each in mel.get(preview).text] == ["days in all", "theend"]
    assert pages_of("max").post(preview, {"evidence": "3"}).status_code == 403

    mel.post(preview, {"evidence": ["1", "3", "4", "x"]})
    assert leaked() == ["theend"]
    assert ["theend" in Client().get(f"/mirror/{session['id']}/{end}").text for end in ENDS[:4]] == [False] + [True] * 3

    fork = api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 2})
    api.until(fork, "finished")
    api.ok("PATCH", room, {"visibility": "public"})
    assert "theend" not in public_text(fork)

    mel.post(f"/sessions/{session['id']}/unpublish/")
    api.ok("PATCH", room, {"visibility": "public"})
    assert leaked() == []


def test_the_public_outcome_lists_the_checks_that_were_cited(api, provider, engine, pages_of):
    session = checked_session(api, provider)
    pages_of("mel").post(f"/sessions/{session['id']}/publish/", {"evidence": ["3"]})
    page = BeautifulSoup(Client().get(f"/mirror/{session['id']}/").text, "lxml")

    private, public = (" ".join(each.text.split()) for each in page.select(".checks li"))

    assert private == "E2 · run_python Its call and result are not public · behind #1"
    assert public.startswith(f"E3 run_python · behind #2 {MARKUP} <b>bold</b>")


def test_it_lists_the_checks_behind_a_councils_answers_though_no_text_cites_them(api, provider, engine, pages_of):
    provider.script = councils.script(closing="Answer: 366")
    session = api.run("council", councils.TOPIC, seats=councils.SEATS)
    pages_of("mel").post(f"/sessions/{session['id']}/publish/")
    page = BeautifulSoup(Client().get(f"/mirror/{session['id']}/").text, "lxml")

    assert {each.text.split()[0] for each in page.select(".checks .chip")} == set(session["positions"][0]["evidence"])
    assert page.select(".checks .chip")
    assert ("Evidence: [" in page.text, councils.PROGRAM in page.text) == (False, False)
    assert page.select_one(".meta .chip").text == "Agreed after a check"


def test_evidence_made_after_the_preview_stays_private(api, provider, engine, pages_of):
    gate = Gate()
    provider.queue = [
        use("run_python", code="print('ear' + 'ly')"),
        "So [E1].",
        Say(gate, calls=[("run_python", {"code": "print('bel' + 'ated')"})]),
        "It holds [E2].\nAGREED",
    ]
    session = api.start("deliberation", seats=TWO_MODELS, rounds=1)
    gate.wait_until_reached()
    pages_of("mel").post(f"/sessions/{session['id']}/publish/", {"evidence": ["1", "2"]})
    gate.open()
    api.until(session, "finished")

    assert Session.objects.get().published_evidence == [1]
    assert "<samp>early" in public_text(session)
    assert "belated" not in public_text(session)
