"""Gathers the characters of a PDF's page into phrases: words that stand side by side on one line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from rooms.documents.converters.pdf_glyphs import (
    BLACKED_OUT,
    NARROWEST_SPACE,
    RIGHT_TO_LEFT,
    Glyph,
    glyphs_in,
    in_reading_order,
    with_brackets_turned,
)
from rooms.documents.converters.pdf_graphics import Graphics, Rule, between
from rooms.documents.converters.pdf_ink import Ink
from rooms.documents.converters.scripts import shifted

WIDEST_GAP, WIDEST_SPACE = 0.9, 1.6  # ems. The second holds where the file has a space in the gap
_FORMS = re.compile("[\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")  # ligatures, and the joined shapes of Arabic


@dataclass
class Phrase:
    left: float
    right: float
    baseline: float
    size: float
    turn: int = 0
    glyphs: list[Glyph] = field(default_factory=list)
    text: str = ""
    is_laid_over: bool = False  # a field's value, which belongs beside whatever stands at its height

    def overlaps(self, other: "Phrase") -> bool:
        return self.left < other.right and other.left < self.right


def phrases_in(text_page: Any, graphics: Graphics, ink: Ink) -> list[Phrase]:
    """Returns the phrases in the order in which they were drawn."""
    phrases: list[Phrase] = []
    for glyph in glyphs_in(text_page, graphics.bars, ink):
        phrases.append(Phrase(glyph.left, glyph.right, glyph.baseline, glyph.size, glyph.turn, [glyph]))
        # More than once, since a word in the other direction may begin at its far end.
        while len(phrases) > 1 and _goes_on(phrases[-2], phrases[-1], graphics):
            last, phrase = phrases.pop(), phrases[-1]
            phrase.glyphs += last.glyphs
            phrase.left, phrase.right = min(phrase.left, last.left), max(phrase.right, last.right)
    for phrase in phrases:
        # Its most usual glyphs set its line, and not a first one that is raised or large.
        middle = sorted(phrase.glyphs, key=lambda each: each.size)[len(phrase.glyphs) // 2]
        main = max(phrase.glyphs[0], middle, key=lambda each: each.size) if len(phrase.glyphs) < 12 else middle
        phrase.baseline, phrase.size = main.baseline, main.size
        heights = main.baseline + 0.15 * main.size, main.baseline + 0.45 * main.size
        strikes = [] if phrase.turn else between(graphics.level, *heights)
        phrase.text = _FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _text(phrase, strikes))
    return phrases


def _goes_on(phrase: Phrase, more: Phrase, graphics: Graphics) -> bool:
    if more.turn != phrase.turn or more.turn % 90:  # a slanted one is a stamp
        return more.turn == phrase.turn
    size, gap = max(phrase.size, more.size), max(more.left - phrase.right, phrase.left - more.right)
    if abs(more.baseline - phrase.baseline) > 0.7 * size:
        return False
    if gap > NARROWEST_SPACE * size and graphics.plumb and not more.turn:
        edge = min(phrase.right, more.right)
        if any(each.start < more.baseline < each.end for each in between(graphics.plumb, edge, edge + gap)):
            return False
    return gap < size * (WIDEST_SPACE if more.glyphs[0].space == "real" else WIDEST_GAP)


def _text(phrase: Phrase, strikes: Sequence[Rule]) -> str:
    def style(glyph: Glyph) -> tuple[int, bool]:
        rise, middle = (glyph.baseline - phrase.baseline) / phrase.size, (glyph.left + glyph.right) / 2
        is_small = glyph.size < 0.9 * phrase.size
        is_shifted = (
            rise > (0.15 if is_small else 0.25) or rise < (-0.05 if is_small else -0.3)
        ) and not glyph.turn % 90
        is_struck = not is_shifted and any(each.start < middle < each.end for each in strikes)  # or it is a fraction
        return (1 if rise > 0 else -1) * is_shifted, is_struck

    is_mixed = RIGHT_TO_LEFT.search("".join(each.text for each in phrase.glyphs))
    text, last = "", phrase.glyphs[0]
    for (shift, is_struck), run in groupby(in_reading_order(phrase.glyphs) if is_mixed else phrase.glyphs, style):
        words = ""
        for glyph in run:
            # pdfium takes a change of height for a new line.
            is_guess_wrong = glyph.baseline != last.baseline and glyph.left - last.right < NARROWEST_SPACE * phrase.size
            words += " " * (glyph.space == "real" or bool(glyph.space and not is_guess_wrong)) + glyph.text
            last = glyph
        marked = shifted(words.lstrip(), shift)
        text += " " * words.startswith(" ") + (f"~~{marked}~~" if is_struck else marked)
    text = with_brackets_turned(text) if is_mixed else text
    text = re.sub(f"{BLACKED_OUT}[ {BLACKED_OUT}]*(?<! )", "[blacked out]", text)
    return text.strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
