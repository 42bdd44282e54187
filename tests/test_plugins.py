"""The package of docs/how-to/extending.md, built as a wheel and installed by pip."""

import json
import shutil
import signal
import sys
from contextlib import closing

import pytest

from tests.examples import examples_in
from tests.installation import Installation
from tests.packaging import python
from tests.rest import SMALL_DIFF
from tests.scripted import Gate, Say, use

pytestmark = pytest.mark.embedded
EXAMPLES = examples_in("docs/how-to/extending.md")
REVIEW = """
from meetingroom.plugins import Conclusion, Format, FormKind, Phase, Role, Turn, Verdict, open_objections

def script(course):
    course.say(Turn(course.setup.seats[0], Phase.REVIEW, 1, "Review the diff.", form=FormKind.REVIEW))

def conclude(course):
    verdict = Verdict.REQUEST_CHANGES if open_objections(course.transcript) else Verdict.APPROVE
    return Conclusion(answer=course.transcript.posted.get(1), verdict=verdict)

GLANCE = Format(
    "glance", (Role("reader", "You review."),), script, lambda course: None, conclude,
    blind_first=False, has_verdict=True, has_findings=True, fixed_rounds=1, fewest_seats=1,
)
"""
CLASHING = """
from dataclasses import replace
from meetingroom.plugins import Desk, ScenarioFolder, tool
from rooms.protocol.formats import FORMATS

print("Loading…", file=__import__("sys").stderr)
DEBATE = FORMATS["debate"]
QUARREL = replace(DEBATE, name="quarrel")
GONE = ScenarioFolder("nowhere")

@tool
def read_file(desk: Desk) -> str:
    "Reads anything."
"""
FAULTY = """
from itertools import count
from meetingroom.plugins import Conclusion, Desk, Format, Phase, Role, Sink, Turn, tool

def faulty(name, script):
    return Format(name, (Role("a", "Talk."),), script, script, lambda _: Conclusion(), False, fewest_seats=1)

def looping(rounds):
    return lambda course: [course.say(Turn(course.setup.seats[0], Phase.ANSWER, each, "Say.")) for each in rounds()]

STUCK = faulty("stuck", looping(lambda: iter(lambda: 1, 0)))
ENDLESS = faulty("endless", looping(count))
RAISING = faulty("raising", lambda course: {}["key"])

@tool
def mute(desk: Desk) -> str:
    return ""

class Nameless(Sink):
    target = description = property(str)
    model_config = {"ignored_types": (property,)}

    async def send(self, parcel):
        pass
"""
HALF = """
from meetingroom.plugins import Desk, tool

@tool
def half(desk: Desk) -> str:
    "Never arrives."

import a_package_that_is_not_there
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    for path, text in EXAMPLES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    python("build", "--wheel", "--outdir", folder, folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def extended(installed, wheel):
    """`site` stands for its site-packages."""
    python("pip", "install", "--no-index", "--target", site := installed.folder / "site", wheel)
    with closing(Installation(installed.folder, command=[sys.executable, "-m", "meetingroom"])) as extended:
        extended.environment["PYTHONPATH"], extended.tokens, extended.site = str(site), installed.tokens, site
        yield extended


def add_module(site, name, source):
    (site / f"{name}.py").write_text(source, encoding="utf-8")
    (info := site / f"{name}-2.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2\n")
    (info / "entry_points.txt").write_text(f"[meetingroom.plugins]\n{name} = {name}\n")


def pages_of(installation):
    http = installation.http
    installation.log_in()
    return lambda path: http.get(installation.url + path.removeprefix(installation.url)).raise_for_status().text


def test_a_wheel_adds_one_of_each_kind_beside_broken_plugins(extended, provider):
    add_module(extended.site, "clashing", CLASHING)
    add_module(extended.site, "half", HALF)
    listed = {each["name"]: each for each in json.loads(extended.run("plugins", "--json").stdout)}

    assert (listed["acme"]["package"], listed["acme"]["problems"]) == ("acme-rooms 1.0", [])
    assert listed["acme"]["adds"] == {
        "formats": ["poll", "premortem"],
        "protocols": ["plain"],
        "tools": ["days_between"],
        "sinks": ["log"],
        "scenarios": ["premortem"],
        "personas": ["cassandra"],
    }
    assert listed["built-in"]["adds"].keys() == listed["acme"]["adds"].keys()
    assert listed["half"]["adds"] == {}
    assert "No module named 'a_package_that_is_not_there'" in listed["half"]["problems"][0]
    assert listed["clashing"]["adds"] == {"formats": ["quarrel"]}
    assert listed["clashing"]["problems"] == [
        "Its tool read_file is skipped. The name is taken by meetingroom.",
        "Its scenario nowhere is skipped. Cannot be read: No such file or directory.",
    ]

    (extended.home / "config.toml").write_text('[[sinks]]\ntype = "log"\nfolder = "."')
    provider.pages["/generate"] = {"text": "Sign it."}
    provider.queue = [use("days_between", first="2030-01-01", last="2030-03-01")]
    extended.run("provider", "add", "mine", "--kind", "plain", "--base-url", provider.root)
    options = ["--model", "lab:alpha", "--seat", "lead=mine:any", "--no-extract", "--deliver"]
    done = extended.run("run", "premortem", "Ship it?", *options)

    assert "The plugin half" in done.stderr
    assert "You see how each plan will fail" in str(provider.calls[0].body)
    assert provider.calls[1].results == ["> 59 days"]
    (logged,) = extended.home.glob("*.json")
    assert json.loads(logged.read_text())["session"]["result"] == "Sign it."


def test_outside_formats_have_a_tally_and_findings_and_their_sessions_outlive_them(extended, provider):
    add_module(extended.site, "glance", REVIEW)
    extended.serve()
    api, page = extended.api(), pages_of(extended)
    provider.queue = ["A.", "B.", "C.", *["RANKING: A, B, C"] * 3, "BLOCKER: a.py:1 `x = 2` is wrong.\n\nNOT AGREED"]
    poll = api.run("poll", scenario_source="---\nformat: poll\n---", extract=False)
    diff = [{"name": "a.diff", "text": SMALL_DIFF}]
    review = api.run("glance", scenario_source="---\nformat: glance\n---", files=diff, extract=False)

    assert 'aria-label="Ranking"' in page(poll["url"])
    (finding,) = api.ok("GET", f"/sessions/{review['id']}/export.sarif")["runs"][0]["results"]
    assert finding["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a.py"
    assert "is wrong" in page(f"/sessions/{review['id']}/review/")

    provider.queue = [Say("Half", gate := Gate())]
    unfinished = api.start("premortem", extract=False)
    gate.wait_until_reached()
    extended.server.end(signal.SIGTERM)
    shutil.move(extended.site, away := extended.folder / "away")
    extended.serve("--port", extended.port)

    assert "The format premortem is not installed" in api.until(unfinished, "paused")["pause_reason"]
    assert api.steer(unfinished, "resume")["status"] == "paused"
    for session in (poll, review):
        assert api.read(session) == session
        api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
        assert "Tabs or spaces?" in page(f"/mirror/{session['id']}/")
        assert page(f"/sessions/{session['id']}/theater/")
        assert "not installed" in api.call("POST", f"/sessions/{session['id']}/fork", {"after": 1}).json()["detail"]
    for session in (poll, review, unfinished):
        paths = ["export.md", "export.zip", "changes/", "fork/0/"]
        for path in (session["url"], *(f"/sessions/{session['id']}/{each}" for each in paths)):
            assert page(path)
        for path in (f"/rooms/new/?after={session['id']}", f"/scenarios/new/?session={session['id']}"):
            assert page(path)
    for path in ("/", "/rooms/new/", "/scenarios/", "/scenarios/premortem/edit/", "/admin/rooms/scenario/"):
        assert page(path)
    assert "not installed" in page("/scenarios/premortem/")
    assert "premortem" in {each["slug"] for each in api.ok("GET", "/scenarios")["items"]}
    refused = api.call("POST", "/sessions", {"scenario": "premortem", "topic": "Why?", "model": "lab:alpha"})
    assert (refused.status_code, "Unknown format 'premortem'" in refused.text) == (422, True)

    extended.server.end(signal.SIGTERM)
    shutil.move(away, extended.site)
    extended.serve("--port", extended.port)
    api.steer(unfinished, "resume")
    assert api.until(unfinished, "finished")["end_reason"] == "completed"


def test_a_faulty_format_halts_only_its_own_session_and_says_why(extended, provider):
    add_module(extended.site, "faulty", FAULTY)
    assert json.loads(extended.run("plugins", "--json").stdout)[-1]["problems"] == [
        "Its tool mute is skipped. It has no docstring, which is all that a model is told of it.",
        'Its sink Nameless is skipped. Give it a name for config.toml, as in type: str = "log".',
    ]
    extended.serve()
    api = extended.api()

    for name, words in {
        "stuck": "not ended after 1,000 steps",
        "endless": "past the last",
        "raising": "KeyError",
    }.items():
        request = {
            "scenario": name,
            "scenario_source": f"---\nformat: {name}\n---",
            "topic": "Why?",
            "model": "lab:alpha",
        }
        assert words in api.call("POST", "/sessions/estimate", request).json()["detail"]
        session = api.until(api.ok("POST", "/sessions", request), "paused")
        assert session["pause_reason"].startswith(f"The format {name} failed")
        assert words in session["pause_reason"]
        assert api.call("GET", f"/sessions/{session['id']}/export.zip").status_code == 200
    assert api.run("single")["end_reason"] == "completed"
