import json
import signal

import psutil
import pytest

from tests.agents import StandIns
from tests.waiting import eventually

pytestmark = pytest.mark.embedded


def test_one_command_seats_two_agents_and_tells_them_no_secret(either):
    clis = StandIns(either)
    seats = ["--seat", "debater=cli:codex", "--seat", "debater=cli:opencode"]
    session = json.loads(either.run("run", "debate", "Tabs or spaces?", *seats, "--rounds", "2", "--json").stdout)

    assert [each["author"] for each in session["messages"]] == ["Codex", "OpenCode"] * 2
    assert "mrs_" not in json.dumps(session)
    assert len(clis.launches) == 2
    for launch in clis.launches:
        assert not any(word in str(launch["argv"]) for word in ("Tabs", launch["env"]["ROOM_TOKEN"]))
        assert not any(name.startswith("MEETINGROOM_") for name in launch["env"])


def test_one_cli_holds_two_chairs_and_is_restarted_when_it_leaves(installed):
    clis = StandIns(installed)
    clis.be("flighty")
    done = installed.run("run", "debate", "Tabs or spaces?", "--model", "cli:codex", "--rounds", "2", "--json")

    assert [each["content"].split()[0] for each in json.loads(done.stdout)["messages"]] == ["Tabs", "Spaces"] * 2
    assert "is started again (1 of 3)" in done.stderr


def test_an_agent_that_keeps_exiting_fails_the_run_with_its_last_words(installed):
    clis = StandIns(installed)
    clis.be("logged out")
    done = installed.run("run", "single", "Why?", "--model", "cli:codex", status=1, env={"SOME_API_KEY": "sk-12345678"})

    assert "Please <b>log in</b>. [hidden] [hidden]" in done.stderr
    assert len(clis.launches) == 4


def test_an_interruption_leaves_no_agent_behind(installed):
    clis, installed.forks_nodes = StandIns(installed), True
    clis.be("hung")
    run = installed.start("run", "single", "Why?", "--model", "cli:codex")
    pid = clis.launched()[0]["pid"]

    assert run.end(signal.SIGTERM) == 130
    eventually(lambda: not psutil.pid_exists(pid))


def test_probe_finds_what_is_installed_and_the_rest_is_refused_before_the_start(installed):
    StandIns(installed)
    found = {
        each["name"]: each["version"] for each in json.loads(installed.run("agent", "probe", "--json").stdout)["clis"]
    }

    assert found == {"claude": None, "codex": "1.2.3", "opencode": "1.2.3", "antigravity": None}
    assert "no `claude` on PATH" in installed.run("run", "single", "Why?", "--model", "cli:claude", status=2).stderr
    assert "Choose one of codex, opencode" in installed.run("agent", "join", "1-1-a", status=2).stderr
