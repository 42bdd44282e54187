"""Upgrades what the first release itself made, with sessions under way: `pytest tests/releases/upgrade.py`.

It takes that release from git's history, which a copy of the source may lack, so it runs only when it is named.
"""

import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.installation import PASSWORD, Installation
from tests.releases.test_earlier_homes import cut_to
from tests.rest import TWO_MODELS
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

RELEASE, KEY = "1b5207e", "sk-kept-through-the-upgrade"


@pytest.fixture
def old(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    with closing(Installation(tmp_path_factory.mktemp("old"), (sys.executable, "-B", "-m", "meetingroom"))) as old:
        old.environment["PYTHONPATH"] = str(source)
        yield old


def left_under_way(old, provider):
    """Returns a session that has ended, one that is paused, one that waits for a person, and one that is in a call."""
    old.run("provider", "add", "lab", "--base-url", provider.url, "--api-key-env", "KEY", env={"KEY": KEY})
    old.run("user", "add", "ada", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    old.tokens["ada"] = old.run("token", "create", "ada").stdout.strip()
    old.serve()
    api = old.api()
    assert api.call("GET", "/decisions").status_code == 404  # so it is not today's code that answers

    provider.queue = ["Poll.", "OBJECTION: Too slow.", "Use webhooks. Café ☕", "AGREED"]
    ended = api.run("deliberation", seats=TWO_MODELS, files=[{"name": "plan.md", "text": "We poll."}], extract=False)
    provider.queue = ["Hello.", Fail(401)]
    paused = api.until(api.start("podcast", rounds=1), "paused")
    provider.queue = ["Poll."]
    waiting = api.start("deliberation", seats=[{"role": "answerer"}, {"role": "reviewer", "kind": "human"}])
    eventually(lambda: api.messages(waiting))
    provider.queue = ["Welcome.", Say("Half a ", Gate(), "turn.")]
    running = api.start("podcast", rounds=1)
    eventually(lambda: not provider.queue)
    return ended, paused, waiting, running


@pytest.mark.parametrize("way", ["in place", "from its backup"])
@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_sessions_of_the_first_release_go_on(old, fresh, provider, postgresql, database, way):
    if database == "PostgreSQL":
        old.use(database=(url := postgresql.new_database()))
        fresh.use(database=url if way == "in place" else postgresql.new_database())
    _, paused, waiting, _ = sessions = left_under_way(old, provider)
    said = [old.api().messages(each) for each in sessions]
    old.run("backup", backup := str(old.folder / "team.zip"))
    old.server.end(signal.SIGKILL)

    if way == "in place":
        old.home.rename(fresh.home)
    else:
        fresh.run("restore", backup)
    provider.calls.clear()
    fresh.tokens = old.tokens
    fresh.serve()
    api = fresh.api()
    api.steer(paused, "resume")
    seat = f"/sessions/{waiting['id']}/seats/{waiting['seats'][1]['id']}/messages"
    for words in ("AGREED", "I stand by it."):  # a review, and then a manifesto
        eventually(lambda words=words: api.call("POST", seat, {"content": words}).is_success)
    ends = [api.until(each, "finished", seconds=90) for each in sessions]

    assert [each["end_reason"] for each in ends] == ["completed"] * 4
    assert [each["verdict"] for each in ends] == ["agreed", None, "agreed", None]
    assert [cut_to(then, api.messages(each)[: len(then)]) for each, then in zip(sessions, said, strict=True)] == said
    assert len(api.messages(sessions[3])) == len(api.messages(paused)) > 1
    assert {call.headers["Authorization"] for call in provider.calls} == {f"Bearer {KEY}"}
    fresh.log_in()
    assert {fresh.http.get(f"{fresh.url}/rooms/{each['room']}/").status_code for each in sessions} == {200}
