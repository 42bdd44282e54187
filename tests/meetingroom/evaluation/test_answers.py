import json

import pytest

from meetingroom.evaluation.answers import answer_in, normal_form, plurality
from meetingroom.evaluation.comparison import Round
from meetingroom.evaluation.grading import grade
from meetingroom.evaluation.journal import Said, Trial
from meetingroom.evaluation.questions import Question, read_questions
from meetingroom.evaluation.statistics import paired, wilson
from meetingroom.lib.batches import read_source
from meetingroom.lib.errors import Invalid

RIGHT = {
    "1200.5": [
        *[
            "Answer: 1200.5",
            "**Answer:** $1,200.50.",
            "Final answer: 1 200.5 dollars",
            "A: 2401/2",
            "So it is 1,200.5.",
        ],
        *[
            "Answer: 2401 / 2 = 1200.5",
            "Answer: 7\nNo, wait.\nAnswer: 1200.5\nO1: met in step 2.",
            "### Answer:\n1200.5",
        ],
        *[r"\boxed{1{,}200.5} after 3 steps", "Answer: 1200.5 (for 3 days)", "Answer: 1200.5\n> Answer: 9"],
    ],
    "-3": ["Answer: −3", "Answer: -$3", "So it is -3.\nAnswer: …"],
    "B": ["Answer: B", "Answer: (b) Paris", "answer: **B.**", "Answer: Option B"],
    "Yes": ["Answer: Yes, since it is idempotent."],
    "The Hague": ["Answer: the hague.", 'Answer: "Hague"', "The Hague"],
}
WRONG = {
    "18": ["Answer: 18 or 20", "Answer: 180", "Answer: -18", "Answer: 1.8", "It is 18.\nAnswer: unknown", ""],
    "A": ["Answer: A or B", "Answer: a cat"],
    "C": ["Answer: C++"],
    "Paris": ["Answer: not Paris"],
    "git branch -D": ["Answer: git branch -d"],
}


@pytest.mark.parametrize(("replies", "is_right"), [(RIGHT, True), (WRONG, False)])
def test_a_reply_is_right_if_it_means_the_known_answer(replies, is_right):
    for known, written in replies.items():
        like = normal_form(known)
        assert [reply for reply in written if (answer_in(reply, like=like) == like) != is_right] == []


def test_a_vote_ignores_blanks_and_gives_a_tie_to_the_first():
    assert [plurality(votes) for votes in ([None, None, "4"], ["1", "2", "2", "1"], ["1", "2", "2"], [None])] == [
        "4",
        "1",
        "2",
        None,
    ]


def test_the_intervals_have_their_known_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert paired(7, 1, 21).p == 2 * 9 / 256
    assert paired(7, 1, 21).interval == pytest.approx((0.013, 0.508), abs=5e-4)
    assert [paired(*counts).within_noise for counts in [(7, 1, 21), (5, 0, 5), (6, 0, 6), (2, 20, 200)]] == [
        True,
        True,
        False,
        False,
    ]


ROWS = [{"question": "Twice 0.5,\nexactly?", "answer": 1}, {"Question": "Café?", "answer": "So 2 + 2 = 4.\n#### 1,000"}]
TABLE = 'Our questions\r\n\r\nid; Answer ;Question\r\n1;1.0;"Twice 0.5,\r\nexactly?"\r\n;;\r\n2;1,000;Café?\r\n'


@pytest.mark.parametrize(
    "data",
    [
        "\n\n".join(map(json.dumps, [*ROWS, ROWS[0]])).encode("utf-8-sig"),
        json.dumps(ROWS, indent=2).encode(),
        TABLE.encode("utf-16"),
    ],
    ids=["lines", "list", "spreadsheet"],
)
def test_questions_are_read_as_people_save_them(tmp_path, data):
    (path := tmp_path / "questions").write_bytes(data)
    assert read_questions(read_source(path)) == [Question("Twice 0.5,\nexactly?", "1"), Question("Café?", "1000")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"question": "a", "answer": 1}\n{"question": "b"', "Line 2: This is not JSON"),
        ('{"question": "a", "answer": [1]}', "Line 1: It needs a field answer"),
        ("question,answer\na,1\na,2", "Line 3: An earlier line has the same question"),
        ("question;answer\na;1,5", "Line 2: The answer 1,5 is ambiguous"),
        ("question,answer\na, or b,1", "Line 2: It has more cells"),
        ("prompt,solution\na,1", "the columns question and answer"),
        ("question,answer", "It has no questions"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, text, words):
    (path := tmp_path / "questions").write_text(text)
    with pytest.raises(Invalid, match=words):
        read_questions(read_source(path))


def test_a_version_is_not_a_number(tmp_path):
    (path := tmp_path / "questions").write_text("question,answer\nWhich version?,3.10")
    (question,) = read_questions(read_source(path))

    assert [answer_in(f"Answer: Python {each}", like=question.answer) == "3.10" for each in ("3.10", "3.1")] == [
        True,
        False,
    ]


def test_a_write_up_is_graded_by_its_opening_and_not_by_the_messages_that_it_cites():
    said = Said(
        4, "Chair", "lab:a", "closing", 1, "## Answer\n\nThere are **366**, as #2 found.\n\n## Agreed\n- #1 ran 2 loops"
    )
    trial = Trial([said], [4], "", 1, None, 1)

    assert grade(Round(Question("How many?", "366"), {"synthesis": trial}, {"synthesis": [trial]}, None))[
        "synthesis"
    ].right
