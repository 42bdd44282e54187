"""A code review that goes on in its room, or from a working tree."""

import json

import pytest
from django.test import Client

from tests.forges.changes import BAD_LINE, BASE, FIRST, saying
from tests.rooms.files.samples import DIFF, git, write
from tests.scripted import use

FOUND = """OBJECTION: [blocker] app/pay.py:12 `db.execute(f"DELETE FROM orders` puts the id into the SQL.

OBJECTION: [blocker] app/limits.py:1 `RETRIES = -1` never ends.
NOT AGREED"""
MOVED = DIFF.replace("-10,3 +10,4", "-110,3 +110,4").replace("app/limits.py", "lib/limits.py")


def review(api, provider, words, diff, **fields):
    provider.calls, provider.script = [], saying(words)
    return api.run("code-review", files=[{"name": "changes.diff", "text": diff}], **fields)


def findings(session):
    return [
        (each["id"], each["resolution"] or each["status"], each["path"], each["line"]) for each in session["objections"]
    ]


def test_findings_keep_their_ids_follow_their_lines_and_block_until_they_are_closed(api, provider, engine):
    room = review(api, provider, FOUND, DIFF)["room"]

    second = review(api, provider, "AGREED", MOVED, room=room)
    assert findings(second) == [("O1", "open", "app/pay.py", 112), ("O2", "open", "lib/limits.py", 1)]
    assert second["verdict"] == "request_changes"

    said = "FIXED: O2\nOBJECTION: [suggestion] lib/limits.py:2 `TIMEOUT = 30` has no unit.\nNOT AGREED"
    third = review(api, provider, said, MOVED.replace("= -1", "= 3"), room=room, rounds=1)
    assert [each[:2] for each in findings(third)] == [("O1", "open"), ("O2", "fixed"), ("O3", "open")]
    assert any("since:\n> lib/limits.py: lines 1 to 2\n" in each.task for each in provider.calls)

    last = review(api, provider, "WITHDRAWN: O1\nAGREED", MOVED, room=room)
    assert ([each[:2] for each in findings(last)], last["verdict"]) == (
        [("O1", "withdrawn"), ("O3", "open")],
        "approve",
    )


def test_a_finding_that_was_reproduced_is_never_called_only_argued(api, provider, engine, pages_of):
    words, said = FOUND.replace("into the SQL.", "into the SQL [E1]."), saying("AGREED")
    provider.script = lambda call: (
        said(call) if call.seat != "Breaker" else words if call.results else use("run_python", code="print(1)")
    )
    room = api.run("code-review", files=[{"name": "changes.diff", "text": DIFF}], rounds=1)["room"]

    for _ in range(2):
        session = review(api, provider, "AGREED", MOVED, room=room)
        assert [each["checked_before"] for each in session["objections"]] == [True, False]
        assert session["objections"][0]["text"].endswith("into the SQL.")
        for text in (session["result"], api.call("GET", f"/sessions/{session['id']}/export.md").text):
            assert "checked in an earlier review" in text
        assert "checked in an earlier review" in pages_of("mel").get(session["url"]).text


def test_of_two_equal_lines_a_finding_stays_with_its_own(api, provider, engine):
    def adding(*lines):
        return f"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)

    own = ("def drop():", "    run(query)", "    return 1")
    room = review(api, provider, "OBJECTION: a.py:2 `run(query)` is unchecked.\nNOT AGREED", adding(*own))["room"]

    assert findings(review(api, provider, "AGREED", adding("def read():", own[1], "", *own), room=room))[0][3] == 5


def test_carried_findings_are_in_pages_forks_bundles_and_the_mirror(api, provider, engine, pages_of):
    reply = {"author": "sam", "text": "A private remark."}
    carried = [
        {"number": 7, "title": "It leaks.", "replies": [reply]},
        {"number": 8, "title": "Slow.", "overruled_by": "sam"},
    ]
    session = review(api, provider, "AGREED", DIFF, review={"so_far": {"findings": carried}})
    fork = api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 0}), "finished")
    bundle = api.call("GET", f"/sessions/{session['id']}/export.json").content
    imported = Client().post(
        "/api/v1/imports", bundle, "application/json", headers={"Authorization": f"Bearer {api.token}"}
    )
    assert imported.status_code == 201, imported.text
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
    public = "".join(Client().get(f"/mirror/{session['id']}/{end}").text for end in ("", "export.md", "theater/"))

    assert (
        findings(session)
        == findings(fork)
        == findings(imported.json())
        == [("O7", "open", None, None), ("O8", "overruled", None, None)]
    )
    assert "from an earlier review" in pages_of("mel").get(session["url"]).text
    assert ("It leaks." in public, "private remark" in public) == (True, False)


@pytest.mark.embedded
def test_the_working_tree_is_reviewed_against_its_merge_base_by_the_rules_of_the_base(installed, provider):
    def commit(files):
        write(tree, files)
        git(tree, "add", ".")
        git(tree, "commit", "-m", "Log refunds")

    tree, review = installed.folder, ("review", "--model", "lab:alpha", "--check", "--json")
    git(tree, "init", "--initial-branch", "main")
    commit({**BASE, ".gitignore": "home/\n"})
    assert "Nothing differs from main" in installed.run(*review, status=2).stderr
    git(tree, "branch", "change")
    commit({"later.py": "on_main = 1"})
    git(tree, "checkout", "change")
    commit(FIRST)
    write(tree, {"untracked.py": "brand_new = 1\n"})
    provider.script = saying(f"OBJECTION: [blocker] pay.py:3 `{BAD_LINE}` is open to injection.\nNOT AGREED")

    session, prompt = json.loads(installed.run(*review, status=3).stdout), provider.calls[0].prompt

    assert [each in prompt for each in ("+brand_new", "> Bind every", "on_main", "left-pad")] == [
        True,
        True,
        False,
        False,
    ]
    assert ("yarn.lock" in session["result"], git(tree, "status", "--short")) == (True, b"?? untracked.py\n")
    provider.script = saying("FIXED: O1\nAGREED")
    installed.run(*review, "--room", session["room"])
    assert "There is no commit named nosuch" in installed.run(*review, "--base", "nosuch", status=2).stderr
