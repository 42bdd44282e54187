"""Gives each phrase in a ruled table the width of its cell, so that how it is aligned cannot mislead."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rooms.documents.converters.pdf_graphics import Graphics, between
from rooms.documents.converters.pdf_phrases import Phrase

TALLEST_ROW = 200  # points
Sides = tuple[float, float]


def in_their_cells(phrases: Sequence[Phrase], graphics: Graphics) -> list[Phrase]:
    """It also joins the lines of a cell, if the rest of its row has one line each. Or else they may be several rows."""
    sides = {at: found for at, each in enumerate(phrases) if (found := _sides(each, graphics))}
    side_by_side = Counter((found, round(phrases[at].baseline)) for at, found in sides.items())
    changed: dict[int, Phrase | None] = {}
    rows: dict[Sides, dict[Sides, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, (left, right) in sides.items():
        if side_by_side[(left, right), round(phrases[at].baseline)] == 1:
            changed[at] = replace(phrases[at], left=left + 1, right=right - 1)
            if row := _row(phrases[at], graphics):
                rows[row][left, right].append(at)
    for cells in (each for each in rows.values() if len(each) > 1 and sum(len(it) > 1 for it in each.values()) == 1):
        top = max(phrases[at].baseline for lines in cells.values() for at in lines)
        for (left, right), (first, *rest) in cells.items():
            text = " ".join(phrases[at].text for at in (first, *rest))
            changed[first] = replace(phrases[first], left=left + 1, right=right - 1, baseline=top, text=text)
            changed |= dict.fromkeys(rest)
    return [kept for at, each in enumerate(phrases) if (kept := changed.get(at, each))]


def _sides(phrase: Phrase, graphics: Graphics) -> Sides | None:
    rules = sorted({round(it.at) for it in graphics.plumb if it.start < phrase.baseline < it.end and not phrase.turn})
    left, right = [at for at in rules if at <= phrase.left + 1], [at for at in rules if at >= phrase.right - 1]
    is_a_table = len(rules) > 2 and len(left) + len(right) == len(rules)  # two are only a frame
    return (left[-1], right[0]) if is_a_table and left and right else None


def _row(phrase: Phrase, graphics: Graphics) -> Sides | None:
    near = between(graphics.level, phrase.baseline - TALLEST_ROW, phrase.baseline + TALLEST_ROW)
    heights = [round(each.at) for each in near if each.start < phrase.left and phrase.right < each.end]
    below, above = [at for at in heights if at < phrase.baseline], [at for at in heights if at > phrase.baseline]
    return (below[-1], above[0]) if below and above else None
