"""Tells the characters of a PDF's page that nobody can see, since they have the colour of their ground."""

from ctypes import c_uint
from functools import cached_property
from typing import Any

from pypdfium2 import raw

DARK = 60  # of 255
FAINTEST = 8  # the least difference of colours that shows


class Ink:
    def __init__(self, page: Any) -> None:
        self._page, self._colour = page, [c_uint() for _ in "RGBA"]
        self.had_unseen = False

    def is_unseen(self, text_page: Any, index: int, box: Any) -> bool:
        """Black text is taken as seen, so most pages are never drawn. That under a black bar is found otherwise."""
        red, green, blue, _ = self._colour
        if not raw.FPDFText_GetFillColor(text_page, index, *self._colour):
            return False
        if max(colour := (red.value, green.value, blue.value)) < DARK:
            return False
        picture, place = self._drawn
        x, y = (box.right - box.left) * 0.15, (box.top - box.bottom) * 0.15  # its neighbours may reach into its box
        xs, ys = zip(place(box.left + x, box.bottom + y), place(box.right - x, box.top - y), strict=True)
        ranges = picture.crop((min(xs), min(ys), max(xs) + 1, max(ys) + 1)).getextrema()
        unseen = all(abs(end - own) < FAINTEST for own, ends in zip(colour, ranges, strict=True) for end in ends)
        self.had_unseen |= unseen
        return unseen

    @cached_property
    def _drawn(self) -> tuple[Any, Any]:
        bitmap = self._page.render(scale=min(2, 2000 / max(self._page.get_size())), draw_annots=False)
        return bitmap.to_pil().convert("RGB"), bitmap.get_posconv(self._page).to_bitmap
