"""Reaches and then passes each limit, on a server whose memory is capped. A trial's docstring names its row."""

import random
import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.benchmarks.rig import Row, cpu_seconds, peak_megabytes, product
from tests.installation import PASSWORD
from tests.rooms.files.samples import inline, picture, scan, zipped

MB = 2**20
MEMORY, SECONDS = 1536 * MB, 60
# Each is the worst case of some pattern, of the Markdown parser, or of the search index.
AWKWARD = (
    "*",
    "- ",
    "> ",
    "[",
    "`a``",
    "(",
    "1. ",
    "OBJECTION: x\n",
    "RESOLVED: O1 (",
    "a\n\n",
    "|a",
    "<a ",
    "字",
    " \n",
)


class Trial:
    def __init__(self, ours):
        self.ours, self.api, self.costs, self.refusals = ours, ours.api, {}, []
        headers = {"Authorization": f"Bearer {ours.api.token}"}
        self.http = httpx.Client(base_url=ours.web.url, headers=headers, timeout=SECONDS, trust_env=False)
        ours.installation.run("user", "add", "mel", "--role", "admin", "--password-stdin", stdin=PASSWORD)
        self.http.get("/accounts/login/")
        self.form("/accounts/login/", login="mel", password=PASSWORD)
        self.api.token = ours.installation.run("token", "create", "mel").stdout.strip()
        self.http.headers["Authorization"] = f"Bearer {self.api.token}"
        self.http.event_hooks = {"request": [self._begin], "response": [self._end]}

    def _begin(self, request):
        request.extensions["cpu"] = cpu_seconds(*self.ours.pids)

    def _end(self, response):
        """Records the CPU time of the whole server while a request was open, which a busy machine hardly moves."""
        response.read()
        self.costs[response] = cpu_seconds(*self.ours.pids) - response.request.extensions["cpu"]

    def form(self, path, **fields):
        return self.http.post(path, data={**fields, "csrfmiddlewaretoken": self.http.cookies["meetingroom_csrf"]})

    def start(self, **fields):
        usual = {"scenario": "single", "topic": "Why?", "model": "lab:brief", "extract": False}
        return self.http.post("/api/v1/sessions", json=usual | fields)

    def run(self, seconds=SECONDS, **fields):
        started = self.start(**fields)
        assert started.is_success, started.text
        session = self.api.until(started.json(), "finished", seconds)
        assert session["end_reason"] == "completed", session
        return session

    def attach(self, name, data):
        return self.http.post("/api/v1/attachments", files={"files": (name, data)})

    def refused(self, response, naming):
        """Asserts that a response names the limit. An upload succeeds, and lists what it left out."""
        assert naming in str(response.json()["left_out" if response.is_success else "detail"]), response.text[-500:]
        self.refusals.append(self.costs[response])

    def read_every_way(self, session):
        exports = (f"/api/v1/sessions/{session['id']}/export.{kind}" for kind in ("md", "json", "zip"))
        for path in (f"/rooms/{session['room']}/", f"/sessions/{session['id']}/theater/", *exports):
            self.http.get(path).raise_for_status()


def texts(trial):
    """A question and a brief of 200,000 characters each"""
    for piece in AWKWARD:
        text = f"a{piece * 200_000}"[:199_999] + "a"
        trial.read_every_way(trial.run(topic=text, brief=text))
    trial.refused(trial.start(topic="t" * 200_001), "200,000")
    trial.refused(trial.start(brief="b" * 200_001), "200,000")


def messages(trial):
    """Messages of 50,000 characters"""
    for piece in AWKWARD:
        seats = [{"role": "answerer"}, {"role": "reviewer", "kind": "human"}]
        session = trial.start(scenario="deliberation", seats=seats, rounds=1).json()
        path = f"/api/v1/sessions/{session['id']}/seats/{session['seats'][1]['id']}/messages"
        trial.refused(trial.http.post(path, json={"content": "m" * 50_001}), "50,000")
        # The form's lines count towards the limit too.
        said = {"content": f"{piece * 50_000}"[:49_900] + "a", "accepts": not piece.startswith("OBJECTION")}
        while (posted := trial.http.post(path, json=said)).status_code == 409:
            time.sleep(0.05)
        assert posted.is_success, (piece, posted.text)
        trial.api.call("POST", f"/sessions/{session['id']}/stop")
        trial.read_every_way(session)


def turns(trial):
    """8 seats for 50 rounds, every message near its limit"""
    seats = [{"role": role} for role in ["moderator", *["skeptic", "analyst"] * 3, "idea_generator"]]
    longest = {"seats": seats, "rounds": 50, "model": "lab:longest", "budget": {"tokens": 10**9}}
    session = trial.run(10 * SECONDS, scenario="roundtable", **longest)
    assert len(trial.api.messages(session)) > 7 * 50
    trial.read_every_way(session)
    trial.refused(trial.start(scenario="roundtable", seats=[*seats, seats[-1]]), "8")
    trial.refused(trial.start(scenario="roundtable", rounds=51), "50")


def tool_calls(trial):
    """A model that never stops calling tools"""
    session = trial.run(model="lab:insatiable", files=[{"name": "a.txt", "text": "a"}])
    assert len(trial.api.events(session, "tool.called")) == 12


def uploads(trial):
    """An upload of 25 MB; 5,000 files of 200 MB, searched"""
    line = f"{random.Random(1).getrandbits(256):x}".rjust(79).encode() + b"\n"
    large, small = (line * MB)[: 25 * MB], line * (200 * MB // 5000 // len(line))
    many = {f"{number % 50}/{number}.txt": small for number in range(5000)}
    for name, data, count in (("large.txt", large, 1), ("many.zip", zipped(many), 5000)):
        attachment = trial.attach(name, data).raise_for_status().json()
        assert len(attachment["files"]) == count
        trial.read_every_way(trial.run(model="lab:searching", attachments=[attachment["id"]]))
    trial.refused(trial.attach("large.txt", large + b"a"), "25 MB")
    trial.refused(trial.attach("more.zip", zipped(dict.fromkeys(map(str, range(5001)), "a"))), "5,000")
    trial.refused(trial.attach("bomb.zip", zipped(dict.fromkeys(map(str, range(40)), large))), "200 MB")


def pictures(trial):
    """A picture of 100 million pixels; a scan of 20 pages"""
    for name, data in (("wall.png", picture((10_000, 10_000))), ("scan.pdf", scan(20))):
        attachment = trial.attach(name, data).raise_for_status().json()
        assert (len(attachment["files"]), attachment["left_out"]) == (1, [])
        trial.read_every_way(trial.run(attachments=[attachment["id"]]))
    trial.refused(trial.attach("wider.png", picture((10_001, 10_000))), "100 million")


def requests(trial):
    """A request of 36 MB, or of 500,000 values"""
    trial.run(files=[inline("large.txt", (b"a line of words\n" * 2 * MB)[: 25 * MB])])
    trial.refused(trial.start(brief="b" * 36 * MB), "36 MB")
    assert trial.start(sides=[0] * 499_000).status_code == 422
    trial.refused(trial.start(sides=[0] * 500_001), "500,000")


def scenarios(trial):
    """A scenario of 256 KB"""
    head = "---\nformat: single\n"
    trial.run(scenario_source=f"{head}# {'a' * 63_000}\n---\n".ljust(256 * 1024, "b"))
    trial.refused(trial.start(scenario_source=f"{head}---\n".ljust(256 * 1024 + 1, "b")), "256 KB")
    trial.refused(trial.start(scenario_source=f"{head}a: &a [1]\nb: [*a, *a]\n---\n"), "aliases")
    trial.refused(trial.start(scenario_source=f"{head}seats: [{'a,' * 130_000}]\n---\n"), "20,000")
    trial.refused(trial.start(scenario_source=f"{head}a: {'[' * 260_000}\n---\n"), "nested")


def sessions(trial):
    """500 sessions running, and 10 queued"""
    with ThreadPoolExecutor(4) as clients:
        started = list(clients.map(lambda _: trial.start(model="lab:silent").json(), range(510)))
    assert sum(each["status"] == "queued" for each in started) == 10


def limits(url):
    for attempt in (texts, messages, turns, tool_calls, uploads, pictures, requests, scenarios, sessions):
        with product(url) as ours:
            resource.prlimit(ours.pids[0], resource.RLIMIT_DATA, (MEMORY, MEMORY))
            attempt(trial := Trial(ours))
            memory = peak_megabytes(ours.pids[0])
        dearest = max(trial.costs, key=trial.costs.get)
        request = f"{dearest.request.method} {re.sub(r'[0-9a-f-]{36}', 'ID', dearest.url.path)}"
        seconds = max(each.elapsed.total_seconds() for each in trial.costs)
        refusal = f", refusal {max(trial.refusals):.2f} s of CPU" if trial.refusals else ""
        figure = f"{memory:.0f} MB, {trial.costs[dearest]:.2f} s of CPU for {request}, slowest {seconds:.1f} s{refusal}"
        yield Row(attempt.__doc__, figure, "within the caps", True)
