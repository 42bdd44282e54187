"""Tells whether two conclusions are the same.

Joining two that differ would report an agreement that nobody gave. Keeping two alike apart only costs a question to
the chair. So whatever is in doubt stays apart.
"""

import re
from dataclasses import dataclass

from rooms.protocol.spelling import NUMBER, as_words, value_of, without_markup

_QUANTITY = re.compile(rf"(?P<before>(?:[^\W\d_]+ )*+){NUMBER.pattern}(?P<after>(?: ?(?:[%$€£¥₹]|[^\W\d_]++))*+)\.?")
_SIGNS = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "percent": "%"}
_FILLERS = {"there", "are", "is", "it", "the", "a", "of", "them", "such", "in", "total", "all", "answer", "exactly"}
# Words that change a number, though the question may use them too.
_QUALIFIERS = {
    *("hundred", "thousand", "million", "billion", "trillion", "dozen", "lakh", "crore", "k", "m", "bn", "pi"),
    *("squared", "cubed", "factorial", "half", "third", "quarter", "root", "log", "negative", "plus", "minu", "time"),
    *("or", "and", "not", "no", "never", "but", "than", "least", "most", "over", "under", "above", "below", "up"),
    *("before", "after", "except", "wrong", "if"),
}
_IN_DOUBT = re.compile(r"[1-9]\d{0,2}\.\d\d0")  # 1.500 is also fifteen hundred
_CHOICE = re.compile(r"(yes|no|true|false)(?:$|[.,;:!]| [-–—(])|(?:option |choice )?\(?([a-z])\)?$")


@dataclass(frozen=True)
class Meaning:
    """What code read in a conclusion. It is stored, so a better reader never regroups an old record."""

    normal: str = ""  # equal for two that differ only in spelling
    unit: str = ""  # of a number: what else it says, which a bare number may leave out
    figures: tuple[str, ...] = ()  # its numbers, and its yes, no or letter

    @property
    def is_a_number(self) -> bool:
        return self.normal.startswith("= ")

    def is_same(self, other: "Meaning") -> bool:
        units = {self.unit, other.unit} - {""}
        return bool(self.normal) and self.normal == other.normal and len(units) < 2

    def contradicts(self, other: "Meaning") -> bool:
        """Whether the two surely differ in more than wording."""
        ours, theirs = set(self.figures), set(other.figures)
        return bool(ours - theirs and theirs - ours)


def meaning_of(conclusion: str, question: str) -> Meaning:
    """Reads a conclusion. The question tells which units go without saying, and whether 3.10 is a number."""
    asked = {each.removesuffix("s") for each in re.findall(r"[^\W\d_]+", question[:20_000].casefold())}
    text, words = without_markup(conclusion), as_words(conclusion)
    is_a_version = bool(asked & {"version", "release", "section"})
    figures = [each["size"] if is_a_version else str(value_of(each)) for each in NUMBER.finditer(text)]
    if (quantity := _QUANTITY.fullmatch(text)) and not _IN_DOUBT.fullmatch(quantity["size"]):
        if (unit := _unit(quantity, asked)) is not None:
            return Meaning(f"= {figures[0]}", unit, tuple(figures))
        if not quantity["before"]:
            words = f"{figures[0]} {quantity['currency']}{quantity['after'].strip()}"  # 5 MB and 5 Mb differ
    if choice := _CHOICE.match(words):
        figures.append({"true": "yes", "false": "no"}.get(choice[1], choice[1] or choice[2]))
    return Meaning(choice[2] if choice and choice[2] else words, "", tuple(dict.fromkeys(figures)))


def _unit(quantity: re.Match[str], asked: set[str]) -> str | None:
    """Returns the words around a number, if they only repeat the question, so that the bare number means the same."""
    kept = [quantity["currency"]]
    for written in f"{quantity['before']} {quantity['after']}".split():
        word = written.casefold().removesuffix("s") or written
        sign = _SIGNS.get(word, written)
        if sign in "$€£¥₹" or (sign == "%" and asked & {"percent", "percentage"}):
            kept.append(sign)
        elif word in asked - _QUALIFIERS - {"percent"} and written.casefold() not in _FILLERS:
            kept.append(word if len(written) > 3 else written)
        elif written.casefold() not in _FILLERS:
            return None
    return " ".join(dict.fromkeys(filter(None, kept)))
