"""Empties the cells of an Excel file that are white on white. Where anything might make one show, it stays."""

import re
from functools import cached_property

from rooms.documents.converters.package import Element, Package, attribute, remove

_WHITE = {"rgb": ("FFFFFFFF", "00FFFFFF"), "indexed": ("1", "9"), "theme": ("0",)}
_WITH_RED = ("6", "8", "38", "40")  # built-in number formats
_MAY_COLOUR = re.compile(rb"<(?:\w+:)?(?:conditionalFormatting|tablePart|picture)\b")


class WhiteCells:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = {number for part in self._parts("styles") for number in self._white_styles(part)}

    def empty(self, path: str) -> bool:
        """Returns whether the sheet had any."""
        if not self._styles:
            return False
        data = self._package.read(path)
        used = {found[1].decode() for found in re.finditer(rb""" s=["'](\d+)""", data)}
        if not used & self._styles or _MAY_COLOUR.search(data) or self._package.links(path, "pivotTable"):
            return False
        cells = [each for each in self._package.part(path).iter("{*}c") if self._is_hidden(each)]
        for cell in cells:
            cell.attrib.pop("t", "")
            for child in list(cell):
                remove(child)
        return bool(cells)

    def _is_hidden(self, cell: Element) -> bool:
        if cell.get("s") not in self._styles or not len(cell) or cell.find(".//{*}r") is not None:
            return False
        return cell.get("t") != "s" or cell.findtext("{*}v") not in self._strings_with_runs

    @cached_property
    def _strings_with_runs(self) -> set[str]:
        """A run has a colour of its own."""
        strings = (each for part in self._parts("sharedStrings") for each in part)
        return {str(at) for at, each in enumerate(strings) if each.find("{*}r") is not None}

    def _white_styles(self, styles: Element) -> list[str]:
        def numbers(path: str, *, of: str) -> set[str]:
            return {str(at) for at, each in enumerate(styles.iterfind(path)) if self._is_white(each.find(of))}

        fonts = numbers("{*}fonts/{*}font", of="{*}color")
        fills = {"0", *numbers("{*}fills/{*}fill", of="{*}patternFill[@patternType='solid']/{*}fgColor")}
        formats = styles.iterfind("{*}numFmts/{*}numFmt")
        coloured = {*_WITH_RED, *(each.get("numFmtId") for each in formats if "[" in each.get("formatCode", ""))}
        return [
            str(at)
            for at, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if each.get("fontId") in fonts and each.get("fillId", "0") in fills and each.get("numFmtId") not in coloured
        ]

    def _is_white(self, colour: Element | None) -> bool:
        if colour is None or float(colour.get("tint", 0)) < 0 or (colour.get("theme") and not self._has_a_white_theme):
            return False
        return any(colour.get(name, "").upper() in values for name, values in _WHITE.items())

    @cached_property
    def _has_a_white_theme(self) -> bool:
        grounds = (each for part in self._parts("theme") for each in part.iterfind(".//{*}lt1/*"))
        return all(attribute(each, "val").upper() in ("WINDOW", "FFFFFF") for each in grounds)

    def _parts(self, kind: str) -> list[Element]:
        return [self._package.part(name) for name in self._package.related(self._package.main, kind).values()]
