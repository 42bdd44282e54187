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
# A star between two operands is a product.
_MARKUP = re.compile(r"(?P<product>(?<=[\w)])(?:\*\*?| \* )(?=[\w(]))|\\(?:text|mathbf)|\\[()\[\]]|[*`\\{}]")


def without_markup(text: str) -> str:
    """Strips Markdown's and TeX's markup, and normalises spacing."""
    text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", _VULGAR.sub(" ", text)))
    text = BOXED.sub(r"\1", text).replace("−", "-").replace("⁄", "/").replace("{,}", ",").replace("\\,", " ")
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = " ".join(_MARKUP.sub(lambda found: found["product"] or "", text).split()).strip("_ ")
    return re.sub(r"^\$\$? ?([^$]+?) ?\$\$?(\.?)$", r"\1\2", text)


def as_number(text: str) -> Fraction | None:
    """Returns the value of a text that is one number, and nothing else."""
    match = _ONLY_A_NUMBER.fullmatch(without_markup(text))
    return value_of(match) if match else None


def value_of(number: re.Match[str]) -> Fraction:
    size = Fraction(re.sub("[, ]", "", number["size"])) / int(number["divisor"] or 1)
    return -size if number["sign"] else size


def as_words(text: str) -> str:
    """Normalises an answer in words. Symbols stay: C, C++ and C# differ, and so do 5 and 5!."""
    bare = re.sub(r"(?<!\d)!+$", "", without_markup(text).casefold().rstrip(" .。").strip("\"'“”‘’").rstrip(" .。"))
    bare = bare[1:-1] if re.fullmatch(r"\([^()]*\)", bare) else bare
    return re.sub(r"^(?:the|an?) (?!(?:and|or) )(?=\w)", "", bare)
