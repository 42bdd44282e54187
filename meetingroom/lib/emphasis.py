"""Decides which asterisks are emphasis. Markdown also takes those of 2*3*4, COUNT(*) and src/**/*.py for it."""

import re
from dataclasses import dataclass

from meetingroom.lib.stand_ins import JOINER, hidden

_OPERAND = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7ff\uf900-\uffef]")  # but for the scripts that have no spaces
_POINTER = re.compile(r"(?<![\w*])(?:char|void|int|float|FILE|\w+_t)$")
DEEPEST = 4


@dataclass
class _Opener:
    index: int  # among the pieces
    written: str
    left: int  # its asterisks that are not closed yet
    after: str


class Asterisks:
    """Adds each run of a paragraph's asterisks to its pieces. A run stays hidden unless it finds its other half."""

    def __init__(self, text: str, pieces: list[str]) -> None:
        self._text, self._pieces = text, pieces
        self._open: list[_Opener] = []

    def add(self, start: int, end: int) -> None:
        before, run, after = self._text[max(start - 1, 0) : start], self._text[start:end], self._text[end : end + 1]
        if not (before.strip(" \t\n>") or after.strip()):  # a bullet, a rule, or a sign that no parser takes
            self._pieces.append(run)
        elif not self._is_a_pointer(start, end) and self._close(before, len(run), after):
            self._pieces.append(_joiner(before) + run)
        else:
            if self._may_open(start, before, len(run), after):
                self._open = [*self._open[-DEEPEST:], _Opener(len(self._pieces), run, len(run), after)]
            self._pieces.append(hidden(run))

    def _is_a_pointer(self, start: int, end: int) -> bool:
        return end - start == 1 and bool(_POINTER.search(self._text, max(start - 20, 0), start))

    def _close(self, before: str, length: int, after: str) -> bool:
        if not before.strip() or before in "([{" or length > 3 or (after.isdigit() and _is_operand(before, ")]%")):
            return False
        if length == 1 and _is_operand(before, ")]%") and _is_operand(after, "($"):
            return False
        fitting = (at for at, each in enumerate(self._open) if length == each.left or 3 in (length, each.left))
        if (at := max(fitting, default=None)) is None:
            return False
        if before == "/" and (self._open[at].after == "/" or after in ("/", ".") or length == 1):
            return False
        del self._open[at + 1 :]
        while length and self._open:
            opener = self._open[-1]
            self._pieces[opener.index] = opener.written + _joiner(opener.after)
            opener.left, length = max(opener.left - length, 0), max(length - opener.left, 0)
            if not opener.left:
                self._open.pop()
        return True

    def _may_open(self, start: int, before: str, length: int, after: str) -> bool:
        if not after.strip() or after in ")]},;" + "./" * (length == 1) or length > 3:
            return False
        if length == 1 and before in ("'", '"'):  # a pattern
            return False
        if before in ("/", "."):  # as in **a**/**b**
            return self._text[max(start - 2, 0) : start - 1] == "*" and after.isalnum()
        return not (_is_operand(before, ")]}%") and (after.isascii() or _is_operand(after, "")))


def _is_operand(character: str, signs: str) -> bool:
    return bool(character) and character != "_" and (character in signs or bool(_OPERAND.match(character)))


def _joiner(inside: str) -> str:
    """Markdown's emphasis cannot begin or end with a sign beside a letter, as it often does in Chinese."""
    return "" if inside.isalnum() or inside == "_" else JOINER
