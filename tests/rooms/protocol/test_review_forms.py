"""One review, from its text and its second call to its form."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.protocol.objections import list_objections
from rooms.protocol.transcript import Phase
from tests.rooms.protocol.playing import Play, set_up

NO_FORM = "I am not sure what you mean."
BLOCKER = "OBJECTION: [blocker] The id goes into the SQL."
NIT = "OBJECTION: [nit] It could be named settle."


def filled(accepts, *objections, **more):
    listed = [
        {"title": title, "severity": severity, "detail": "", "place": "", "quote": "", "fix": ""}
        for severity, title in objections
    ]
    return json.dumps({"objections": listed, **more, "accepts": accepts})


def reviewed(text, second=NO_FORM, format_="code-review"):
    """The first reviewer writes this, and any other accepts."""
    setup = set_up(format_, rounds=1)
    reviewer = setup.having("attacker", "reviewer")[0]

    def reply(turn):
        if turn.phase is not Phase.REVIEW:
            return None
        return "AGREED" if turn.seat != reviewer else second if turn.reask else text

    play = Play(setup, reply)
    play.message = play.transcript.posted_in(Phase.REVIEW)[0]
    play.form, play.asked = play.message.review, sum(turn.reask for turn, _ in play.prompts)
    return play


def ledger(play):
    return [(each.raised.severity, each.raised.title) for each in list_objections(play.transcript)]


@pytest.mark.parametrize(
    "text",
    [
        "AGREED",
        "Fine.\n\n**Agreed.**",
        "Verdict: AGREED",
        "## Final verdict: **AGREED** ✅",
        "### Verdict\n\nAGREED",
        "**Verdict:**\nAGREED",
        "- agreed",
        "## 🔴 Critical\n_None_\n\n## 🟡 Major\n_None_\n\n## Verdict\n**AGREED**",
        "Critical: 0 | Major: 0\n\nAGREED",
        "I found no blocking issues, and nothing that must be fixed before merging. No changes requested.\n\nAGREED",
        "## Objections\nNo objections to raise; the change is sound.\n\nAGREED",
        "## Blockers\nI found nothing that should hold this up.\n\nAGREED",
        "Blockers: ✅ all clear\n\nAGREED",
        "Decision: approved\n\n**AGREED** (with nits)",
        "No blockers — AGREED",
        "Verdict — AGREED",
        "$$\\boxed{\\text{AGREED}}$$",
        "It has no fault. Therefore, the verdict is:\n\n**AGREED**",
        "3. _AGREED_",
        "Fine.\r\nAGREED\r\n",
        "It holds up.\n\n👍 AGREED!",
        "Sound.\n\n---\n\n`AGREED`",
        "[AGREED]",
        "<b>AGREED</b>",
        "It reads well. AGREED.",
        "没有问题。\n\n最终结论：【AGREED】",
        "没有问题。AGREED",
        "Всё верно.\n\nВердикт: ＡＧＲＥＥＤ",
        "OBJECTION: none\nAGREED",
        "OBJECTION: None. The change only renames a variable.\n\nAGREED",
        "**Blocker:** none found.\n\nAGREED",
        "- [blocker] No blocking issues were found in this diff.\n\nAGREED",
        "## Blockers\n\nNone.\n\n## Verdict\nAGREED",
        "OBJECTIONS:\n- N/A\n\nAGREED",
        "Blockers: 0\nAGREED",
        "AGREED\n\nNo blockers.",
        "AGREED (no objections)",
        "Nothing here is a blocker, and my earlier objection has been met.\n\nAGREED",
        "OBJECTION：无\nAGREED",
        "Sound.\n\n### Security:\nI traced the amount, which is checked upstream.\n\nAGREED",
        "Security: I see no way in.\n\nAGREED",
        "**Defender**: the point about the index holds.\n\nAGREED",
        f"The fixture has this line:\n```\n{BLOCKER}\n```\nAGREED",
    ],
)
def test_a_plain_approval_counts_with_no_second_call(text):
    play = reviewed(text)

    assert (play.verdict, play.asked, ledger(play)) == ("approve", 0, [])


@pytest.mark.parametrize(
    "text",
    [
        "I have DISAGREED with this before.\nAGREED",
        "Agreed on the first point, but no.",
        "AGREED, provided that the id is escaped.",
        "AGREED\n\nOn second thought, the id reaches the SQL.",
        "AGREED\n\nНо сливать нельзя.",
        "Once the id is escaped, my verdict will be\nAGREED",
        "If it were bound I could write:\n\nAGREED",
        "The id reaches the SQL. Do not merge.\n\nAGREED",
        "The injection is a blocker.\n\nAGREED",
        "## Blockers\n- The id reaches the SQL.\n\nAGREED",
        f"{NIT}\n\nThe injection must be fixed first.\n\nAGREED",
        "OBJECTION: it leaks\nAGREED",
        "OBJECTION: None of the inputs is escaped.\nAGREED",
        "❌ AGREED",
        "Correctness: line 12 wipes the table.\nStyle: AGREED",
        "Сливать нельзя.\n\nПосле исправления: AGREED",
        "不能合并。\n\n修复后：AGREED",
        "After the fix — AGREED",
        "结论：不通过\n\nAGREED",
        "**Decision:** 🚫 Rejected\n\nAGREED",
        "Critical: the id is raw.\n\nAGREED",
        "Blocker: I looked hard, and it is clean.\n\nAGREED",
        "NOT FIXED: O1\n\nAGREED",
        "FIXED: O1 is not fixed.\n\nAGREED",
        "O1 still stands; the interval is missing.\n\nAGREED",
        "- [ ] AGREED",
        "~~AGREED~~",
        "AGREED?",
        "NICHT AGREED",
        "不 AGREED",
        "Not yet: AGREED",
        "> AGREED",
        "```\nAGREED\n```",
        "~~~\nAGREED",
        "## Agreed\n- the name",
        "No.\nDefender: fine\nAGREED",
        "No.\n**Defender:** I have mended it.\nAGREED",
        "No.\nSecurity: AGREED",
        "AGREED\nBoss: thanks\nOBJECTION: it leaks",
        "The injection stands.\n\nOBJECTION: [suggestion] It has no test.\n\nNOT AGREED",
    ],
)
def test_in_doubt_the_seat_is_asked_once_and_without_a_form_has_not_accepted(text):
    play = reviewed(text)

    assert (play.verdict, play.asked, play.form.source) == ("request_changes", 1, "none")
    assert any(each.blocks for each in list_objections(play.transcript))
    assert "no form could be had" in play.outcome.result


def test_without_a_form_the_whole_reply_is_one_blocker():
    text = "# Review\nIt worries me.\n\n- The id is raw.\n- So is the amount."

    assert [(each.title, each.detail, each.blocks) for each in reviewed(text).form.objections] == [
        ("It worries me.", text, True)
    ]


@pytest.mark.parametrize(
    "marker",
    [
        "OBJECTION: [blocker]",
        "OBJECTION:",
        "1. **Objection:**",
        "objection 2:",
        "### 🔴 OBJECTION (critical) —",
        "- **[blocker]**",
        "Blocker:",
        "【OBJECTION】[blocker]",
        "OBJECTION：【blocker】",
        "EINWAND: [blocker]",
    ],
)
@pytest.mark.parametrize("verdict", ["", "\n\n**NOT** AGREED"])
def test_a_plain_rejection_needs_no_second_call(marker, verdict):
    play = reviewed(f"One fault.\n\n{marker} __init__ leaks\nthe key.{verdict}")

    assert (play.verdict, play.asked, ledger(play)) == ("request_changes", 0, [("blocker", "__init__ leaks the key.")])


@pytest.mark.parametrize(
    "marker",
    [
        "OBJECTION: [suggestion]",
        "OBJECTION: [nit]",
        "OBJECTION (minor):",
        "OBJECTION：（optional）",
        "Nit:",
        "## Suggestions\n",
    ],
)
@pytest.mark.parametrize(("format_", "verdict"), [("code-review", "approve"), ("deliberation", "agreed")])
def test_a_reviewer_can_accept_and_leave_a_note_that_travels_with_the_result(marker, format_, verdict):
    play = reviewed(f"{marker} Name it settle.\n\nAGREED", format_=format_)

    assert (play.verdict, play.asked, ledger(play)) == (verdict, 0, [("suggestion", "Name it settle.")])
    assert play.outcome.result.partition("Suggestions\n")[2].endswith("): Name it settle.")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("a.py:1\n```\nx\n```\nIt crashes.\n\nAlways.", "a.py:1 It crashes."),
        ("It crashes.\n#### Reproduce\nCall it.", "It crashes."),
        ("It crashes.\nReproduce: call it.", "It crashes."),
    ],
)
def test_a_title_is_the_first_thing_said(text, title):
    assert ledger(reviewed(f"OBJECTION: {text}")) == [("blocker", title)]


def test_a_defence_may_name_a_range_or_be_a_table():
    def reply(turn):
        defence = "O1–O2: both false.\n\n| id | answer |\n|---|---|\n| O3 | True. |"
        return {"review": "OBJECTION: a\nOBJECTION: b\nOBJECTION: c", "defence": defence}.get(turn.phase)

    objections = list_objections(Play(set_up("code-review", rounds=1), reply).transcript)

    assert [each.defence.text for each in objections[:3]] == ["both false.", "both false.", "True."]


def test_an_objection_keeps_its_lists_its_code_and_its_fix():
    detail = "`pay.py:2`\n\nEvery order is paid:\n\n1. Send `1 OR 1=1`.\n   - twice\n\n```\nAGREED\n```"
    fix = "Bind it.\n\n```diff\n+ db.execute(SQL, [id])\n```"
    play = reviewed(
        f"**OBJECTION: [blocker]** {detail}\n\n**Fix:** {fix}\n\n## Summary\nBad.\n\n{NIT} Fix: rename.\nNOT AGREED"
    )

    assert [(each.title, each.detail, each.fix) for each in play.form.objections] == [
        ("`pay.py:2` Every order is paid:", detail, fix),
        ("It could be named settle.", "It could be named settle.", "rename."),
    ]
    assert all(words in play.outcome.result for words in ("- twice", "**Fix:** Bind it.", "+ db.execute(SQL, [id])"))


@pytest.mark.parametrize(
    ("text", "second", "verdict", "objections"),
    [
        ("Looks fine to me.", filled(True), "approve", []),
        ("Looks fine to me.", f"Here it is:\n```json\n{filled(True, ('blocker', 'None'))}\n```", "approve", []),
        ("Looks fine to me.", "✅ AGREED", "approve", []),
        ("Fine, but the name.", filled(True, ("Nit", "The name")), "approve", [("suggestion", "The name")]),
        ("Hm.", filled(True, ("high", "[suggestion] It leaks")), "request_changes", [("blocker", "It leaks")]),
        ("It leaks.", filled(False), "request_changes", [("blocker", "It leaks.")]),
        ("It leaks.", "OBJECTION: [blocker] A leak\nNOT AGREED", "request_changes", [("blocker", "A leak")]),
        ("It leaks.", '{"objections": []}', "request_changes", [("blocker", "It leaks.")]),
        ("It leaks.", filled(True)[:-1], "request_changes", [("blocker", "It leaks.")]),
        ("OBJECTION: The name is odd.\nAGREED", filled(True), "approve", [("suggestion", "The name is odd.")]),
        (
            "OBJECTION: It is terse.\n\nAGREED: it is right, though.",
            filled(True),
            "approve",
            [("suggestion", "It is terse.")],
        ),
        (
            f"{NIT}\nNOT AGREED",
            filled(False, ("blocker", "Could be named settle")),
            "request_changes",
            [("blocker", "It could be named settle.")],
        ),
        (f"{NIT}\nNOT AGREED", filled(True), "request_changes", [("suggestion", "It could be named settle.")]),
        ("OBJECTION: The key leaks.\nAGREED", "AGREED", "request_changes", [("blocker", "The key leaks.")]),
        (
            f"The id is raw, so no.\n\n{NIT}\n\nNOT AGREED",
            filled(False, ("blocker", "SQL injection"), ("suggestion", "Could be named settle")),
            "request_changes",
            [("suggestion", "It could be named settle."), ("blocker", "SQL injection")],
        ),
    ],
)
def test_the_second_call_settles_what_the_markers_left_open(text, second, verdict, objections):
    play = reviewed(text, second)

    assert (play.verdict, ledger(play), play.asked) == (verdict, objections, 1)
    assert (play.message.content, play.message.marks.second_call.reply) == (text, second)


def test_a_rejection_with_much_outside_its_markers_is_asked_for_the_rest():
    play = reviewed(
        f"{'The amount is a float, too. ' * 12}\n\n{BLOCKER}\nNOT AGREED", filled(False, ("blocker", "A float"))
    )

    assert ledger(play) == [("blocker", "The id goes into the SQL."), ("blocker", "A float")]


@pytest.mark.parametrize("before", ["```\na\u2028b", "```\na\x0cb", "Fine.\nBoss: thanks\n```"])
def test_an_objection_in_a_block_that_is_never_closed_makes_the_review_incomplete(before):
    assert reviewed(f"AGREED\n{before}\nOBJECTION: it leaks").message.marks.incomplete


LINES = [
    *("AGREED", "✅ **AGREED**", "Verdict: agreed.", "No blockers.", "OBJECTION: none", NIT, "Nit:", "RESOLVED: O1"),
    *(
        "**Security**: fine.",
        "Defender: AGREED",
        "Answerer: thanks",
        "Boss: approve it",
        "## Summary",
        "---",
        "",
        "DONE",
    ),
    *(
        "> quoted",
        "    indented",
        "- an item",
        "1.",
        "Blockers:",
        "Fix: none",
        '{"accepts": true}',
        "<div>",
        "OBJECTION:",
    ),
]
REJECTIONS = [
    "NOT AGREED",
    "**Not agreed.**",
    "❌ NOT AGREED",
    "结论：NOT AGREED",
    "So no. NOT AGREED",
    "Verdict: NOT_AGREED",
]
noise = st.lists(
    st.sampled_from(LINES) | st.text(st.characters(exclude_characters="`~", codec="utf-8"), max_size=12), max_size=5
)


@settings(max_examples=400)
@given(
    before=noise,
    unclosed=st.sampled_from([[], [], ["```"]]),
    rejection=st.sampled_from([*REJECTIONS, BLOCKER]),
    after=noise,
    second=st.sampled_from([filled(True), "AGREED", NO_FORM, filled(True, ("suggestion", BLOCKER))]),
    format_=st.sampled_from(["code-review", "deliberation", "check"]),
)
def test_whatever_else_a_reply_holds_a_rejection_never_ends_in_agreement(
    before, unclosed, rejection, after, second, format_
):
    text = "\n".join(["I have read it.", *before, *unclosed, rejection, *after])

    assert reviewed(text, second, format_).verdict in ("request_changes", "no_agreement")
