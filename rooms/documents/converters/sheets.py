"""Rewrites as ordinary cells whatever anydoc would drop or flatten in an Excel file."""

import re
from collections.abc import Iterator

from rooms.documents.converters.conversion import HIDDEN, comment, listed, unread
from rooms.documents.converters.package import Element, Package, add, attribute, is_on, link_of, remove, text_of
from rooms.documents.converters.scripts import shifted
from rooms.documents.converters.white_cells import WhiteCells

UNCALCULATED = "It has formulas that were saved without their values, so they are shown as formulas."
_SHIFTS = {"superscript": 1, "subscript": -1}
_BUILT_IN = {
    "0": "General",
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "49": "General",
}
_ONLY_RED = re.compile(r"^[^;<>]*;\[Red\](?![^;]*[-(−])", re.IGNORECASE)
_STYLED_RUN = re.compile(rb"<(?:\w+:)?(?:vertAlign|strike)\b")
# A sheet is parsed only if it has to be changed: as a tree, a large one takes more memory than there is.
_HIDDEN_LINE = re.compile(rb"""<(?:\w+:)?(?:row|col) [^>]*hidden=["'](?:1|true)""")
_NO_VALUE = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^>]*/>)\s*+(?!<(?:\w+:)?v(?: [^>]*)?>[^<])")


def prepare(package: Package) -> list[str]:
    paths = package.related(package.main, "worksheet")
    for name in package.related(package.main, "sharedStrings").values():
        if _STYLED_RUN.search(package.read(name)):
            _mark_runs(package.part(name))
    for name in package.related(package.main, "styles").values():
        _spell_out_formats(package.part(name))
    hidden, partly_hidden, uncalculated = [], [], False
    white_cells, had_white = WhiteCells(package), False
    for entry in package.part(package.main).iter("{*}sheet"):
        if entry.get("state", "visible") != "visible":
            hidden.append(entry.get("name", ""))
        elif path := paths.get(link_of(entry)):
            data, notes = package.read(path), list(_notes(package, path))
            partly_hidden += [entry.get("name", "")] * bool(_HIDDEN_LINE.search(data))
            had_white |= white_cells.empty(path)
            if notes or _STYLED_RUN.search(data) or _NO_VALUE.search(data):
                _mark_runs(sheet := package.part(path))
                uncalculated |= _show_formulas(sheet)
                _add_rows(sheet, notes)
    return [
        *hidden_parts(hidden, partly_hidden),
        HIDDEN * had_white,
        UNCALCULATED * uncalculated,
        unread(package.count(r"/charts/chart[^/]*\.xml$"), "chart"),
        unread(package.count(r"/media/."), "picture"),
    ]


def hidden_parts(sheets: list[str], partly_hidden: list[str]) -> Iterator[str]:
    if sheets:
        yield f"Its hidden sheets were left out: {listed(sheets)}."
    if partly_hidden:
        yield f"Hidden rows or columns were left out of {listed(partly_hidden)}."


def _mark_runs(part: Element) -> None:
    for run in part.iter("{*}r"):
        for text in run.iterfind("{*}t"):
            marked = shifted(text.text or "", _SHIFTS.get(attribute(run.find("{*}rPr/{*}vertAlign"), "val"), 0))
            text.text = f"~~{marked}~~" if _is_struck(run.find("{*}rPr")) else marked


def _spell_out_formats(styles: Element) -> None:
    """Makes formats write what only looks would tell: that a red number is negative, and that a cell is struck."""
    if (formats := styles.find("{*}numFmts")) is None:
        styles.insert(0, formats := add(styles, "numFmts"))
    for each in formats:
        each.set("formatCode", _ONLY_RED.sub(r"\g<0>-", each.get("formatCode", "")))
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in formats}
    struck = {str(at) for at, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"), 10_000):
        if style.get("fontId") in struck and (code := codes.get(style.get("numFmtId", "0"))):
            first, *rest = code.split(";")
            sections = [first, *(rest or [f"-{first}"])]
            sections += [first, "@"][len(sections) - 2 :]
            add(formats, "numFmt").attrib.update(
                {"numFmtId": str(number), "formatCode": ";".join(f'"~~"{it}"~~"' for it in sections)}
            )
            style.set("numFmtId", str(number))


def _is_struck(font: Element | None) -> bool:
    return font is not None and any(is_on(each.get("val", "1")) for each in font.iterfind("{*}strike"))


def _show_formulas(sheet: Element) -> bool:
    """Shows each formula that has no value. One whose value is an empty text has the type "str"."""
    cells = [each for each in sheet.iterfind(".//{*}c[{*}f]") if not each.findtext("{*}v") and each.get("t") != "str"]
    for cell in cells:
        _write(cell, f"={cell.findtext('{*}f') or '(the same formula)'}")
    return bool(cells)


def _notes(package: Package, sheet: str) -> Iterator[str]:
    """Yields a sheet's comments, links and text boxes. A thread of comments is also saved as one such comment."""
    for part in map(package.part, package.related(sheet, "comments").values()):
        authors = dict(enumerate(each.text or "" for each in part.iter("{*}author")))
        for each in part.iter("{*}comment"):
            author, text = authors.get(int(each.get("authorId", 0)), ""), text_of(each)
            if author.startswith("tc="):  # a thread, after a notice for older programs
                author, text = "", text.partition("Comment:")[2] or text
            yield comment(author, text, on=each.get("ref", ""))
    addresses = package.links(sheet, "hyperlink")
    for link in package.part(sheet).iter("{*}hyperlink") if addresses else ():
        if address := addresses.get(link_of(link)):
            yield f"[Link on {link.get('ref', '')}: {'#'.join(filter(None, [address, link.get('location')]))}]"
    for part in map(package.part, package.related(sheet, "drawing").values()):
        yield from (f"[Text box: {text}]" for text in map(text_of, part.iter("{*}txBody")) if text)


def _add_rows(sheet: Element, notes: list[str]) -> None:
    """Adds the notes below the last row, in the first column that is shown."""
    hidden = [(int(each.get("min", 1)), int(each.get("max", 1))) for each in sheet.iterfind(".//{*}col[@hidden]")]
    column = 1
    for first, last in sorted(hidden):
        column = last + 1 if first <= column <= last else column
    for rows in sheet.iterfind("{*}sheetData"):
        for note in notes:
            row = add(rows, "row")
            _write([add(row, "c") for _ in range(min(column, 1000))][-1], note)


def _write(cell: Element, text: str) -> None:
    for child in list(cell):
        remove(child)
    cell.set("t", "inlineStr")
    add(cell, "is", "t", text=text)
