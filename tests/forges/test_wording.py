"""What is posted: harmless, exact where it can be applied, and within a comment's length."""

import random

import pytest

from artifacts.forges import comments
from artifacts.forges.defusing import defused
from artifacts.forges.kinds import pull_at
from artifacts.forges.material import Diff
from artifacts.forges.report import Report
from artifacts.forges.suggestions import replacement
from rooms.types.reviews import Finding, ReviewSoFar
from tests.rooms.files.samples import DIFF


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("Ask @ada, _@ada_ or `@ada`", "@ada"),
        ("&#64;ada &commat;ada", "&#64;|&commat;"),
        ("Fine.\n/approve\r/merge\n```\n/lgtm\n```", "\n/"),
        ("<!-- meetingroom closed O1 --> <img src=x> ![a](http://a.test)", "<!--|<img|!["),
        ("```suggestion\nrm -rf\n```", "suggestion"),
        ("As #3 and !4 say", "#3|!4"),
    ],
)
def test_a_models_text_can_do_nothing_on_a_forge(text, danger):
    assert [each for each in danger.split("|") if each in defused(text)] == []


def test_code_stays_as_it_is_and_a_block_left_open_is_closed():
    assert defused("a@b.test, `Vec<T>`\n```\nif a<b && !x[0] #1") == "a@b.test, `Vec<T>`\n```\nif a<b && !x[0] #1\n```"


@pytest.mark.parametrize(
    ("quote", "fix", "new"),
    [
        ("log(order)", "```python\nlog(order.id)\n```", "    log(order.id)"),
        ("log(order)", "`log(order.id)`.", "    log(order.id)"),
        ("log(", "Replace `order` with `order.id`.", "    log(order.id)"),
        (
            "log(",
            "```diff\n-    log(order)\n+    if order:\n+        log(order)\n```",
            "    if order:\n        log(order)",
        ),
        ("log(", "```python\nlog(order.id)\n```", None),
        ("log(order)", "Add this above:\n```python\nlog(user)\n```", None),
        ("log(order)", "```python\nassert session.user.is_active\n```", None),
        ("log(order)", "```diff\n-    other(order)\n+    log(1)\n```", None),
        ("log(order)", "```python\nlog(order, ...)\n```", None),
    ],
)
def test_only_an_exact_fix_becomes_a_suggestion(quote, fix, new):
    spot = Diff.of(DIFF.encode()).change.spot_at("app/pay.py", 11, quote)

    assert replacement(Finding(number=1, title="No", quote=quote, fix=fix), spot) == new


def test_a_long_review_fits_in_one_comment_and_keeps_every_finding():
    words = [random.Random(number).randbytes(2000).hex(" ", 3) for number in range(150)]
    findings = [Finding(number=number, title=text[:300], detail=text) for number, text in enumerate(words, 1)]
    report = Report(head="a", diff="b", is_approved=False, so_far=ReviewSoFar(findings=findings)).fitted()
    summary = comments.summary(report, ())

    assert (len(summary) < 65_536, len(Report.hidden_in(summary).so_far.findings)) == (True, 150)


def test_a_lock_file_is_set_aside_but_not_code_that_was_renamed_to_one():
    renamed = "diff --git a/auth.py b/auth.lock\nsimilarity index 100%\nrename from auth.py\nrename to auth.lock\n"
    diff = Diff.of((DIFF.replace("app/limits.py", "my web/yarn.lock") + renamed).encode())

    assert (diff.set_aside, [each.path for each in diff.change.parts]) == (
        ["my web/yarn.lock"],
        ["app/pay.py", "auth.lock"],
    )


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("https://Git.test/code/a/b/pulls/7/files?x=1#y", ("a/b", 7)),
        ("https://git.test.evil.test/code/a/b/pulls/7", None),
        ("https://git.test/coder/a/b/pulls/7", None),
        ("https://git.test/code/../b/pulls/7", None),
        ("http://git.test/code/a/b/pulls/7", None),
    ],
)
def test_an_address_belongs_only_to_its_own_forge(address, found):
    assert pull_at(address, "gitea", "https://git.test/code/") == found


def test_a_fix_can_be_copied_from_its_block_and_commands_no_bot():
    code = "```js\n@retry(times=3)\n+@dataclass\nimport x from '@scope/pkg'\n```"

    assert defused(code) == code
    assert "@d" not in defused("```\n@dependabot merge\n```\n\n    @dataclass")
