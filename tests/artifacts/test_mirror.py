from html import unescape
from xml.etree import ElementTree

import pytest
from django.test import Client

from artifacts.mirror import limits
from meetingroom.accounts.models import AuditEntry
from personas import avatars
from personas.models import ModelPrice, Persona
from rooms.models import Defaults
from tests.scripted import Fail, Gate, Say, use

SECRET_FILE = "The launch is planned for the ninth of March in Lisbon.\nTOKEN = sk_live_4815162342"


def publish(api, session):
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
    return f"/mirror/{session['id']}/"


def text_at(path, client=None):
    response = (client or Client()).get(path)
    assert response.status_code == 200, path
    return unescape(response.text)


def test_what_is_never_public_is_on_no_page_and_in_no_search(api, team, lab, provider, engine):
    team["mel"].email = "Mel@corp.example"
    team["mel"].save()
    ModelPrice.objects.create(provider=lab, model="alpha", input=70, output=70)
    gate = Gate()
    provider.queue = [
        use("read_file", path="plans.txt"),
        Say("Poll, as MEL@corp.example said.", gate, reasoning="musing"),
    ]
    provider.script = lambda call: (
        Fail(401, {"error": {"message": "badkey"}}) if call.model == "beta" else "OBJECTION: It is slow.\nNOT AGREED"
    )
    seats = [{"role": "answerer"}, {"role": "reviewer", "model": "lab:beta", "fallback": "lab:gamma"}]
    files = [{"name": "plans.txt", "text": SECRET_FILE}]
    session = api.start("deliberation", "Ask mel@corp.example?", seats=seats, files=files, rounds=1)
    gate.wait_until_reached()
    attachment = {"scenario": "single", "topic": "Later", "model": "lab:alpha", "room": session["room"]}
    later = api.ok("POST", "/sessions", {**attachment, "files": [{"name": "merger.txt", "text": "x"}]})
    gate.open()
    assert "badkey" in api.until(session, "finished")["result"]
    api.until(later, "finished")
    page = publish(api, session)

    paths = [page + end for end in ("", "export.md", "theater/", "theater.html")] + ["/mirror/", "/mirror/feed.atom"]
    everything = "".join(map(text_at, paths)).casefold()
    for shown in ("it is slow", "poll, as ••••", "i have attached files", "moved from beta to gamma"):
        assert shown in everything
    for hidden in (
        "badkey",
        "musing",
        "lisbon",
        "plans.txt",
        "merger",
        "corp.example",
        "$0.",
        "lab:",
        "# your task",
        "/files/",
    ):
        assert hidden not in everything
    assert ">mel<" not in everything
    assert page in text_at("/mirror/?q=slow")
    assert [query for query in ("merger", "corp", "badkey", "lisbon") if page in text_at(f"/mirror/?q={query}")] == []


def test_the_preview_is_the_page_with_flags_and_covers_one_session(api, pages_of, provider, engine):
    earlier = api.run("single", "Which queue?")
    publish(api, earlier)
    recalled = api.messages(earlier)[0]["content"]
    provider.queue = [
        "It is planned for the ninth of March, I read.",
        "See plans.txt:2.",
        "Use sk_live_4815162342 then.",
        use("search_archive", query="queue"),
        f"We said: {recalled}",
    ]
    tools = ["read_file", "search_archive"]
    seats = [{"role": "debater", "tools": tools}] * 2
    files = [{"name": "plans.txt", "text": SECRET_FILE}]
    provider.script = lambda call: None
    session = api.start(
        topic="When?", brief="Keep it quiet.", files=files, seats=seats, rounds=3, scenario_source=IN_TURN
    )
    api.until(session, "finished")
    other = api.run("single", "Secret follow-up", room=session["room"])
    mel, path = pages_of("mel"), f"/sessions/{session['id']}/publish/"

    preview = text_at(path, mel)
    flags = [block.partition('class="prose"')[0] for block in preview.split('<div id="m')[2:]]
    assert "Repeats words from plans.txt, such as “planned for the ninth of march”" in flags[0]
    assert "Cites plans.txt." in flags[1]
    assert "“sk_live_4815162342”" in flags[2]
    assert "after a search of the team's archive" in flags[3]
    assert "notice" not in flags[4]
    assert "The whole brief becomes public" in preview
    assert Client().get(f"/mirror/{session['id']}/").status_code == 404

    assert "It is published" in text_at(mel.post(path).url, mel)
    page = text_at(f"/mirror/{session['id']}/")
    assert _prose(page) == _prose(preview)
    assert "Secret follow-up" not in page + text_at("/mirror/")
    assert Client().get(f"/mirror/{other['id']}/").status_code == 404


IN_TURN = "---\nformat: debate\nblind_first: false\n---"


def _prose(page):
    return [block.partition("</div>")[0] for block in page.split('class="prose')[1:]]


def test_an_admin_restricts_publishing_and_unpublishes(api, api_of, pages_of, engine):
    session = api.run("single")
    page, room, ada = publish(api, session), f"/rooms/{session['room']}", api_of("ada")
    assert api_of("max").call("PATCH", room, {"visibility": "team"}).status_code == 403
    assert ada.call("PATCH", room, {"visibility": "private"}).status_code == 403
    pages_of("ada").post(f"/sessions/{session['id']}/unpublish/")
    assert (Client().get(page).status_code, api.ok("GET", room)["visibility"]) == (404, "private")
    assert AuditEntry.objects.filter(topic="publishing").last().actor == "ada"

    Defaults.change(publishing="admins")
    assert api.call("PATCH", room, {"visibility": "public"}).status_code == 403
    assert pages_of("mel").post(f"/sessions/{session['id']}/publish/").status_code == 403
    own = publish(ada, ada.run("single"))
    assert own in text_at("/mirror/")
    Defaults.change(publishing="nobody")
    assert Client().get(own).status_code == 404


@pytest.mark.embedded
def test_pages_are_conditional_and_readers_are_limited(api, engine, settings, monkeypatch):
    session = api.run("single")
    page, reader = publish(api, session), Client()
    again = {"If-None-Match": reader.get(page)["ETag"]}
    assert reader.get(page, headers=again).status_code == 304
    assert not reader.cookies
    assert reader.post(page).status_code == 405
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "private"})
    assert reader.get(page, headers=again).status_code == 404

    settings.MIRROR_RATE = 2
    monkeypatch.setattr(limits, "time", lambda: 45)
    answers = [reader.get("/mirror/", REMOTE_ADDR=f"2001:db8::{number}") for number in range(3)]
    assert [each.status_code for each in answers] == [200, 200, 429]
    assert answers[2]["Retry-After"] == "15"
    assert reader.get("/mirror/", REMOTE_ADDR="2001:db8:1::1").status_code == 200


@pytest.mark.embedded
def test_text_stays_text_in_the_feed_the_link_preview_and_the_file(api, provider, engine):
    topic = '"><script>alert(1)</script> \x07 & ]]>'
    provider.queue = ["</script><img src=x onerror=alert(2)> \x08"]
    page = publish(api, api.run("single", topic))

    entry = ElementTree.fromstring(Client().get("/mirror/feed.atom").content).find("{*}entry")
    assert entry.findtext("{*}title") == topic.replace("\x07", " ")
    assert entry.findtext("{*}summary").startswith("&lt;/script&gt;&lt;img")
    for path in (page, f"{page}theater/", f"{page}theater.html", "/mirror/", "/mirror/?q=alert"):
        html = Client().get(path).text
        assert "<script>alert" not in html
        assert "<img src=x" not in html
    assert 'og:title" content="&quot;&gt;&lt;script' in Client().get(page).text


@pytest.mark.embedded
def test_only_the_personas_that_an_admin_marked_are_offered(pages_of):
    Persona.objects.filter(slug="skeptic").update(avatar=(avatar := avatars.stored(b"pixels")))
    paths = ["/mirror/personas/skeptic/card.md", f"/mirror/avatars/{avatar.pk}.webp"]
    for name, change, status in [("mel", "publish", 404), ("ada", "publish", 200), ("ada", "retire", 404)]:
        pages_of(name).post("/personas/skeptic/curate/", {"do": change})
        assert [Client().get(path).status_code for path in paths] == [status] * 2
        assert text_at("/mirror/personas/").count("Download the card<") == (status == 200)


def test_the_list_gives_each_answer_in_short_and_none_where_none_was_chosen(api, team, provider, engine):
    team["mel"].email = "mel@corp.example"
    team["mel"].save()
    provider.queue = [f"**Poll**, as mel@corp.example said. {'And so on. ' * 50}The end."]
    publish(api, api.run("single"))
    provider.script = lambda call: "I counted the days.\n\nAnswer: 366 days"
    publish(api, api.run("council", "How long is the year?"))
    provider.script = lambda call: "One side of it."
    publish(api, api.run("debate"))

    listed = text_at("/mirror/")
    assert ("Poll, as •••••••••••••••• said." in listed, "366 days" in listed) == (True, True)
    assert [each for each in ("The end.", "I counted", "One side") if each in listed] == []
