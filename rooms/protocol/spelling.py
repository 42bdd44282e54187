"""Reads a short answer through its spelling: Markdown, TeX, case, and the ways to write one number."""

import re
import unicodedata
from fractions import Fraction

BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_DIGITS = r"(?:[1-9]\d{0,2}(?:[, ]\d{3}){1,10}(?!\d)|\d{1,40})(?:\.\d{1,40})?|\.\d{1,40}"
NUMBER = re.compile(
    rf"(?<![\w.])(?P<sign>-)?(?P<currency>[$€£¥₹]?)(?P<size>{_DIGITS})(?:/(?P<divisor>[1-9]\d{{0,20}}))?(?!\d)"
)
_ONLY_A_NUMBER = re.compile(rf"{NUMBER.pattern} ?[%$€£]?\.?")
# Unicode's own normalising would make 102 of 10², and 11/2 of 1½.
_RAISED, _VULGAR = re.compile("[⁰¹²³⁴-⁹⁻]+"), re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# Only marks that stand in pairs, so that *args, 2*3 and __init__ keep theirs.
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|`+|_(?!_))(?=[^\s*])(.{1,600}?)(?<=[^\s*_])\1(?![\w*])")
_TEX = re.compile(r"\\(?:text|mathbf|mathrm)\{([^{}]*)\}|\\([$%])|\\[()\[\]]")
_CLOSING = re.compile(r"(?<=[\w)\]%\"'”’])[.。]$|(?<=[^\W\d_]{2})!+$")
_WRAPPED = re.compile(r"\"([^\"]+)\"|'([^']+)'|“([^”]+)”|‘([^’]+)’|\(([^(),]+)\)")


def without_markup(text: str) -> str:
    """Strips Markdown's and TeX's markup, and normalises spacing."""
    text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", _VULGAR.sub(" ", text)))
    text = BOXED.sub(r"\1", text).replace("−", "-").replace("⁄", "/").replace("{,}", ",").replace("\\,", " ")
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = " ".join(_EMPHASIS.sub(r"\2", _TEX.sub(r"\1\2", text)).split())
    return re.sub(r"^\$\$? ?([^$]+?) ?\$\$?(\.?)$", r"\1\2", text)


def as_number(text: str) -> Fraction | None:
    """Returns the value of a text that is one number, and nothing else."""
    match = _ONLY_A_NUMBER.fullmatch(without_markup(text))
    return value_of(match) if match else None


def value_of(number: re.Match[str]) -> Fraction:
    size = Fraction(re.sub("[, ]", "", number["size"])) / int(number["divisor"] or 1)
    return -size if number["sign"] else size


def as_words(text: str) -> str:
    """Normalises an answer in words. Symbols stay: C, C++ and C# differ, and so do n and n!."""
    bare = _CLOSING.sub("", without_markup(text))
    if wrapped := _WRAPPED.fullmatch(bare):
        bare = _CLOSING.sub("", next(filter(None, wrapped.groups())))
    bare = bare.casefold() if len(bare) == 1 else " ".join(map(without_case, bare.split()))
    return re.sub(r"^(?:the|[aA]|an) (?!(?:and|or) )(?=\w)", "", bare)


def without_case(word: str) -> str:
    """Lowers an ordinary word. In a flag, a unit or a formula the case is its meaning: -D, MBps, CO."""
    letters = word.rstrip(",;:.")
    is_ordinary = (
        len(letters) > 4 or (len(letters) > 1 and letters.istitle()) or (len(letters) > 2 and letters.isupper())
    )
    return word.casefold() if letters.isalpha() and (is_ordinary or letters == "NO") else word
