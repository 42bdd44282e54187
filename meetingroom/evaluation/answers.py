"""Finds the answer in a reply, in a form that is equal for answers that mean the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

_LABEL = re.compile(r"(?:^[\W_]*(?:(?:final |my )?answer|a)|\banswer)[*_\s]*[:：][*_\s]*(.+)", re.I | re.M)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_DIGITS = r"(?:\d{1,3}(?:[, ]\d{3}){1,10}(?!\d)|\d{1,40})(?:\.\d{1,40})?|\.\d{1,40}"
_NUMBER = re.compile(rf"(?<![\w.])(?P<sign>-)?[$€£]?(?P<size>{_DIGITS})(?:/(?P<divisor>[1-9]\d{{0,20}}))?(?!\d)")
_ONLY_A_NUMBER = re.compile(rf"{_NUMBER.pattern} ?[%$€£]?\.?")
_CHOICE = re.compile(r"(?:(?:option|choice) )?\(?([a-z])(?:[).:,]|$| [-–—(])|(yes|no|true|false)\b")


def as_number(text: str) -> Fraction | None:
    match = _ONLY_A_NUMBER.fullmatch(_tidy(text))
    return _value(match) if match else None


def normal_form(answer: str) -> str:
    number = as_number(answer)
    return _words(answer) if number is None else _written(number)


def stated_in(reply: str) -> str | None:
    """Returns what follows the last `Answer:` outside quotations, or else the last boxed answer of TeX."""
    own = re.sub(r"(?m)^[ \t]{0,8}>.*", "", reply)
    found = [each for each in _LABEL.findall(own) if any(map(str.isalnum, each))] or _BOXED.findall(own)
    return found[-1].strip() if found else None


def answer_in(reply: str, *, like: str) -> str | None:
    """Extracts a reply's answer in its normal form.

    `like`, the known answer, gives only the kind to look for: a number, a choice or words.
    """
    stated = stated_in(reply)
    if as_number(like) is not None:
        return _number_in(stated) if stated else _last_number(reply)
    said = stated or next(iter(reply.strip().splitlines()[-1:]), "")
    if _CHOICE.fullmatch(normal_form(like)) and (choice := _CHOICE.match(_tidy(said))):
        return choice[1] or choice[2]
    return _words(said) or None


def plurality(answers: Iterable[str | None]) -> str | None:
    """Returns the most common answer. A tie goes to the one that came first."""
    return next((answer for answer, _ in Counter(filter(None, answers)).most_common(1)), None)


def _number_in(stated: str) -> str | None:
    """Returns the number in a stated answer. Two different numbers are a hedge, and so no answer."""
    text = _tidy(stated).rpartition("=")[2]
    for part in (re.split(r"\(|[.;] |, (?=\D)", text)[0], text):
        if numbers := {_value(match) for match in _NUMBER.finditer(part)}:
            return _written(numbers.pop()) if len(numbers) == 1 else None
    return None


def _last_number(reply: str) -> str | None:
    matches = list(_NUMBER.finditer(_tidy(reply)))
    return _written(_value(matches[-1])) if matches else None


def _value(match: re.Match[str]) -> Fraction:
    size = Fraction(re.sub("[, ]", "", match["size"])) / int(match["divisor"] or 1)
    return -size if match["sign"] else size


def _written(number: Fraction) -> str:
    return str(number.numerator) if number.denominator == 1 else f"{float(number):.12g}"


def _tidy(text: str) -> str:
    """Strips Markdown's and TeX's markup, and normalises case and spacing."""
    text = _BOXED.sub(r"\1", unicodedata.normalize("NFKC", text)).replace("−", "-").replace("{,}", ",")
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    return " ".join(re.sub(r"\\text|\\[()\[\]]|[*`\\{}]", "", text).casefold().split()).strip("_ ")


def _words(text: str) -> str:
    """Normalises an answer in words. Symbols inside it stay: C, C++ and C# differ."""
    bare = _tidy(text).strip(" .!。\"'“”‘’")
    return re.sub(r"^(?:the|an?) (?=\w)", "", bare[1:-1] if re.fullmatch(r"\([^()]*\)", bare) else bare)
