"""The command among other programs: pipes, completion, and past sessions."""

import json
import os
import pty
import subprocess
import zipfile

import pytest

from tests.scripted import Gate, Say

MODEL = ("--model", "lab:alpha")
SINGLE = ("--scenario", "single", *MODEL)
TASK = {"headline": "Spaces won.", "tasks": [{"title": "Reformat the code", "sources": [1]}]}


def test_ask_prints_the_answer_alone_and_takes_what_is_piped_in(either, provider):
    closing = "It is the *disk*.\n\n## Where they agree\n- On all."
    provider.script = lambda call: closing if "Where they" in call.task else "Full.\nAnswer: disk"
    done = either.run("ask", "Why did it fail?", *MODEL, stdin="ENOSPC in /var")

    assert (done.stdout, provider.extractions) == ("It is the *disk*.\n", [])
    assert ("All 3 members agreed at once." in done.stderr, "ENOSPC in /var" in provider.calls[0].prompt) == (
        True,
        True,
    )


@pytest.mark.embedded
def test_a_long_question_comes_from_standard_input_and_gets_a_short_title(installed, provider):
    question = "# Why is this slow?\n\n" + "for row in rows:\n    row.save()\n" * 50
    session = json.loads(installed.run("run", "single", "-", *MODEL, "--json", stdin=question).stdout)

    assert (session["topic"], session["question"]) == ("Why is this slow?", question.strip())
    assert provider.calls[0].prompt.count(">     row.save()") == 50
    assert "which is empty" in installed.run("ask", "-", *SINGLE, status=2).stderr


@pytest.mark.embedded
def test_without_agreement_the_last_proposal_is_not_printed_as_the_answer(installed, provider):
    provider.script = lambda call: "OBJECTION: Too slow.\nNOT AGREED" if "AGREED" in call.task else "Poll."
    done = installed.run("run", "deliberation", "How?", "--answer", "--check", "--rounds", "1", *MODEL, status=3)

    assert "## Objections that stand" in done.stdout
    assert "No agreement was reached. Objections that stand: O1" in done.stderr
    assert "several positions" in installed.run("decide", "last", "adopted", status=2).stderr
    assert "Poll." in installed.run("decide", "last", "adopted", "--position", "1").stdout


def test_past_sessions_can_be_listed_shown_searched_decided_and_exported(either, provider):
    def as_json(*arguments):
        return json.loads(either.run(*arguments, "--json").stdout)

    provider.queue, provider.minutes = ["Use\x1b[2J spaces.", "Four."], lambda _: TASK
    first = as_json("run", "single", "Tabs or spaces?", *MODEL)
    either.run("ask", "How many?", *SINGLE, "--room", first["url"])

    assert (first["headline"], [each["title"] for each in first["tasks"]]) == ("Spaces won.", ["Reformat the code"])
    assert [(each["topic"], each["room"]) for each in as_json("list")] == [
        ("How many?", first["room"]),
        ("Tabs or spaces?", first["room"]),
    ]
    assert (as_json("show")["answer"], as_json("show", first["room"])["answer"]) == ("Four.", "Four.")
    assert "Say in the note" in either.run("decide", first["id"], "amended", status=2).stderr
    assert as_json("decide", first["url"], "amended", "--note", "Two wide.")["decisions"][0]["note"] == "Two wide."
    assert "Two wide.\n\nResult\nUse[2J spaces." in either.run("show", first["id"]).stdout
    assert either.run("list").stdout.splitlines()[1].split("\t")[::3] == [first["id"], "amended"]
    assert [each["kind"] for each in as_json("search", "two", "wide")] == ["decision"]
    loosely = either.run("search", "how wide are our tabs")
    assert (loosely.stdout, "Two wide." in loosely.stderr) == ("", True)
    assert either.run("tasks", "--room", "last").stdout.endswith("\tproposed\t-\t-\tReformat the code\n")
    assert "Two wide." in either.run("export", first["id"], "--format", "memo.md").stdout
    either.run("export", "--out", "a.zip")
    assert "session.json" in zipfile.ZipFile(either.folder / "a.zip").namelist()
    assert "no such session" in either.run("show", "00000000-0000-0000-0000-000000000000", status=2).stderr


@pytest.mark.embedded
def test_the_operator_reads_no_room_that_is_private_to_a_member(server):
    session = server.api("mel").run("single", "Private matter?")

    assert server.run("list").stdout + server.run("search", "private").stdout == ""
    assert all(server.run(*each, status=2) for each in (("show", session["id"]), ("decide", session["id"], "adopted")))


@pytest.mark.embedded
def test_past_sessions_need_no_account(fresh, provider):
    fresh.run("provider", "add", "lab", "--base-url", provider.url)
    fresh.run("ask", "Why?", *SINGLE)

    assert fresh.run("decide", "last", "adopted").stdout.startswith("Adopted by The operator")
    assert fresh.run("tasks", "--mine", "--json").stdout == "[]\n"


@pytest.mark.embedded
def test_a_closed_pipe_stops_the_session_without_a_word(installed, provider):
    provider.queue = [Say("One", gate := Gate()), Say("Two", Gate())]
    process = installed.spawn("run", "roundtable", "Why?", *MODEL, stdin=subprocess.DEVNULL)
    gate.wait_until_reached()
    process.stdout.close()
    gate.open()
    provider.queue.clear()

    assert (process.wait(60), "Error" in (said := process.stderr.read()), "Exception" in said) == (141, False, False)
    assert "\tstopped\t" in installed.run("list").stdout
    (process := installed.spawn("export")).stdout.close()
    assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.embedded
@pytest.mark.parametrize(("environment", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color_is_heeded(installed, environment, is_coloured):
    ours, theirs = pty.openpty()
    installed.spawn("show", env={"TERM": "xterm", **environment}, stderr=theirs).wait(60)
    said = os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)

    assert (b"no such session" in said, b"\x1b[31m" in said) == (True, is_coloured)


@pytest.mark.embedded
def test_a_shell_completes_commands_options_and_scenarios(fresh):
    def completed(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return fresh.run(env={"_MEETINGROOM_COMPLETE": "complete_bash", **words}).stdout.split()

    assert completed("meetingroom se") == ["search", "serve"]
    assert completed("meetingroom run cou") == ["council"]
    assert completed("meetingroom provider ch") == ["check"]
    assert completed("meetingroom ask x --scen") == ["--scenario"]
