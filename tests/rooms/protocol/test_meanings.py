from itertools import combinations

import pytest

from rooms.protocol.meanings import meaning_of

QUESTION = "How many hours and minutes does it take, for 3 million users, and what percentage is that?"
SAME = [
    ["1,000", "1000", "$1000.00", "1 000", "**1000**", r"\boxed{1{,}000}", "1000.", "１０００", "1,000 dollars"],
    ["0.5", ".5", "1/2", r"$\frac{1}{2}$", "½", "0.50"],
    ["5", "5 hours", "5 Hours.", "It is 5 hours in all"],
    ["7", "3 + 4 = 7", "There are 7", "It takes 7 minutes"],
    ["-5", "−5"],
    ["12%", "12 percent", "12"],
    ["Use webhooks", "use  webhooks.", '"Use webhooks"', "*Use webhooks!*"],
    ["The Hague", "Hague", "HAGUE"],
    ["PostgreSQL", "postgresql", "`PostgreSQL`"],
    ["No", "NO", "no."],
    ["2.5", "2.50"],
    ["B", "(b)", "Option B"],
]
APART = [
    ("0.5", "5"),
    ("5", "-5"),
    ("5", "5 million"),
    ("5", "5k"),
    ("5", "5 or more"),
    ("5", "5!"),
    ("5", "not 5"),
    ("x = 5", "y = 5"),
    ("5", "Over 5 hours"),
    ("5", "minus 5"),
    ("Users take 5", "It takes 5 hours"),
    ("5 hours", "5 minutes"),
    ("$5", "€5"),
    ("5 MB", "5 Mb"),
    ("10²", "102"),
    ("1½", "11/2"),
    ("2*3", "23"),
    ("2**10", "210"),
    ("1,5", "15"),
    ("0,500", "500"),
    ("1.000", "1"),
    ("C", "C++"),
    ("C#", "C++"),
    (".NET", "NET"),
    ("x > 3", "x < 3"),
    ("Use webhooks", "Do not use webhooks"),
    ("A or B", "or B"),
    ("`git branch -d`", "`git branch -D`"),
    ("%Y-%M-%D", "%Y-%m-%d"),
    ("*kwargs", "**kwargs"),
    ("__init__", "init"),
    (r"\d+", "d+"),
    ("cd ..", "cd ."),
    ("n", "n!"),
    ("5'", '5"'),
    ("Co", "CO"),
    ("about 5 mW", "about 5 MW"),
    ("0755", "755"),
    ("3/4", "6/8"),
    ("", ""),
]


def same(one, other, question=QUESTION):
    return meaning_of(one, question).is_same(meaning_of(other, question))


@pytest.mark.parametrize("spellings", SAME, ids=lambda each: each[0])
def test_spellings_of_one_conclusion_are_the_same(spellings):
    assert [pair for pair in combinations(spellings, 2) if not same(*pair)] == []


def test_conclusions_that_differ_or_may_differ_stay_apart():
    firsts = combinations((each[0] for each in SAME), 2)

    assert [pair for pair in (*APART, *firsts) if same(*pair)] == []


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        ("3.10", "3.1", "Which version added it?"),
        ("Python 3.10", "Python 3.1", "Which Python added it?"),
        ("lose 20", "20", "Did he gain or lose, and how much?"),
        ("100 Mbps", "100 MBps", "In Mbps, not MBps, how fast is it?"),
        ("0.5%", "0.5", "How likely is it?"),
        ("5 km", "5", "How far is it?"),
    ],
)
def test_the_question_tells_what_goes_without_saying(one, other, question):
    assert not same(one, other, question)


@pytest.mark.parametrize(
    ("one", "other", "contradicts"),
    [
        ("About 0.5 of them", "5 of them", True),
        ("Yes, it is", "No: it is not", True),
        ("There are 366", "366", False),
        ("Postgres 15", "PostgreSQL", False),
        ("Yes it is safe", "No it is not safe", True),
        ("Ja", "Nein", True),
        ("B) Paris", "C) Rome", True),
        ("2024-03-04", "2024-04-03", True),
        ("1.2.10", "1.2.1", True),
        ("358 numbers", "366 integers", True),
        ("50%", "60 percent", True),
        ("1.5 hours", "90 minutes", False),
        ("1 million", "1,000,000", False),
        ("50%", "0.5", False),
        ("5pm", "17:00", False),
        ("1,5", "1.5", False),
        ("No caching", "Yes", False),
    ],
)
def test_only_figures_and_a_plain_yes_or_no_surely_contradict(one, other, contradicts):
    assert meaning_of(one, "").contradicts(meaning_of(other, "")) == contradicts
