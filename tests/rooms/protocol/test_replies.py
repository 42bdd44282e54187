import pytest

from rooms.protocol.citations import find_citations
from rooms.protocol.fields import FormFields
from rooms.protocol.forms import FormKind
from rooms.protocol.replies import read_reply
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Transcript
from tests.rooms.protocol.playing import set_up

SETUP = set_up("roundtable")


def read(text, phase=Phase.DISCUSSION):
    return read_reply(text, Turn(SETUP.seats[1], phase, 1, ""), SETUP, Transcript())


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("Yes.\nDONE", "done"),
        ("好。\nDONE。", "done"),
        ("DONE\nNot yet.", None),
        ("Yes.\nDone.", None),
        ("BLOCKED: x", "blocked"),
        ("BLOCKED：缺少数据", "blocked"),
        ("Fine.\nBLOCKED: none", None),
        ("```\nDONE", None),
    ],
)
def test_a_signal_counts_only_on_the_last_line(text, signal):
    assert read(text).marks.signal == signal


@pytest.mark.parametrize(
    "label", ["Analyst:", "**Analyst 4:**", "[#3] Analyst 4 (analyst):", "idea generator:", "Boss:", "Analyst："]
)
def test_a_reply_is_cut_where_it_writes_as_someone_else(label):
    reply = read(f"Skeptic: I doubt it.\n{label} I agree")

    assert (reply.content, reply.cut) == ("I doubt it.", f"{label} I agree")


@pytest.mark.parametrize("text", ["- Analyst: wants numbers", "> Analyst: I agree", "```yaml\nanalyst: 1\n```"])
def test_reporting_on_another_seat_is_not_writing_as_it(text):
    assert read(text).content == text


def test_a_write_up_may_have_a_part_on_security():
    setup, text = set_up("code-review"), "It can be merged.\n\n**Security**: nothing was found."

    assert read_reply(text, Turn(setup.seats[0], Phase.CLOSING, 1, ""), setup, Transcript()).content == text


def test_full_width_signs_work_in_the_markers_of_ideas():
    assert read("IDEA：加缓存，先试一周。", Phase.IDEAS).marks.ideas == ("加缓存，先试一周。",)
    assert read("MERGE：I1、I3，I4", Phase.MERGE).marks.merges == ((1, 3, 4),)


@pytest.mark.parametrize(
    ("text", "path", "place", "quote"),
    [
        ("在pay.py:1中 `def charge` 缺少测试。", "pay.py", 1, "def charge"),
        ("见（app/pay.py：12）「检查金额，再付款」。", "app/pay.py", 12, "检查金额，再付款"),
        ("问题，在计划.md：3写着“每分钟轮询。”", "计划.md", 3, "每分钟轮询"),
        ("不对。pay.py:１２ `x = 1`", "pay.py", 12, "x = 1"),
        ("见plan.pdf（p. 3）『每分钟』", "plan.pdf", 3, "每分钟"),
        ("In pay.py line 13 `crash()`", "pay.py", 13, "crash()"),
        ("In other.py:7 `made up`", "other.py", 7, "made up"),
    ],
)
def test_a_citation_in_any_script(text, path, place, quote):
    (found,) = find_citations(text, {"pay.py", "app/pay.py", "计划.md", "plan.pdf"}.__contains__)

    assert (found.path, found.cited, found.quote) == (path, place, quote)


def test_an_address_is_no_citation():
    assert not list(find_citations("See https://example.com:8080 `a page`.", lambda _: False))


def test_a_reviewer_who_cannot_go_on_keeps_what_it_typed_and_does_not_accept():
    setup, fields = set_up("deliberation"), FormFields(accepts=True, objections=[{"title": "It leaks"}])
    turn = Turn(setup.seats[1], Phase.REVIEW, 1, "", form=FormKind.REVIEW)
    marks = read_reply("BLOCKED: no schema", turn, setup, Transcript(), fields=fields).marks

    assert (marks.signal, marks.form.accepts, marks.form.objections[0].title) == ("blocked", False, "It leaks")
