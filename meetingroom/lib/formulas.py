"""Tells formulas from prices and shell variables."""

import re

LONGEST_FORMULA = 4000
_CLOSERS = {"$": "$", "$$": "$$", "\\(": "\\)", "\\[": "\\]"}
_COMMAND = re.compile(r"\\(?:text|math|operatorname|begin|end|mbox)[a-z]*+\{[^{}]*+\}|\\[A-Za-z]++")
_PROSE = re.compile(r"[^\W\d_]{2} +[^\W\d_]{3}|[^\W\d_]{3} +[^\W\d_]{2}|[`\u2e80-\ud7ff\uff00-\uffef]|\*\*")
_PRICE = re.compile(r"\d[\d.,]*+[kKmM]? *+(?:[^\W\d_]{2}|/[a-z]{2})")
_SHELL = re.compile(r"""["']\s|[\s=]["']|["']$|^\{[A-Za-z_]\w*\}(?![_^][\w{])|^\{?[A-Z_]{3,}\}?[/:.]|^[(?@#!]\s""")
_TELLING = re.compile(r"[\\^_=<>+]|^\s*[A-Za-z]\s*$")


def end_of_formula(text: str, start: int, opener: str, *, in_a_table: bool) -> int:
    """Returns where the formula that begins there ends, or 0 if none does."""
    first, closer = start + len(opener), _CLOSERS.get(opener)
    if not closer or (last := text.find(closer, first, first + LONGEST_FORMULA)) < 0:
        return 0
    while opener == "$" and text[last - 1] == "\\":  # a price within it
        if (last := text.find("$", last + 1, first + LONGEST_FORMULA)) < 0:
            return 0
    latex, end = text[first:last], last + len(closer)
    if not latex.strip() or (opener != closer and re.search(rf"(?<!\\){re.escape(opener)}", latex)):
        return 0
    if opener == "$" and not _stands_as_a_formula(text[max(start - 1, 0) : start], latex, text[end : end + 2]):
        return 0
    if opener == "\\[" and not (_TELLING.search(latex) or latex[0].isspace()):  # brackets that were escaped
        return 0
    if opener == "$$" and not _TELLING.search(latex) and (text[end : end + 1] == "$" or re.search("[a-z]{2}", latex)):
        return 0  # as in "$$ or $$$", or a shell's
    is_prose = opener[0] == "$" and has_words(latex) and "\\" not in latex
    return 0 if is_prose or (in_a_table and " | " in latex and not _TELLING.search(latex)) else end


def has_words(latex: str) -> bool:
    """Whether it has running text outside \\text, whose spaces would not be set."""
    return bool(_PROSE.search(_COMMAND.sub(".", latex)))


def _stands_as_a_formula(before: str, latex: str, after: str) -> bool:
    if (
        "\n" in latex
        or re.match(r"[A-Za-z\d]", before)
        or re.match(r"(?!th)[A-Za-z\d{($]|_\w", after)
        or _SHELL.search(latex)
    ):
        return False
    if latex[0].isspace() or latex[-1].isspace():
        return latex[0] == latex[-1] and bool(_TELLING.search(latex)) and latex.strip()[-1] not in "+=<>"
    return latex[-1] not in "-–/(:,=~" and not _PRICE.match(latex)
