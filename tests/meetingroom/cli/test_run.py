import json
import os
import re
import signal
import threading
from contextlib import suppress

import pytest

from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

DEBATE = ("run", "debate", "Tabs or spaces?", "--model", "lab:alpha", "--rounds", "1")
BAD_KEY = Fail(401, {"error": {"message": "Wrong key"}})


class Terminal:
    def __init__(self, installation, *arguments):
        self._ours, theirs = os.openpty()
        env = {"TERM": "xterm-256color", "COLUMNS": "200"}
        self.process = installation.spawn(*arguments, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.shown = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self._ours, 4096):
                self.shown += data

    def wait_for(self, text):
        eventually(lambda: text.encode() in self.shown)

    def type(self, line):
        os.write(self._ours, f"{line}\n".encode())


def test_piped_output_is_plain_and_progress_is_apart(either, provider):
    provider.queue = ["Tabs \x1b[2J[bold]win.", "制表符 lose."]
    done = either.run(*DEBATE)

    assert "Debater 1 (Tabs) #1 · round 1 · lab:alpha\nTabs [2J[bold]win.\n" in done.stdout
    assert "> 制表符 lose." in done.stdout.partition("\nResult\n")[2]
    assert "\x1b" not in done.stdout + done.stderr
    assert "/rooms/" in done.stderr
    assert "/rooms/" not in done.stdout


def test_a_terminal_shows_drafts_live_with_a_colour_per_seat(installed, provider):
    provider.queue = [Say("Half a thought", gate := Gate())]
    terminal = Terminal(installed, *DEBATE)
    terminal.wait_for("Half a thought")
    gate.open()
    terminal.wait_for("Result")

    assert len(set(re.findall(rb"\x1b\[([\d;]+)mDebater (\d) \(", terminal.shown))) == 2
    assert len(set(re.findall(rb"\x1b\[([\d;]+)mDebater \d \(", terminal.shown))) == 2
    assert terminal.process.wait(30) == 0


def test_options_fill_the_seats_in_order_and_json_is_all_that_is_printed(either, provider):
    seats = ["--seat", "debater=lab:beta", "--seat", "moderator=lab:gamma", "--persona", "debater=doctor"]
    session = json.loads(either.run(*DEBATE, *seats, "--side", "Neither", "--tone", "Dry", "--json").stdout)

    assert [(seat["role"], seat["model"], seat["persona"], seat["side"]) for seat in session["seats"]] == [
        ("moderator", "lab:gamma", None, None),
        ("debater", "lab:beta", "doctor", "Neither"),
        ("debater", "lab:alpha", None, "Tabs"),
    ]
    assert session["result"] == session["messages"][3]["content"]
    assert all("Dry" in call.prompt for call in provider.calls)


def test_a_scenario_may_be_a_file_saved_on_windows(either, provider):
    (either.folder / "mine.md").write_bytes("\ufeff---\r\nformat: debate\r\nrounds: 1\r\n---\r\nBe käsig.\r\n".encode())
    either.run("run", "mine.md", "Why?", "--model", "lab:alpha")

    assert ["Be käsig.\n" in call.prompt for call in provider.calls] == [True, True]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_session_and_keeps_what_was_said(either, provider, how):
    provider.queue = ["Kept.", Say(gate := Gate())]
    process = either.spawn(*DEBATE, "--json")
    gate.wait_until_reached()
    assert any("Kept." in line for line in process.stderr)
    process.send_signal(how)
    stdout, stderr = process.communicate(timeout=30)

    session = json.loads(stdout)
    assert (process.returncode, session["end_reason"], len(session["messages"])) == (130, "stopped", 1)
    assert "Traceback" not in stderr
    assert provider.calls[1].hung_up.wait(10)


def test_without_a_terminal_a_lasting_failure_ends_the_session(either, provider):
    provider.queue = [BAD_KEY]

    assert "Wrong key. Check the key" in either.run(*DEBATE, status=1).stderr
    assert len(provider.calls) == 1


def test_in_a_terminal_a_lasting_failure_asks_what_to_do(either, provider):
    provider.queue = [BAD_KEY]
    terminal = Terminal(either, *DEBATE)
    terminal.wait_for("Enter to try again")
    terminal.type("lab:delta")
    terminal.wait_for("Unknown model")
    terminal.type("lab:beta")

    assert terminal.process.wait(30) == 0
    assert [call.model for call in provider.calls] == ["alpha", "beta", "alpha"]


@pytest.mark.parametrize(("review", "status"), [("AGREED", 0), ("Not AGREED", 3)])
def test_check_exits_by_the_verdict(installed, provider, review, status):
    provider.queue = ["Poll.", review]
    done = installed.run("run", "deliberation", *DEBATE[2:], "--check", status=status)

    assert ("Result: agreed" in done.stdout) == (status == 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("duel Why", "Choose from: audit, brainstorm, code-review"),
        ("gone.md Why", "gone.md: Cannot be read"),
        ("debate Why", "For example: lab:alpha"),
        ("debate Why --seat judge=lab:alpha", "--seat: Unknown debate role 'judge'. Choose from: debater, moderator"),
        ("debate Why --model lab:alpha --check", "no verdict"),
        ("deliberation Why --model local:HuggingFaceTB/SmolLM2-135M-Instruct --check", "agrees with anything"),
        ("debate Why --model local:gone.gguf", "gone.gguf: No such file"),
    ],
)
def test_bad_input_exits_with_2_before_any_call(installed, provider, arguments, message):
    done = installed.run("run", *arguments.split(), status=2)

    assert message in done.stderr
    assert (done.stdout, provider.calls) == ("", [])


def test_a_room_made_before_there_was_an_admin_becomes_the_first_admins(fresh, provider):
    fresh.run("run", "debate", "Why?", "--model", "ollama:alpha", env={"OLLAMA_HOST": provider.root})
    fresh.run("user", "add", "ada", "--role", "admin")
    fresh.tokens["ada"] = fresh.run("token", "create", "ada").stdout.removesuffix("\n")
    fresh.serve()

    assert [room["owner"] for room in fresh.api().ok("GET", "/rooms")["items"]] == ["ada"]


def test_typing_steers_the_session(either, provider):
    provider.queue = [Say("Half a thought", Gate()), "Because.", Say("Another", Gate())]
    terminal = Terminal(either, *DEBATE)
    terminal.wait_for("Half a thought")
    terminal.type("/dance")
    terminal.wait_for("Unknown command")
    terminal.type("!@debater 2: Whx\x7fy spaces?")
    terminal.wait_for("Another")
    terminal.type("/stop")

    assert terminal.process.wait(30) == 1
    assert (provider.calls[1].seat, "to Debater 2:\nWhy spaces?" in provider.calls[1].prompt) == ("Debater 2", True)


def test_a_budget_that_ends_before_anyone_has_spoken_exits_with_1(installed):
    installed.run("run", "debate", "Why?", "--model", "lab:alpha", "--budget-tokens", "10", status=1)
