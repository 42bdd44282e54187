"""Tells whether two conclusions are the same.

Joining two that differ would report an agreement that nobody gave. Keeping two alike apart only costs a question to
the chair. So whatever is in doubt stays apart.
"""

import re
from dataclasses import dataclass
from math import gcd

from rooms.protocol.spelling import NUMBER, as_words, value_of, without_case, without_markup

_WORD = r"[^\W\d_]++"
_QUANTITY = re.compile(rf"(?P<before>(?:{_WORD} )*+){NUMBER.pattern}(?P<after>(?: ?(?:[%$€£¥₹]|{_WORD}))*+)\.?")
_WORKING = re.compile(r"^[\d\s.,$()+*/×÷−-]{3,200}= ?(?=-?\$?\d[\d,.]*$)")  # as in 28 + 680 = 708
_ASKS_FOR_AN_AMOUNT = re.compile(r"\bhow (?:many|much|long|far|old|fast)\b|\b(?:cost|price|average|total|sum)|[$€£]")
_SIGNS = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "percent": "%"}
FILLERS = {"there", "are", "is", "it", "the", "a", "of", "them", "such", "in", "total", "all", "answer", "exactly"}
_SCALES = ("hundred", "thousand", "million", "billion", "trillion", "dozen", "lakh", "crore", "k", "m", "bn")
# Words that change a number, though the question may use them too. Here and below, a last s is taken off.
_QUALIFIERS = {
    *(*_SCALES, "percent", "squared", "cubed", "factorial", "half", "third", "quarter", "root", "log", "pi", "time"),
    *("negative", "plu", "minu", "or", "and", "not", "no", "never", "but", "than", "least", "most", "over", "under"),
    *("above", "below", "up", "before", "after", "except", "wrong", "if"),
}
# A date, a time, a version of three parts, a decimal comma or a power of ten.
_COMPOUND = re.compile(r"(?<![\w.,])\d{1,9}(?:([-./])\d{1,9}(?:\1\d{1,9}){1,5}|(:)\d\d|(,)\d\d?(?!\d)|(e)-?\d{1,3})")
_OTHER_NOTATIONS = {*_SCALES, "%", "percent", *"-./:,e"}
_MEASURES = re.compile(
    r"(?:milli|micro|kilo|centi)?(?:second|met(?:er|re)|gram|lit(?:er|re))|minute|hour|day|week|month|year|cent|mile"
    r"|feet|inche?|pound|byte|[kmgt]i?b|[ckm][mgl]|min|sec|[hsg]"
)
_YES, _NO = ("yes", "true", "ja", "oui", "sí"), ("no", "false", "nein", "non")
_CHOICE = re.compile(
    rf"({'|'.join((*_YES, *_NO))})(?:$|[.,;:!]| [-–—(]| (?:it|this|that|you|we|they|there|because)\b)"
    r"|(?:option |choice )?\(?([a-z])(?:$|\)| [-–—] \w\w)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    """What code read in a conclusion. It is stored, so a better reader never regroups an old record."""

    normal: str = ""  # equal for two that differ only in spelling
    unit: str = ""  # of a number: what else it says, which a bare number may leave out
    figures: tuple[str, ...] = ()  # its numbers, and its yes, no or letter
    measure: str = ""  # in which its first number is given, if another measure would make it another number

    @property
    def is_a_number(self) -> bool:
        return self.normal.startswith("= ")

    @property
    def is_plain(self) -> bool:
        """Whether it is a number, a yes, a no or a letter, and not advice that happens to have a figure."""
        return self.is_a_number or any(map(str.isalpha, self.figures))

    def is_same(self, other: "Meaning") -> bool:
        units = {self.unit, other.unit} - {""}
        return bool(self.normal) and self.normal == other.normal and len(units) < 2

    def may_follow_from(self, result: str) -> bool:
        """False for a number that a tool's result does not have."""
        found = (str(value_of(each)) for each in NUMBER.finditer(result[:20_000]))
        return not self.is_a_number or self.figures[0] in found

    def contradicts(self, other: "Meaning") -> bool:
        """Whether the two surely differ in more than wording. 90 minutes and 1.5 hours may not."""
        ours, theirs, measures = set(self.figures), set(other.figures), {self.measure, other.measure}
        may_convert = len(measures) > 1 and (all(measures) or bool(measures & _OTHER_NOTATIONS))
        return bool(ours - theirs and theirs - ours) and not may_convert


def meaning_of(conclusion: str, question: str) -> Meaning:
    """Reads a conclusion. The question tells which words go without saying, and whether 3.10 is a number."""
    conclusion = _WORKING.sub("", conclusion)
    text, words, question = without_markup(conclusion), as_words(conclusion), question[:20_000].casefold()
    figures, measure = _figures(text, as_written=asks_for_a_version(question))
    if (quantity := _QUANTITY.fullmatch(text)) and figures and not _is_in_doubt(quantity, question):
        if (unit := _unit(quantity, question)) is not None:
            return Meaning(f"= {figures[0]}", unit, tuple(figures), measure)
        if not quantity["before"]:
            words = f"{figures[0]} {quantity['currency']}{' '.join(map(without_case, quantity['after'].split()))}"
    if choice := _CHOICE.match(words):
        said = (choice[1] or choice[2]).casefold()
        figures.append("yes" if said in _YES else "no" if said in _NO else said)
        words = said if choice[2] and choice.end() == len(words) else words
    return Meaning(words, "", tuple(dict.fromkeys(figures)), measure)


def asks_for_a_version(question: str) -> bool:
    return bool(re.search(r"version|\brelease|\bsection", question, re.IGNORECASE))


def _figures(text: str, *, as_written: bool) -> tuple[list[str], str]:
    """Returns the numbers in a text, and the measure of the first."""
    compounds, rest = list(_COMPOUND.finditer(text)), _COMPOUND.sub(" ", text)
    numbers = list(NUMBER.finditer(rest))
    figures = [each["size"] if as_written else str(value_of(each)) for each in numbers]
    if compounds:
        return [*(each[0] for each in compounds), *figures], next(filter(None, compounds[0].groups()))
    following = re.match(rf" ?(%|{_WORD})", rest[numbers[0].end() :]) if numbers else None
    word = _stem(following[1]) if following else ""
    return figures, _SIGNS.get(word, word) if word in _OTHER_NOTATIONS or _MEASURES.fullmatch(word) else ""


def _is_in_doubt(quantity: re.Match[str], question: str) -> bool:
    """Whether its digits may say more than its value does, as in a code, a date or a version."""
    size, divisor = quantity["size"], quantity["divisor"]
    if re.fullmatch(r"0\d.*|[1-9]\d{0,2}\.\d\d0", size):  # 0755; and 1.500 is also fifteen hundred
        return True
    if divisor:
        return not size.isdecimal() or gcd(int(size), int(divisor)) > 1
    is_an_amount = quantity["currency"] or _ASKS_FOR_AN_AMOUNT.search(question)
    return bool(re.fullmatch(r"[1-9]\d*\.\d*[1-9]0+", size)) and not is_an_amount


def _unit(quantity: re.Match[str], question: str) -> str | None:
    """Returns the words around a number, if they only repeat the question, so that the bare number means the same."""
    asked = set(map(_stem, re.findall(_WORD, question)))
    # In "a gain or a loss?", the word is half of the answer.
    offered = re.findall(rf"(?<!\w)({_WORD}),? or (?:an? |the )?({_WORD})", question)
    implied = asked - _QUALIFIERS - {_stem(word) for pair in offered for word in pair}
    implied |= set(re.findall(rf"\bhow many ({'|'.join(_SCALES)})s?\b", question))  # there, a dozen is the unit
    kept = [quantity["currency"]]
    for written in f"{quantity['before']} {quantity['after']}".split():
        sign = _SIGNS.get(_stem(written), written)
        if sign in "$€£¥₹" or (sign == "%" and asked & {"percent", "percentage"}):
            kept.append(sign)
        elif written.casefold() in FILLERS:
            continue
        elif _stem(written) in implied:
            kept.append(without_case(written).removesuffix("s"))
        else:
            return None
    return " ".join(dict.fromkeys(filter(None, kept)))


def _stem(word: str) -> str:
    return word.casefold().removesuffix("s") or word
