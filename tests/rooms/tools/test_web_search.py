"""Every engine here is on loopback. Brave's and Tavily's requests and answers follow their documentation."""

import json
import os
import shutil
import signal
import socket
import ssl
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme
import yaml

from meetingroom.accounts.models import AuditEntry
from meetingroom.lib import network
from meetingroom.lib.secrets import decrypt, encrypt
from rooms.models import SearchEngine
from rooms.tools import search_engines
from rooms.tools.choosing import tool_choices
from tests.needs import missing
from tests.proxy import Proxy
from tests.rooms.tools.sessions import started, use
from tests.scripted import ScriptedProvider
from tests.servers import _Service, free_port

KEY = "not-a-real-key"
PAGE = {"title": "Tabs &amp; spaces", "url": "https://style.test/tabs"}
SHOWN = "1. Tabs & spaces\nAddress: <https://style.test/tabs>\nExcerpt: Use four spaces."
ADMIN = "/admin/rooms/searchengine/"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fields = json.loads(body) if body else dict(parse_qsl(address.query))
        self.server.asked.append((self.command, address.path, fields))
        self.server.headers = self.headers
        self.server.awake.wait(30)
        with suppress(ConnectionError):
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(self.server.answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.awake = [], 200, Event()
        server.answer = {"results": [{**PAGE, "content": "Use four\nspaces."}]}
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.awake.set()
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()


@pytest.fixture
def search(api):
    session = started(api)

    def search(kind, url, query="indent style"):
        SearchEngine.objects.all().delete()
        SearchEngine.objects.create(kind=kind, base_url=url, encrypted_key="" if kind == "searxng" else encrypt(KEY))
        return use(session, "web_search", query=query)

    return search


def test_it_exists_only_once_an_admin_has_named_an_engine(api, team, site):
    refusal = api.call("POST", "/sessions", {"scenario": "single", "topic": "Why?", "tools": ["web_search"]})
    assert "needs a search engine" in refusal.json()["detail"]
    assert "web_search" not in tool_choices(team["mel"])
    assert use(started(api), "web_search", query="tabs").failed

    SearchEngine.objects.create(base_url=site.url)
    assert "can carry this room's words" in tool_choices(team["mel"])["web_search"]


def test_searxng_gets_the_words_and_no_orders(search, site):
    site.answer["results"].append({"title": "No page", "url": "magnet:?xt=1"})
    output = search("searxng", f"{site.url}/", "!!ddg indent :fr style")

    assert (output.text, output.source) == (SHOWN, "SearXNG")
    assert site.asked == [("GET", "/search", {"q": "ddg indent fr style", "format": "json"})]


def test_brave(search, site):
    site.answer = {"type": "search", "web": {"results": [{**PAGE, "description": "Use <strong>four</strong> spaces."}]}}

    assert search("brave", site.url).text == SHOWN
    assert site.asked == [("GET", "/res/v1/web/search", {"q": "indent style", "count": "8"})]
    assert site.headers["X-Subscription-Token"] == KEY
    site.answer = {"type": "search"}
    assert search("brave", site.url).text == "Nothing was found. Try other words."


def test_tavily(search, site):
    assert search("tavily", site.url).text == SHOWN
    assert site.asked == [("POST", "/search", {"query": "indent style", "max_results": 8})]
    assert site.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("kind", "status", "answer", "words"),
    [
        ("tavily", 429, {"detail": f"{KEY} is used up"}, "[hidden] is used up"),
        ("brave", 401, KEY, "check its key"),
        ("brave", 302, "", "has moved"),
        ("searxng", 403, "", "search.formats"),
        ("searxng", 200, ["odd"], "check its base URL"),
        ("searxng", 200, {"results": [], "unresponsive_engines": [["wiki", "timeout"]]}, "timeout"),
    ],
)
def test_a_failure_says_why_and_never_the_key(search, site, caplog, kind, status, answer, words):
    site.status, site.answer = status, answer
    output = search(kind, site.url)

    assert (output.failed, len(site.asked)) == (True, 1)
    assert words in output.text
    assert KEY not in output.text + caplog.text


def test_an_engine_that_is_down_or_slow_is_a_failed_call(search, site, monkeypatch):
    assert "could not be reached" in search("searxng", f"http://127.0.0.1:{free_port()}").text
    monkeypatch.setattr(search_engines, "SECONDS", 0.05)
    site.awake.clear()
    assert "gave no answer" in search("searxng", site.url).text


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_it_goes_through_the_companys_proxy_and_trusts_its_authority(search, monkeypatch, tmp_path, request, scheme):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("search.test").configure_cert(tls)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    network.ssl_context.cache_clear()
    request.addfinalizer(network.ssl_context.cache_clear)
    with closing(ScriptedProvider(tls)) as engine, closing(Proxy(engine, password="pw")) as proxy:
        engine.pages["/search"] = {"results": [{**PAGE, "content": "Use four spaces."}]}
        monkeypatch.setenv("https_proxy", f"{scheme}://me:pw@{proxy.address}")

        assert (search("searxng", "https://search.test").text, proxy.asked_for) == (SHOWN, ["search.test:443"])


def test_an_admin_names_an_engine_and_its_key_is_never_shown_or_sent_elsewhere(pages_of, site):
    ada = pages_of("ada")
    assert b"needs a key" in ada.post(f"{ADMIN}add/", {"kind": "tavily", "base_url": site.url}).content
    assert b"Give the address" in ada.post(f"{ADMIN}add/", {"kind": "searxng"}).content
    ada.post(f"{ADMIN}add/", {"kind": "tavily", "base_url": site.url, "api_key": KEY})
    row = SearchEngine.objects.get()
    moved = ada.post(f"{ADMIN}{row.pk}/change/", {"kind": "tavily", "base_url": f"{site.url}/mine"})
    tested = ada.post(ADMIN, {"action": "test", "_selected_action": row.pk}, follow=True)

    assert decrypt(row.encrypted_key) == KEY
    assert b"Enter the key again" in moved.content
    assert b"Tavily answered. Results: 1." in tested.content
    assert KEY.encode() not in moved.content + tested.content
    assert AuditEntry.objects.latest("pk").text == "Added the search engine Tavily."
    assert ada.get(f"{ADMIN}add/").status_code == 403


class Searx(_Service):
    """Debian's searx, whose one source is the test's own site."""

    stop_signal = signal.SIGTERM
    example = Path("/usr/share/doc/searx/examples/settings.yml")

    def __init__(self, source):
        if not (shutil.which("searx-run") and self.example.exists()):
            missing("Needs Debian's searx.")
        super().__init__()
        self.url, self._source = f"http://127.0.0.1:{self.port}", source

    def start(self):
        settings = yaml.safe_load(self.example.read_text())
        settings["server"] |= {"port": self.port, "bind_address": "127.0.0.1", "secret_key": "of the tests"}
        source = {"name": "own", "shortcut": "own", "engine": "json_engine", "enable_http": True, "timeout": 15}
        source |= {"search_url": f"{self._source}/?q={{query}}", "results_query": "results", "categories": "general"}
        settings["engines"] = [source | {f"{name}_query": name for name in ("url", "title", "content")}]
        (self.folder / "own.yml").write_text(yaml.safe_dump(settings))
        variables = {"HOME": self.folder, "SEARX_SETTINGS_PATH": self.folder / "own.yml", "PATH": os.environ["PATH"]}
        self._start(["searx-run"], env=variables)

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.mark.long
def test_a_real_searx(search, site):
    with Searx(site.url) as searx:
        assert search("searxng", searx.url, "!!ddg indent style").text == SHOWN
        assert site.asked == [("GET", "/", {"q": "ddg indent style"})]
        site.status = 500
        assert "no answer from its own sources" in search("searxng", searx.url).text
