import json

import pytest

from tests.rest import SMALL_DIFF
from tests.rooms.files.samples import DIFF, PRIVATE_KEY, git, write
from tests.scripted import Fail, Gate, Say, use

GATE = ("run", "code-review", "Review", "--file", "-", "--check")
UNNAMED = ("run", "code-review", "Review", "--check", "--model", "lab:alpha")
FINDING = 'OBJECTION: [blocker] app/pay.py:12 `db.execute(f"DELETE FROM orders` Injection.\nNOT AGREED'
pytestmark = pytest.mark.embedded


def test_a_blocker_fails_the_gate_and_the_repository_is_read_without_its_secrets(either, provider):
    repository = either.folder / "shop"
    write(repository, {".gitignore": "build/\n", "build/out.py": "needle", ".env": "needle", "app/a.py": "needle = 1"})
    write(repository, {"notes.txt": PRIVATE_KEY + "needle", "logo.png": b"\x89PNG\0needle"})
    git(repository, "init")

    def script(call):
        if call.seat != "Breaker":
            return "AGREED"
        return FINDING if call.results else use("search_files", pattern="needle")

    provider.script = script
    options = ("--file", "shop", "--model", "lab:alpha", "--rounds", "1", "--sarif", "out.sarif")
    done = either.run(*GATE, *options, stdin=DIFF, status=3)
    (found,) = (result for call in provider.calls for result in call.results)
    (result,) = json.loads((either.folder / "out.sarif").read_text())["runs"][0]["results"]

    assert ("shop/app/a.py" in found, found.count("needle")) == (True, 1)
    assert all(f"Left out shop/{name}" in done.stderr for name in (".env", "notes.txt", "logo.png"))
    assert "quote found at app/pay.py:12" in done.stdout
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app/pay.py"


def test_the_gate_passes_on_approval_and_not_when_a_reviewer_fails(installed, provider):
    provider.script = lambda call: "AGREED"
    assert "Verdict: approve" in installed.run(*GATE, "--model", "lab:alpha", stdin=DIFF).stdout

    provider.script = lambda call: Fail(401) if call.seat == "Breaker" else "AGREED"
    assert "Verdict: approve" not in installed.run(*GATE, "--model", "lab:alpha", stdin=DIFF, status=1).stdout


def test_an_empty_diff_passes_only_where_that_is_allowed(installed, provider):
    def verdict(*arguments):
        return json.loads(installed.run(*arguments, "--json", "--sarif", "out.sarif", stdin="\n").stdout)["verdict"]

    write(installed.folder, {"a.diff": DIFF})

    assert "--allow-empty" in installed.run(*GATE, stdin="", status=2).stderr
    assert "--allow-empty" in installed.run(*GATE, "--file", "a.diff", stdin="", status=2).stderr
    assert (verdict(*GATE[:-1]), verdict(*GATE, "--allow-empty")) == (None, "approve")
    assert json.loads((installed.folder / "out.sarif").read_text())["runs"][0]["results"] == []
    assert provider.calls == []


@pytest.mark.parametrize("named", ["a.py", "changes.diff"])
def test_a_piped_diff_is_reviewed_whatever_else_was_named(installed, provider, named):
    write(installed.folder, {"a.py": "pass", "changes.diff": SMALL_DIFF})
    provider.script = lambda call: FINDING if "DELETE FROM" in call.prompt else "AGREED"

    installed.run(*UNNAMED, "--file", named, "--rounds", "1", stdin=DIFF, status=3)


@pytest.mark.parametrize(("late", "status"), [("", 0), (DIFF, 2)])
def test_a_pipe_that_stays_open_holds_nothing_up_and_a_late_diff_in_it_is_an_error(installed, provider, late, status):
    write(installed.folder, {"a.diff": SMALL_DIFF})
    provider.queue, provider.script = [Say(gate := Gate(), "AGREED")], lambda call: "AGREED"
    process = installed.spawn(*UNNAMED, "--file", "a.diff")
    gate.wait_until_reached()
    print(late, end="", file=process.stdin, flush=True)
    gate.open()

    assert process.wait(60) == status


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ((*GATE, "--model", "openai:gpt-5"), "OPENAI_API_KEY"),
        ((*GATE, "--model", "lab:alpha", "--file", "shop/error.diff"), "error.diff is no whole diff"),
        ((*GATE, "--model", "lab:alpha", "--file", "gone.py"), "gone.py: Cannot be read"),
    ],
)
def test_the_gate_is_refused_when_it_could_prove_nothing(installed, provider, arguments, why):
    write(installed.folder, {"shop/error.diff": "fatal: bad revision"})

    assert why in installed.run(*arguments, stdin=DIFF, status=2).stderr
    assert provider.calls == []


@pytest.mark.parametrize("more", [(), ("--file", "shop"), ("--file", "shop/a.py")])
def test_a_review_with_no_diff_is_refused(either, provider, more):
    write(either.folder, {"shop/a.py": "pass"})

    assert "needs a diff" in either.run("run", "code-review", "Review", "--model", "lab:alpha", *more, status=2).stderr
    assert provider.calls == []
