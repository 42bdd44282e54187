"""Finds the answer in a reply, in a form that is equal for answers that mean the same."""

import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from rooms.protocol.references import without_references
from rooms.protocol.spelling import BOXED, NUMBER, as_number, as_words, value_of, without_markup

_LABEL = re.compile(r"(?:^[\W_]*(?:(?:final |my )?answer|a)|\banswer)[*_\s]*[:：][*_\s]*(.+)", re.I | re.M)
_CHOICE = re.compile(r"(?:(?:option|choice) )?\(?([a-z])(?:[).:,]|$| [-–—(])|(yes|no|true|false)\b")


def normal_form(answer: str) -> str:
    number = as_number(answer)
    return as_words(answer) if number is None else _written(number)


def stated_in(reply: str) -> str | None:
    """Returns what follows the last `Answer:` outside quotations, or else the last boxed answer of TeX."""
    own = re.sub(r"(?m)^[ \t]{0,8}>.*", "", without_references(reply))
    found = [each for each in _LABEL.findall(own) if any(map(str.isalnum, each))] or BOXED.findall(own)
    return re.sub(r"(?<=[\w.)])\*\*(?=\.?$)", "", found[-1].strip()) if found else None


def answer_in(reply: str, *, like: str) -> str | None:
    """Extracts a reply's answer in its normal form.

    `like`, the known answer, gives only the kind to look for: a number, a choice or words.
    """
    stated = stated_in(reply)
    if as_number(like) is not None and normal_form(like) != like:  # a version, such as 3.10
        return next((each["size"] for each in reversed(list(NUMBER.finditer(without_markup(stated or reply))))), None)
    if as_number(like) is not None:
        return _number_in(stated) if stated else _last_number(reply)
    said = stated or next(iter(reply.strip().splitlines()[-1:]), "")
    if _CHOICE.fullmatch(normal_form(like)) and (choice := _CHOICE.match(without_markup(said).strip("*_ ").casefold())):
        return choice[1] or choice[2]
    return as_words(said) or None


def plurality(answers: Iterable[str | None]) -> str | None:
    """Returns the most common answer. A tie goes to the one that came first."""
    return next((answer for answer, _ in Counter(filter(None, answers)).most_common(1)), None)


def _number_in(stated: str) -> str | None:
    """Returns the number in a stated answer. Two different numbers are a hedge, and so no answer."""
    text = without_markup(stated).rpartition("=")[2]
    for part in (re.split(r"\(|[.;] |, (?=\D)", text)[0], text):
        if numbers := {value_of(match) for match in NUMBER.finditer(part)}:
            return _written(numbers.pop()) if len(numbers) == 1 else None
    return None


def _last_number(reply: str) -> str | None:
    matches = list(NUMBER.finditer(without_markup(without_references(reply))))
    return _written(value_of(matches[-1])) if matches else None


def _written(number: Fraction) -> str:
    return str(number.numerator) if number.denominator == 1 else f"{float(number):.12g}"
