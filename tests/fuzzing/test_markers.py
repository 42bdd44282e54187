"""Replies made of markers, of what hides them, and of what only looks like them."""

from rooms.protocol.forms import FormKind
from rooms.protocol.replies import read_reply
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Transcript
from tests.rooms.protocol.playing import set_up

SETUP = set_up("deliberation")
PIECES = (
    *("AGREED", "NOT AGREED", "Verdict:", "OBJECTION:", "[blocker]", "RESOLVED:", "O1", "O99999", "none", "DONE"),
    *("BLOCKED:", "IDEA:", "MERGE:", "I1", "I٣", "RANKING:", "A", "B", ">", "=", "Boss:", "Answerer 1:", "Reviewer 2:"),
    *(
        "**",
        "_",
        "`",
        "```",
        "~~~",
        "#",
        "-",
        "1.",
        "(",
        ")",
        ",",
        "：",
        "leaks",
        "Fix:",
        "【",
        "[nit]",
        "Answer:",
        "ß",
        "İ",
        "²",
        "<div>",
        "<!--",
    ),
    *(" ", " ", " ", "    ", "\t", "\n", "\n", "\n", "\n\n", "\r", "\r\n", "\x0b", "\x85", "\u2028", "\xa0"),
)


def replies(chance):
    return ("".join(chance.choices(PIECES, k=chance.randint(1, 25))) for _ in range(400))


def read(text, phase=Phase.REVIEW, form=FormKind.REVIEW):
    return read_reply(text, Turn(SETUP.seats[1], phase, 1, "", form=form, letters=("A", "B")), SETUP, Transcript())


def test_acceptance_needs_the_word_and_no_blocker(chance):
    for text in replies(chance):
        read(text, chance.choice(list(Phase)), chance.choice([None, *FormKind]))
        form = (reply := read(text)).marks.form
        assert not form.accepts or ("AGREED" in reply.content and not any(each.blocks for each in form.objections))


def test_nothing_before_an_objection_makes_it_vanish_unnoticed(chance):
    for text in replies(chance):
        marks = read(f"{text}\n\nOBJECTION: the lock is lost").marks
        assert not marks.form.accepts, repr(text)
        assert marks.incomplete or any("the lock is lost" in each.title for each in marks.form.objections), repr(text)


def test_nothing_counts_in_a_quotation_or_in_code(chance):
    for text in replies(chance):
        quoted = "\n".join(f"> {line}" for line in text.replace("\r", "\n").split("\n"))
        for hidden in (quoted, f"{'~' * 99}\n{text}\n{'~' * 99}"):
            marks = read(f"You wrote:\n\n{hidden}").marks
            assert (marks.form.source, marks.second_call.rejected, marks.signal) == ("none", False, None)
            assert [each.line for each in marks.form.objections] == [None]
