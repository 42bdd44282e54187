"""Finds what is drawn on a PDF's page apart from its text: rules, figures, and the bars that black text out."""

from bisect import bisect, insort
from collections import defaultdict
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from pypdfium2 import raw

from rooms.documents.converters.pdf_glyphs import Box
from rooms.documents.converters.pdf_ink import DARK

MOST_OBJECTS = 5000
THICKEST_RULE, TALLEST_BAR, SMALLEST_PLOT = 2.5, 60, 25  # points


class Rule(NamedTuple):
    at: float
    start: float
    end: float


@dataclass
class Graphics:
    level: list[Rule] = field(default_factory=list)  # sorted. They may strike text, or part rows
    plumb: list[Rule] = field(default_factory=list)
    bars: list[Box] = field(default_factory=list)
    covered: float = 0  # the share of the page that pictures take
    curves: int = 0
    has_a_chart: bool = False

    @property
    def has_a_figure(self) -> bool:
        return self.covered > 0.01 or self.curves > 3 or self.has_a_chart


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect(rules, (low,)) : bisect(rules, (high,))]


def graphics_of(page: Any) -> Graphics:
    found, (width, height) = Graphics(), page.get_size()
    boxes: list[Box] = []
    for drawn in islice(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]), MOST_OBJECTS):
        left, bottom, right, top = box = _place(drawn)
        if drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
            found.covered += (right - left) * (top - bottom) / max(width * height, 1)
        elif top - bottom < THICKEST_RULE:
            insort(found.level, Rule((top + bottom) / 2, left, right))
        elif right - left < THICKEST_RULE:
            insort(found.plumb, Rule((left + right) / 2, bottom, top))
        elif min(right - left, top - bottom) > SMALLEST_PLOT and _has_a_slope(drawn):
            found.has_a_chart = True
        elif raw.FPDFPath_CountSegments(drawn) > 6:  # more than a box has
            found.curves += 1
        elif _draw_mode(drawn)[1]:  # some writers draw each cell as a box
            for at in (bottom + 0.5, top - 0.5):
                insort(found.level, Rule(at, left, right))
            for at in (left + 0.5, right - 0.5):
                insort(found.plumb, Rule(at, bottom, top))
        if drawn.type == raw.FPDF_PAGEOBJ_PATH and _draw_mode(drawn)[0]:
            boxes.append(box)
            found.bars += [box] * (6 < top - bottom < TALLEST_BAR and right - left > 6 and _is_dark(drawn))
    found.bars = _solid(page, found.bars) if found.bars else []
    found.has_a_chart |= _are_a_bar_chart([each for each in boxes if each not in found.bars])
    return found


def _are_a_bar_chart(boxes: list[Box]) -> bool:
    """Whether three boxes of one thickness rise from one line to different heights. A table's cells never do."""
    ends = defaultdict[tuple[str, int, int], set[int]](set)
    for left, bottom, right, top in boxes:
        if min(right - left, top - bottom) > THICKEST_RULE:
            ends["up", round(bottom), round(right - left)].add(round(top))
            ends["across", round(left), round(top - bottom)].add(round(right))
    return any(len(each) > 2 for each in ends.values())


def _has_a_slope(drawn: Any) -> bool:
    x, y, last = c_float(), c_float(), (0.0, 0.0)
    for index in range(min(raw.FPDFPath_CountSegments(drawn), 50)):
        raw.FPDFPathSegment_GetPoint(segment := raw.FPDFPath_GetPathSegment(drawn, index), x, y)
        across, up, last = abs(x.value - last[0]), abs(y.value - last[1]), (x.value, y.value)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO and min(across, up) > max(across, up) / 20:
            return True
    return False


def _place(drawn: Any) -> Box:
    box: Box = drawn.get_bounds()
    while (drawn := drawn.container) is not None:
        box = drawn.get_matrix().on_rect(*box)
    return box


def _draw_mode(drawn: Any) -> tuple[bool, bool]:
    """Whether a path is filled, and whether it is stroked."""
    raw.FPDFPath_GetDrawMode(drawn, fill := c_int(), stroke := c_int())
    return bool(fill.value), bool(stroke.value)


def _is_dark(drawn: Any) -> bool:
    colour = [c_uint() for _ in "RGBA"]
    return bool(raw.FPDFPageObj_GetFillColor(drawn, *colour)) and max(each.value for each in colour[:3]) < DARK


def _solid(page: Any, boxes: list[Box]) -> list[Box]:
    """Keeps the boxes in which nothing shows. Others are the ground of light text, or the frame of a light box."""
    bitmap = page.render(scale=min(2, 2000 / max(page.get_size())))
    picture, place = bitmap.to_pil().convert("L"), bitmap.get_posconv(page).to_bitmap

    def is_solid(left: float, bottom: float, right: float, top: float) -> bool:
        xs, ys = zip(place(left + 2, bottom + 2), place(right - 2, top - 2), strict=True)
        return bool(picture.crop((min(xs), min(ys), max(xs) + 1, max(ys) + 1)).getextrema()[1] < DARK)

    return [each for each in boxes if is_solid(*each)]
