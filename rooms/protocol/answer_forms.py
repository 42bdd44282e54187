"""Reads the conclusion of an answer: a member's own, or the one that a chair adopts from its `choices`."""

import re
from collections.abc import Sequence

from rooms.protocol.forms import AnswerForm, SecondCall, Source
from rooms.protocol.lines import Line, one_line
from rooms.protocol.markers import find_answers
from rooms.protocol.meanings import FILLERS, Meaning, meaning_of
from rooms.protocol.references import may_have_references, without_references
from rooms.protocol.spelling import BOXED
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Setup

LONGEST_CONCLUSION = 300
_ADVISING = {*FILLERS, "use", "choose", "pick", "go", "with", "we", "you", "should"}
NO_CONCLUSION = AnswerForm("", Source.NONE)


def answer_in(lines: Sequence[Line], turn: Turn, setup: Setup) -> tuple[AnswerForm, SecondCall | None]:
    """Reads an answer's form from its marker lines. Also returns the second call to make, if they leave a doubt."""
    marked, said = find_answers(lines) or _run_on(lines), [line.text for line in lines if line.text.strip()]
    # One line by itself is a conclusion, unless it is quoted, or only points at evidence, as "It is [E1]." does.
    stated = marked[-5:] or [
        each for each in said if len(said) == 1 and not (may_have_references(each) or each[0] == ">")
    ]
    forms = [answer_form(each, Source.MARKERS, turn, setup) for each in stated if len(each) <= LONGEST_CONCLUSION]
    last = forms[-1] if forms else NO_CONCLUSION
    if _adopts(turn) and last.conclusion not in turn.choices:
        if marked and last.conclusion:
            return last, SecondCall("Its conclusion is none of the positions.")
        if not marked and _opens_with_another_figure(said, turn):
            return NO_CONCLUSION, SecondCall("It begins with a figure that is none of the positions.")
    elif _adopts(turn):  # it may well have begun with the same answer in other words
        if not any(each.meaning.contradicts(last.meaning) or each.conclusion in _others(last, turn) for each in forms):
            return last, None
    elif len(forms) == len(stated) and all(each.meaning.is_same(last.meaning) for each in forms or [last]):
        return last, None
    may_go_without = turn.may_lack_its_form and not marked
    return NO_CONCLUSION, None if may_go_without else SecondCall("It gave no one line with its answer.")


def answer_form(written: str, source: Source, turn: Turn, setup: Setup) -> AnswerForm:
    """Makes the form for a conclusion. A chair's that is one of its choices gets that choice's words."""
    question, conclusion = f"{setup.topic}\n{setup.brief}", _bare(written)
    meaning = meaning_of(conclusion, question)
    choices = {each: meaning_of(each, question) for each in turn.choices} if _adopts(turn) else {}
    same = [each for each, its in choices.items() if its.is_same(meaning)]
    # "There are 366 of them" adopts 366.
    in_a_sentence = [each for each, its in choices.items() if its.is_a_number and its.figures == meaning.figures]
    reworded = [each for each, its in choices.items() if _key_words(its) == _key_words(meaning) != []]
    match same or in_a_sentence or reworded:
        case [choice]:
            return AnswerForm(choice, source, choices[choice])
    return AnswerForm(conclusion, source, meaning)


def answer_in_a_reply(lines: Sequence[Line], turn: Turn, setup: Setup) -> AnswerForm | None:
    """Reads the conclusion of a member's reply to the Boss, if it marks one."""
    marked = find_answers(lines)
    return answer_form(marked[-1], Source.MARKERS, turn, setup) if marked else None


def _run_on(lines: Sequence[Line]) -> list[str]:
    """Finds a marker that follows the last sentence on the same line, as in "So it is 61. Answer: 61"."""
    last = next((line for line in reversed(lines) if line.text.strip()), Line("", own=False))
    found = re.search(r"(?<=[.!:\]] )\*{0,2}Answer\*{0,2}:.*", last.text[-LONGEST_CONCLUSION:]) if last.own else None
    return find_answers([Line(found[0], own=True)]) if found else []


def _key_words(meaning: Meaning) -> list[str]:
    return [] if meaning.is_a_number else [word for word in meaning.normal.split() if word not in _ADVISING]


def _opens_with_another_figure(said: Sequence[str], turn: Turn) -> bool:
    opening = meaning_of(re.sub(r"#\d+", "", without_references("".join(said[:1])[:LONGEST_CONCLUSION])), "")
    return all(meaning_of(each, "").contradicts(opening) for each in turn.choices)


def _adopts(turn: Turn) -> bool:
    return turn.phase is Phase.CLOSING and bool(turn.choices)


def _others(form: AnswerForm, turn: Turn) -> set[str]:
    return {*turn.choices} - {form.conclusion}


def _bare(conclusion: str) -> str:
    """Takes off what wraps a conclusion, since it is shown as plain text."""
    text = re.sub(
        r" (?=[.,](?: |$)|$)", "", one_line(without_references(BOXED.sub(r"\1", conclusion)))[: 2 * LONGEST_CONCLUSION]
    )
    # Asked for its conclusion, it may send the whole line, or a sentence that ends with it.
    line = re.sub(r"^[^:]*\banswer is:? (?=\*{0,2}Answer\*{0,2}:)", "", text)
    text = next(iter(find_answers([Line(line, own=True)])), text)
    for opening, closing in (("**", "**"), ("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("`", "`")):
        inner = text.removesuffix(".").removeprefix(opening).removesuffix(closing)
        if text.removesuffix(".") == f"{opening}{inner}{closing}" and opening not in inner:
            text = inner.strip()
    return text if text.endswith("..") else text.removesuffix(".")
