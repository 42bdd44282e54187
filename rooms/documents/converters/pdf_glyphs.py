"""Reads the characters of a PDF's page with their places, and puts Arabic and Hebrew in the order of reading."""

import re
from collections.abc import Iterator, Sequence
from ctypes import c_double, create_string_buffer
from itertools import groupby
from math import atan2, degrees, hypot
from typing import Any, NamedTuple

from pypdfium2 import raw

from rooms.documents.converters.pdf_ink import Ink
from rooms.documents.converters.symbol_fonts import in_unicode

NARROWEST_SPACE = 0.15  # ems
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
BLACKED_OUT = "\ufdd4"
_LINE_END_HYPHEN = 2  # pdfium's code for it
# Over a line's shapes, as R (right to left), L (a letter), 0 (a digit) or the sign itself.
_RUN_OF_LETTERS = r"(?:0(?:[-.,:/]?0)* )?[L0]*L(?:[-.,:/+_@ ]{0,3}[L0])*"
_WITHIN_HEBREW = re.compile(rf"{_RUN_OF_LETTERS}|[%°$€£₪]?0(?:[-.,:/]?0)*[$€£₪]?")
_WITHIN_ARABIC = re.compile(rf"{_RUN_OF_LETTERS}|0(?:[.,:/]?0)*")  # there a hyphen parts numbers, as in a range
_HEBREW = re.compile("[\u0590-\u05ff]")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^RL0]*R)*")

Box = tuple[float, float, float, float]  # left, bottom, right, top


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    turn: int  # degrees. The other fields are as if the page were turned so that it is upright
    space: str  # before it: "real", "guessed" by pdfium, or none


def upright(box: Box, turn: int) -> Box:
    left, bottom, right, top = box
    turned = {90: (bottom, -right, top, -left), 180: (-right, -top, -left, -bottom), 270: (-top, left, -bottom, right)}
    return turned.get(turn, box)


def glyphs_in(text_page: Any, bars: Sequence[Box], ink: Ink) -> Iterator[Glyph]:
    box, matrix, x, y, page = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double(), text_page.raw
    space, last_y, size, turn = "", None, 1.0, 0
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(page, index)
        if (text := "-" if code == _LINE_END_HYPHEN else chr(min(code or 0xFFFD, 0x10FFFF))).isspace():
            space = "real" if space == "real" or not raw.FPDFText_IsGenerated(page, index) else "guessed"
            continue
        if code >> 8 == 0xF0:
            raw.FPDFText_GetFontInfo(page, index, name := create_string_buffer(200), len(name), None)
            text = in_unicode(text, name.value.decode(errors="replace"))
        raw.FPDFText_GetLooseCharBox(page, index, box)
        if ink.is_unseen(page, index, box):
            continue
        raw.FPDFText_GetCharOrigin(page, index, x, y)
        if y.value != last_y:  # most characters share these with the one before
            raw.FPDFText_GetMatrix(page, index, matrix)
            last_y, turn = y.value, round(degrees(atan2(matrix.b, matrix.a)) / 15) * 15 % 360
            size = abs(raw.FPDFText_GetFontSize(page, index)) * hypot(matrix.c, matrix.d)
            height = abs(box.right - box.left if turn % 180 else box.top - box.bottom)
            size = size if height / 8 < size < height * 4 else max(height, 1)  # a bitmap font has a scale of its own
        if bars and any(
            it[0] < (box.left + box.right) / 2 < it[2] and it[1] < y.value + size / 3 < it[3] for it in bars
        ):
            text = BLACKED_OUT
        left, right, baseline = box.left, box.right, y.value
        if turn:
            left, _, right, _ = upright((box.left, box.bottom, box.right, box.top), turn)
            baseline = upright((x.value, y.value, x.value, y.value), turn)[1]
        yield Glyph(text, left, right, baseline, size, turn, space)
        space = ""


def in_reading_order(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Orders a line by where its glyphs stand, since writers of PDFs draw mixed directions in any order."""
    from_the_left = sorted(glyphs, key=lambda each: each.left + each.right)
    shapes: list[Glyph] = []
    edge = min(each.left for each in glyphs)
    for _, (glyph, *more) in groupby(from_the_left, lambda each: (each.left, each.right)):
        shapes += [glyph._replace(text=" ", space="")] * (glyph.left - edge > NARROWEST_SPACE * glyph.size)
        shapes.append(glyph._replace(text=_ligature(glyph.text + "".join(each.text for each in more)), space=""))
        edge = max(edge, glyph.right)
    kinds, other_way = "".join(_kind(each.text[0]) for each in shapes), _RIGHT_TO_LEFT_RUN
    if kinds.count("R") > kinds.count("L") or kinds.rstrip(' ."').endswith("R") > kinds.startswith("L"):
        is_hebrew = any(_HEBREW.match(each.text) for each in shapes)
        shapes, kinds, other_way = shapes[::-1], kinds[::-1], _WITHIN_HEBREW if is_hebrew else _WITHIN_ARABIC
    for run in other_way.finditer(kinds):
        shapes[run.start() : run.end()] = shapes[run.start() : run.end()][::-1]
    return shapes


def with_brackets_turned(text: str) -> str:
    """Turns brackets that face outwards. Some writers store the shape that is drawn, and some the one that is meant."""
    for opening, closing in ("()", "[]"):
        if -1 < text.find(closing) < text.find(opening):
            text = text.translate(str.maketrans(opening + closing, closing + opening))
    return text


def _kind(character: str) -> str:
    if RIGHT_TO_LEFT.match(character):
        return "R"
    return "0" if character.isdigit() else "L" if character.isalpha() else character


def _ligature(letters: str) -> str:
    """Orders the letters of one glyph. pdfium turns them round, but for some fonts' lam and alef."""
    return letters[::-1] if RIGHT_TO_LEFT.match(letters) and not re.fullmatch("ل[اأإآ]", letters) else letters
