import json
import re
import signal
import sqlite3
from contextlib import closing

import pytest

from tests import councils
from tests.scripted import Fail, Gate, Say
from tests.waiting import eventually

pytestmark = pytest.mark.embedded
MODELS = ["--model", "lab:alpha", "--model", "lab:beta", "--model", "lab:gamma"]
# By question: each model's lone answer, and then the answerer's two versions. The right one is always 7.
ANSWERS = {"1": (7, 7, 7, 7, 7), "2": (1, 7, 7, 1, 7), "3": (7, 2, 2, 7, 2), "4": (3, 4, 5, 3, 3)}


def script(call):
    *alone, first, second = ANSWERS[re.search(r"Riddle (\d)", call.prompt)[1]]
    if call.seat == "Assistant":
        return f"Answer: {alone[('alpha', 'beta', 'gamma').index(call.model)]}"
    if "Review version" in call.task:
        return "AGREED" if first == second or "version 2" in call.task else "OBJECTION: No.\nNOT AGREED"
    return f"Answer: {second if 'again' in call.task else first}"


@pytest.fixture
def questions(installed):
    rows = (f"<b>Riddle {number}</b>,7" for number in ANSWERS)
    (installed.folder / "riddles.csv").write_text("\n".join(["question,answer", *rows]))
    return "riddles.csv"


def test_it_compares_three_methods_at_one_cost_and_resumes_after_a_kill(installed, provider, questions):
    gate = Gate()
    provider.script = lambda call: Say(gate) if "Riddle 2" in call.prompt else script(call)
    killed = installed.start("eval", questions, *MODELS, "--limit", "2")
    gate.wait_until_reached()
    eventually(lambda: "Question 1 of 2" in killed.log)
    killed.end(signal.SIGKILL)
    gate.open()
    provider.calls.clear()
    provider.script = script

    report = json.loads(installed.run("eval", questions, *MODELS, "--json", seconds=60).stdout)

    assert not any("Riddle 1" in call.prompt for call in provider.calls)
    assert {call.model for call in provider.calls if "Review version" in call.task} == {"beta"}
    single, _, vote, deliberation = report["methods"]
    assert [(each["name"], each["accuracy"]) for each in report["methods"]] == [
        ("single", 0.5),
        ("single with a check", 0.5),
        ("vote", 0.5),
        ("deliberation", 0.5),
    ]
    assert [list(row["answers"].values()) for row in report["rows"]] == [
        ["7"] * 4,
        ["1", "1", "7", "7"],
        ["7", "7", "2", "2"],
        ["3"] * 4,
    ]
    assert (single["tokens"], vote["tokens"], deliberation["tokens"]) == (120, 600, 600)
    turns = ("right_to_wrong", "wrong_to_right", "agreed", "agreed_but_wrong")
    assert [deliberation[name] for name in turns] == [1, 1, 4, 2]
    assert report["comparisons"][0]["sentence"].startswith(
        "The difference between deliberation and vote is within noise"
    )
    page = (installed.home / "evaluations/riddles/report.html").read_text()
    assert (page.count("<circle"), "&lt;b&gt;Riddle 4" in page) == (4, True)
    with closing(sqlite3.connect(installed.home / "meetingroom.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM rooms_room").fetchone() == (0,)


def test_a_question_that_fails_counts_for_no_method(installed, provider, questions):
    provider.script = lambda call: Fail(401) if "Riddle 2" in call.prompt else script(call)
    done = installed.run("eval", questions, *MODELS, "--limit", "2", status=1)
    assert re.search(r"single +100%", done.stdout)
    assert "1 failed, and count for no method" in done.stderr
    assert "Something broke" in done.stderr


def test_the_baselines_get_the_scenarios_tools_and_lost_answers_are_counted(installed, provider):
    (installed.folder / "count.jsonl").write_text(json.dumps({"question": councils.TOPIC, "answer": 366}))
    provider.script = councils.script()
    models = [*MODELS[4:], *MODELS[:4]]  # gamma chairs, and is the one that answers alone
    options = ["--scenario", "council", "--tool", "run_python", "--effort", "none"]
    report = json.loads(installed.run("eval", "count.jsonl", *models, *options, "--json", seconds=60).stdout)
    alone = [call for call in provider.calls if call.seat == "Assistant"]
    methods = {each["name"]: each for each in report["methods"]}

    assert report["rows"][0]["answers"] == {
        "single": "358",
        "single with a check": "358",
        "vote": "358",
        "council": "366",
    }
    assert (alone[0].tools, sum("# First, a check" in call.prompt for call in alone)) == (["run_python"], 1)
    assert [(methods[name]["lost"]["count"], methods[name]["lost"]["of"]) for name in ("vote", "council")] == [
        (1, 1),
        (0, 1),
    ]
    assert {name: share["count"] for name, share in methods["council"]["right_by_firmness"].items()} == {
        "agreed_after_a_check": 1
    }
    calls = len(provider.calls)
    assert (
        "vote lost a right answer that it held: 1 of 1"
        in installed.run("eval", "count.jsonl", *models, *options).stdout
    )
    assert len(provider.calls) == calls
