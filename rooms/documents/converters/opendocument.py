"""Rewrites as ordinary text whatever anydoc would drop, flatten or run together in an OpenDocument file."""

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from lxml import etree

from rooms.documents.converters.blocks import NEW_PAGE, NOTES
from rooms.documents.converters.conversion import HIDDEN, comment, unread
from rooms.documents.converters.package import Element, Package, add, attribute, name_of, remove
from rooms.documents.converters.scripts import shifted
from rooms.documents.converters.sheets import hidden_parts
from rooms.documents.converters.slides import hidden_slides
from rooms.documents.converters.symbol_fonts import in_unicode
from rooms.documents.converters.word import DEEPEST_STYLE, TRACKED

_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_WHITE = "#ffffff"
_CLASS = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"


class _Styles:
    def __init__(self, parts: list[Element]) -> None:
        self._by_name = {attribute(each, "name"): each for part in parts for each in part.iter("{*}style")}
        self._values: dict[tuple[str, str], str] = {}

    def value(self, element: Element, name: str) -> str:
        """Returns a property of an element's style, or of the nearest style that it inherits from."""
        key = attribute(element, "style-name"), name
        if key not in self._values:
            self._values[key] = next((found for each in self._chain(key[0]) if (found := attribute(each, name))), "")
        return self._values[key]

    def _chain(self, name: str) -> Iterator[Element]:
        for _ in range(DEEPEST_STYLE):
            if (style := self._by_name.get(name)) is None:
                return
            yield from style
            name = attribute(style, "parent-style-name")


def prepare(package: Package) -> list[str]:
    content = package.part("content.xml")
    shared = [package.part(name) for name in ["styles.xml"] if name in package.names]
    styles = _Styles([*shared, content])
    embedded = content.iter("{*}object", "{*}object-ole")
    remarks = [
        HIDDEN * (_leave_out_white_text(content, shared, styles) | _rewrite_text(content, styles)),
        unread(len(content.findall(".//{*}fieldmark")), "form field"),
        TRACKED * (content.find(".//{*}changed-region") is not None),
        *_leave_out_hidden_cells(content, styles),
        _mark_slides(content, styles),
        unread(sum(_is_no_formula(package, each) for each in embedded), "embedded object"),
    ]
    for body in content.iterfind("{*}body/{*}text"):
        for kind in ("header", "footer"):
            margins = (each for part in shared for each in part.iter(f"{{*}}{kind}", f"{{*}}{kind}-first"))
            for text in filter(None, dict.fromkeys(map(_text_of, margins))):
                etree.SubElement(body, _PARAGRAPH).text = f"[Page {kind}: {text}]"
    return remarks


def _rewrite_text(content: Element, styles: _Styles) -> bool:
    """Returns whether there was hidden text."""
    had_hidden = False
    for element in list(content.iter("{*}span", "{*}p", "{*}h", "{*}section")):
        if "none" in (styles.value(element, "display"), attribute(element, "display")):
            had_hidden |= bool("".join(element.itertext()).strip())
            remove(element)
            continue
        font, position = styles.value(element, "font-name"), (styles.value(element, "text-position") or "0").split()[0]
        shift = {"super": 1, "sub": -1}.get(position) or float(position.rstrip("%"))
        element.text = shifted(in_unicode(element.text or "", font), shift)
        for child in element:
            child.tail = shifted(in_unicode(child.tail or "", font), shift)
    for cell in content.iterfind("{*}body/{*}spreadsheet//{*}table-cell[{*}p]"):
        if styles.value(cell, "text-line-through-style") not in ("", "none"):
            for paragraph in cell.iterfind("{*}p"):
                paragraph.text, paragraph[:] = f"~~{''.join(paragraph.itertext())}~~", []
    controls = {attribute(each, "id"): each for form in content.iter("{*}form") for each in form}
    for place in list(content.iter("{*}control")):
        remove(place, leaving=_value_of(controls.get(attribute(place, "control"))))
    for reading in list(content.iter("{*}ruby-text")):
        remove(reading)
    for note in list(content.iter("{*}annotation")):
        said = comment(note.findtext("{*}creator") or "", _text_of(note))
        if (parent := note.getparent()) is not None and name_of(parent) in ("table-cell", "page"):
            _add_paragraph(parent, said)
        remove(note, leaving=f" {said} ")
    return had_hidden


def _leave_out_white_text(content: Element, shared: list[Element], styles: _Styles) -> bool:
    """Returns whether there was any. Where anything might make it show, it stays."""
    pages = (each for part in shared for each in part.iter("{*}page-layout-properties"))
    shapes = (each for part in (content, *shared) for each in part.xpath("//*[@*[local-name()='z-index']]"))
    if (
        content.find("{*}body/{*}presentation") is not None
        or any(_is_a_ground(partial(attribute, each)) for each in pages)
        or any(attribute(each, "anchor-type") != "as-char" for each in shapes)
        or content.find(".//{*}conditional-format") is not None
    ):
        return False
    had_any = False
    for element in content.iter("{*}span", "{*}p", "{*}h"):
        if _is_white_on_white([element, *element.iterancestors()], styles):
            had_any |= bool("".join([element.text or "", *(each.tail or "" for each in element)]).strip())
            element.text = ""
            for child in element:
                child.tail = ""
            if (cell := element.getparent()) is not None and name_of(cell) == "table-cell" and not _text_of(cell):
                etree.strip_attributes(cell, "{*}value-type")  # or its value would be read
    return had_any


def _is_white_on_white(nested: list[Element], styles: _Styles) -> bool:
    colours = (styles.value(each, "use-window-font-color") or styles.value(each, "color") for each in nested)
    if next(filter(None, colours), "").lower() != _WHITE:
        return False
    # A cell with no style takes its column's, and a format may colour a negative number.
    cells = (each for each in nested if name_of(each) == "table-cell")
    is_unknown = any(not attribute(each, "style-name") or attribute(each, "value").startswith("-") for each in cells)
    return not (is_unknown or any(_is_a_ground(partial(styles.value, each)) for each in nested))


def _is_a_ground(value: Callable[[str], str]) -> bool:
    return value("background-color").lower() not in ("", "transparent", _WHITE) or value("fill") not in ("", "none")


def _leave_out_hidden_cells(content: Element, styles: _Styles) -> Iterator[str]:
    hidden, partly_hidden = [], []
    for sheet in content.findall("{*}body/{*}spreadsheet/{*}table"):
        if styles.value(sheet, "display") == "false":
            hidden.append(attribute(sheet, "name"))
            remove(sheet)
            continue
        rows = [each for each in sheet.iter("{*}table-row") if _is_hidden(each)]
        columns = [span for each, span in _spans(sheet.iter("{*}table-column")) if _is_hidden(each)]
        partly_hidden += [attribute(sheet, "name")] * bool(rows or columns)
        for row in rows:
            remove(row)
        for row in sheet.iter("{*}table-row") if columns else ():
            for cell, span in _spans(iter(row)):
                if any(span[0] in each and span[-1] in each for each in columns):
                    kept = {name: value for name, value in cell.items() if "}number-" in name}
                    cell.clear()
                    cell.attrib.update(kept)
    return hidden_parts(hidden, partly_hidden)


def _mark_slides(content: Element, styles: _Styles) -> str:
    hidden = []
    for number, slide in enumerate(content.iterfind("{*}body/{*}presentation/{*}page"), 1):
        if styles.value(slide, "visibility") == "hidden":
            hidden.append(number)
            slide[:] = []
        for frame in slide.findall("{*}notes/{*}frame"):
            if attribute(frame, "class") in ("page-number", "date-time", "header", "footer"):
                remove(frame)
            elif _text_of(frame):
                first = next(frame.iter("{*}p"))
                first.text = f"{NOTES} {first.text or ''}"
        slide.insert(0, mark := _add_paragraph(slide, NEW_PAGE))
        mark.set(_CLASS, "title")  # titles are read first
    return hidden_slides(hidden)


def _add_paragraph(parent: Element, text: str) -> Element:
    """Adds a paragraph to a cell or a slide, and returns what was added."""
    box = add(parent, "frame", "text-box") if name_of(parent) == "page" else parent
    etree.SubElement(box, _PARAGRAPH).text = text
    return parent[-1]


def _value_of(control: Element | None) -> str:
    if control is None:
        return ""
    if name_of(control) in ("checkbox", "radio"):
        is_set = attribute(control, "current-state") == "checked" or attribute(control, "current-selected") == "true"
        return "☒" if is_set else "☐"
    chosen = (attribute(each, "label") for each in control if attribute(each, "current-selected") == "true")
    return ", ".join(chosen) or attribute(control, "current-value") or attribute(control, "value")


def _spans(elements: Iterator[Element]) -> Iterator[tuple[Element, range]]:
    """Pairs each column or cell with the columns that it stands for."""
    end = 0
    for each in elements:
        start, end = end, end + max(int(attribute(each, "number-columns-repeated") or 1), 1)
        yield each, range(start, end)


def _is_hidden(element: Element) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")


def _is_no_formula(package: Package, embedded: Element) -> bool:
    name = posixpath.normpath(f"{attribute(embedded, 'href')}/content.xml")
    return name not in package.names or b"<math" not in package.read(name)[:2000].replace(b"math:", b"")


def _text_of(element: Element) -> str:
    return " ".join(" ".join("".join(each.itertext()) for each in element.iter("{*}p")).split())
