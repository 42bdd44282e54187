"""Tells whether two conclusions are the same.

Joining two that differ would report an agreement that nobody gave. Keeping two alike apart only costs a question to
the chair. So whatever is in doubt stays apart.
"""

import re
from dataclasses import dataclass

from rooms.protocol.spelling import NUMBER, as_words, value_of, without_markup

_QUANTITY = re.compile(rf"{NUMBER.pattern} ?(?P<unit>[%$€£¥₹]|[^\W\d_]+(?: [^\W\d_]+){{0,2}})?\.?")
_SIGNS = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "percent": "%"}
# Words that change the number before them, though the question may use them too.
_NO_UNITS = {
    *("hundred", "thousand", "million", "billion", "trillion", "dozen", "lakh", "crore", "k", "m", "bn", "pi"),
    *("squared", "cubed", "factorial", "half", "third", "quarter", "or", "and", "not", "plus", "minus", "at", "is"),
}
_IN_DOUBT = re.compile(r"[1-9]\d{0,2}\.\d\d0")  # 1.500 is also fifteen hundred
_CHOICE = re.compile(r"(yes|no|true|false)(?:$|[.,;:!]| [-–—(])|(?:option |choice )?\(?([a-z])\)?$")


@dataclass(frozen=True)
class Meaning:
    """What code read in a conclusion. It is stored, so a better reader never regroups an old record."""

    normal: str = ""  # equal for two that differ only in spelling
    unit: str = ""  # of a number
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
        unit = _unit(quantity["currency"], quantity["unit"] or "", asked)
        if unit is not None:
            return Meaning(f"= {figures[0]}", unit, tuple(figures))
        words = f"{figures[0]} {quantity['currency']}{quantity['unit']}"  # 5 MB and 5 Mb differ
    if choice := _CHOICE.match(words):
        figures.append({"true": "yes", "false": "no"}.get(choice[1], choice[1] or choice[2]))
    return Meaning(choice[2] if choice and choice[2] else words, "", tuple(dict.fromkeys(figures)))


def _unit(currency: str, written: str, asked: set[str]) -> str | None:
    """Returns the unit of a number, if the bare number would mean the same. Otherwise None."""
    words = [each.removesuffix("s") or each for each in written.casefold().split()]
    sign = _SIGNS.get(" ".join(words), written)
    if sign in ("", *"$€£¥₹"):
        return currency or sign
    if sign == "%":
        return sign if asked & {"percent", "percentage"} else None
    if set(words) - asked or set(words) & _NO_UNITS:
        return None
    return currency or (" ".join(words) if len(written) > 3 else written)
