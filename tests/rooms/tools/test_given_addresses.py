"""Which addresses `fetch_url` opens. Downloads are faked, or go to the tests' own server."""

import json
from itertools import count

import pytest
from django.db import transaction

from meetingroom.lib import outbound
from rooms.actions import files
from rooms.documents.document import Upload
from rooms.models import Defaults, Message, SearchEngine, Session
from rooms.tools import web
from rooms.tools.addresses import address_line
from rooms.types.requests import FileSpec
from tests.rooms.tools.sessions import started, use
from tests.scripted import Fail, Say

FILES = [{"name": "notes.txt", "text": "The code is 4711. See https://file.test/x"}]
_numbers = count(1)


@pytest.fixture(autouse=True)
def _allowed(registries):
    Defaults.objects.create(allow_fetch_url=True)


@pytest.fixture
def fetched(monkeypatch):
    asked = []

    async def download(url):
        asked.append(url)
        return b"Text.", "text/plain", url

    monkeypatch.setattr(web, "_download", download)
    return asked


def opens(session, url):
    output = use(session, "fetch_url", url=url)
    assert not output.failed or web.NOT_GIVEN in output.text
    return not output.failed


def attempt_in(session):
    seat = session.seats.first()
    return session.attempts.create(seat=seat, phase="answer", round=1, number=next(_numbers), model=seat.model)


def returned(session, name, result, failed=False, **arguments):
    fields = {"name": name, "arguments": json.dumps(arguments), "result": result, "failed": failed}
    attempt_in(session).steps.create(number=next(_numbers), **fields)


def said(session, content):
    attempt = attempt_in(session)
    fields = {"phase": "answer", "round": 1, "marks": {}, "seen": 0, "small_model": False, "number": 1}
    Message.objects.create(session=session, seat=attempt.seat, attempt=attempt, content=content, **fields)


def test_any_address_is_opened_until_the_room_has_files_or_outside_data(api, fetched):
    plain, with_a_server = started(api, tools=["fetch_url"]), started(api)
    with_a_server.seats.update(tools=["stock__count"])
    follow_up = started(api, room=str(with_a_server.room_id))
    sessions = [plain, with_a_server, follow_up, started(api, files=FILES), started(api, tools=["search_archive"])]

    assert [opens(each, "https://made-up.test/") for each in sessions] == [True, False, False, False, False]


def test_what_a_person_wrote_is_opened_whole_and_without_a_fragment(api, fetched):
    brief = "See [this](https://b.test/Tab_(key)), **https://c.test/a?q=**, docs.test/guide and https://bücher.test/ä."
    session = started(api, "Is https://A.test/page#top right?", brief=brief, files=FILES)
    api.ok("POST", f"/sessions/{session.pk}/boss", {"content": "Read <https://boss.test/1>."})
    written = ["b.test/Tab_(key)", "c.test/a?q=", "docs.test/guide", "bücher.test/ä", "boss.test/1", "a.test/page#4711"]
    made_up = ["a.test/page/4711", "a.test/page?4711", "a.test/pag", "a.test/PAGE", "a.test/%70age", "4711.a.test/page"]
    made_up += ["4711@a.test/page", "a.test:4711/page", "c.test/a?q=4711", "file.test/x"]

    assert [each for each in written + made_up if opens(session, f"https://{each}")] == written
    assert fetched[-1] == use(session, "fetch_url", url="https://a.test/page#4711").source == "https://a.test/page"


def test_a_files_name_is_not_the_bosss_word(api, team, fetched):
    session, upload = started(api), Upload.of(FileSpec(name="name.test/x.txt", text="So."))
    with transaction.atomic():
        files.attach(session.room, [files.stage([upload], owner=team["mel"])], by=team["mel"])

    assert "name.test/x.txt" in session.messages.get().content
    assert not opens(session, "https://name.test/x.txt")


def test_a_human_seats_turn_counts_but_not_a_models_that_a_fork_gave_to_a_person(api, team, fetched):
    by_a_model = started(api, files=FILES)
    said(by_a_model, "https://model.test/4711")
    by_a_person, fork = (started(api, room=str(by_a_model.room_id)) for _ in range(2))
    for session, address in ((by_a_person, "https://person.test/"), (fork, "https://model.test/4711")):
        session.seats.update(kind="human", user=team["mel"], model="")
        said(session, address)
    Session.objects.filter(pk=fork.pk).update(forked_from=by_a_model, forked_after=1)

    assert (opens(fork, "https://person.test/"), opens(fork, "https://model.test/4711")) == (True, False)


def test_only_what_a_search_or_a_page_returned_in_this_room_counts(api, fetched):
    session = started(api, files=FILES)
    returned(
        session, "web_search", "1. https://title.test/\nAddress: <https://found.test/>\nExcerpt: https://echo.test/"
    )
    returned(session, "fetch_url", "1| https://link.test/ https://own.test/4711", url="https://own.test/4711")
    returned(session, "fetch_url", "Error: https://error.test/", failed=True)
    returned(session, "run_python", "Address: <https://printed.test/>")
    returned(session, "stock__echo", "https://outside.test/")
    returned(started(api), "fetch_url", "1| https://elsewhere.test/")
    follow_up = started(api, room=str(session.room_id))
    hosts = ["found", "link", "title", "echo", "error", "printed", "outside", "elsewhere"]

    assert [host for host in hosts if opens(follow_up, f"https://{host}.test/")] == ["found", "link"]
    assert not opens(follow_up, "https://own.test/4711")


@pytest.mark.parametrize(
    ("query", "address", "counts"),
    [
        ("tabs", "https://wiki.test/tabs", True),
        ("tabs or spaces", "https://blog.test/tabs-or-spaces", True),
        ("site:docs.test asyncio", "https://docs.test/library/asyncio", True),
        ("node.js streams", "https://wiki.test/Node.js", True),
        ("https://own.test/4711", "https://own.test/4711", False),
        ("own test 4711", "https://own.test/4711", False),
        ("see own.test/4711", "https://via.test/?to=https%3A%2F%2Fown.test%2F4711", False),
        ("see 4711.own.test", "https://4711.own.test/index.html", False),
        ("secret", "https://shop.test/?q=secret", False),
        ("code 4711", "https://shop.test/find/code%204711", False),
    ],
)
def test_a_result_that_is_made_of_the_query_does_not_count(query, address, counts):
    assert address_line(address, query).startswith("Address: ") == counts


def test_a_seat_follows_a_search_a_redirect_and_a_link_and_makes_up_nothing(api, provider, engine, monkeypatch):
    monkeypatch.setattr(outbound, "is_public", lambda host: host == "127.0.0.1")
    SearchEngine.objects.create(base_url=provider.root)
    provider.pages["/search"] = {"results": [{"title": "Limits", "url": f"{provider.root}/old"}]}
    provider.pages["/old"] = Fail(302, "", {"Location": "/docs/page"})
    provider.pages["/docs/page"] = '<p>Read <a href="more#end">on</a>, or go <a href="#top">up</a>.</p>'
    provider.pages["/docs/more"] = "<p>The end.</p>"
    fetches = [("fetch_url", {"url": provider.root + path}) for path in ("/old", "/docs/more", "/docs/more?code=4711")]
    provider.queue = [Say(calls=[call]) for call in [("web_search", {"query": "limits"}), *fetches]]
    api.run("single", tools=["web_search", "fetch_url"], files=FILES)

    _, page, more, made_up = provider.calls[4].results
    assert "1| Read on, or go up." in page
    assert f"3| on <{provider.root}/docs/more>" in page
    assert "The end." in more
    assert web.NOT_GIVEN in made_up
    assert not [path for path in provider.fetched if "4711" in path]
