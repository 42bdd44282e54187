"""Rewrites as ordinary text whatever anydoc would drop or flatten in a Word file."""

import re
from collections.abc import Iterator

from rooms.documents.converters.conversion import HIDDEN, comment, unread
from rooms.documents.converters.package import Element, Package, add, attribute, is_on, name_of, remove, text_of
from rooms.documents.converters.scripts import shifted
from rooms.documents.converters.symbol_fonts import in_unicode

TRACKED = "Its tracked changes were read as accepted, so what they delete was left out."
DEEPEST_STYLE = 20
LEAST_SHIFT = 5  # half points
_GONE = [
    *(f".//{{*}}p/{{*}}pPr/{{*}}rPr/{{*}}{mark}/../../.." for mark in ("del", "moveFrom", "vanish")),
    ".//{*}trPr/{*}del/../..",
]
_SHIFTS = {"superscript": 1, "subscript": -1}


def prepare(package: Package) -> list[str]:
    def parts(*kinds: str) -> list[Element]:
        return [package.part(name) for name in package.related(package.main, *kinds).values()]

    document = package.part(package.main)
    styles = {attribute(each, "styleId"): each for part in parts("styles") for each in part.iter("{*}style")}
    stories = [document, *parts("footnotes", "endnotes", "header", "footer", "comments")]
    is_on_white = not any(_has_a_ground(story) for story in stories)
    hidden = [_rewrite(story, styles, is_on_white=is_on_white) for story in stories]
    comments = {attribute(each, "id"): each for part in parts("comments") for each in part}
    for mark in [each for story in stories for each in story.iter("{*}commentReference")]:
        if (said := comments.pop(attribute(mark, "id"), None)) is not None:
            _put_at(mark, f" {_comment(said)} ")
    # Replies may have no mark of their own. The margins go last, lest they pass for a title.
    rest = [*map(_comment, comments.values())]
    for kind in ("header", "footer"):
        rest += [f"[Page {kind}: {text}]" for text in dict.fromkeys(map(text_of, parts(kind))) if text]
    for body in document.iterfind("{*}body"):
        for text in rest:
            add(body, "p", "r", "t", text=text)
    is_tracked = any(True for story in stories for _ in story.iter("{*}ins", "{*}del", "{*}moveTo"))
    for gone in [each for path in _GONE for each in document.iterfind(path) if not _has_content(each)]:
        if name_of(gone) == "tr" or gone.getnext() is not None:
            remove(gone)  # or it would keep its number in a list
    inserted = unread(len(document.findall(".//{*}altChunk")), "inserted document")
    return [HIDDEN * any(hidden), TRACKED * is_tracked, inserted]


def _rewrite(story: Element, styles: dict[str, Element], *, is_on_white: bool) -> bool:
    """Returns whether the story had hidden text."""
    had_hidden, namespace = False, str(story.tag).partition("}")[0]  # an equation's runs have another
    for run in list(story.iter(f"{namespace}}}r")):
        properties = {name_of(each): each for each in _properties(run, styles)}
        vanishes = "vanish" in properties and is_on(attribute(properties["vanish"], "val") or "on")
        if vanishes or (is_on_white and _is_white_on_white(run, properties, styles)):
            had_hidden |= bool(text_of(run))
            for text in run.iterchildren("{*}t", "{*}sym", "{*}drawing", "{*}pict", "{*}footnoteReference"):
                remove(text)
        font, shift = attribute(properties.get("rFonts"), "ascii"), _shift(properties)
        for child in list(run):
            if text_in_place := _text_for(child, font):
                run.replace(child, add(run, "t", text=shifted(text_in_place, shift)))
    for ruby in list(story.iter("{*}ruby")):  # its reading is only an aid, and would split the word
        _put_at(ruby, "".join(map(text_of, ruby.iterfind("{*}rubyBase"))))
        remove(ruby)
    for field in list(story.iter("{*}ffData")):
        if (mark := field.getparent()) is not None:
            _put_at(mark, _value_of(field))
    return had_hidden


def _has_a_ground(story: Element) -> bool:
    """Whether the page has a colour, or a shape that may lie behind any text."""
    shapes = story.iter("{*}anchor", "{*}pict")
    return story.find("{*}background") is not None or any(True for _ in shapes)


def _is_white_on_white(run: Element, properties: dict[str, Element], styles: dict[str, Element]) -> bool:
    if attribute(properties.get("color"), "val").upper() != "FFFFFF" or not text_of(run):
        return False
    if properties.keys() & {"highlight", "textOutline", "outline", "textFill"}:
        return False
    if next(run.iterancestors("{*}txbxContent"), None) is not None:
        return False
    own = [it for each in run.iterancestors() for it in each.iterchildren("{*}pPr", "{*}tcPr", "{*}tblPr")]
    named = (it for each in own for it in each.iterchildren("{*}pStyle", "{*}tblStyle"))
    around = [*properties.values(), *own, *(style for each in named for style in _chain(each, styles))]
    return not any(_is_shaded(it) for each in around for it in each.iter("{*}shd"))


def _is_shaded(shading: Element) -> bool:
    has_a_pattern = attribute(shading, "val") not in ("clear", "nil")
    return has_a_pattern or attribute(shading, "fill").upper() not in ("", "AUTO", "FFFFFF")


def _shift(properties: dict[str, Element]) -> int:
    """Text may also be raised by hand. A point or so only lines it up."""
    height = attribute(properties.get("position"), "val")
    by_hand = int(height) if re.fullmatch(r"-?\d+", height) and abs(int(height)) >= LEAST_SHIFT else 0
    return _SHIFTS.get(attribute(properties.get("vertAlign"), "val"), by_hand)


def _properties(run: Element, styles: dict[str, Element]) -> Iterator[Element]:
    """Yields a run's properties, each after those that it overrides."""
    paragraph = next(run.iterancestors("{*}p"), run)
    for named in (paragraph.find("{*}pPr/{*}pStyle"), run.find("{*}rPr/{*}rStyle")):
        yield from (each for style in _chain(named, styles) for each in style.iterfind("{*}rPr/*"))
    yield from run.iterfind("{*}rPr/*")


def _chain(named: Element | None, styles: dict[str, Element]) -> list[Element]:
    """Returns a style after those that it is based on."""
    chain: list[Element] = []
    while (style := styles.get(attribute(named, "val"))) is not None and len(chain) < DEEPEST_STYLE:
        chain, named = [style, *chain], style.find("{*}basedOn")
    return chain


def _text_for(child: Element, font: str) -> str:
    match name_of(child):
        case "t":
            return in_unicode(child.text or "", font)
        case "sym":
            return in_unicode(chr(int(attribute(child, "char"), 16)), attribute(child, "font"))
        case "noBreakHyphen":  # often a minus
            return "-"
    return ""


def _value_of(field: Element) -> str:
    """Returns what an older form's checkbox or list shows. A text field's value is ordinary text."""
    if (box := field.find("{*}checkBox")) is not None:
        state = next((each for name in ("checked", "default") for each in box.iterfind(f"{{*}}{name}")), None)
        return "☒" if state is not None and is_on(attribute(state, "val") or "on") else "☐"
    entries = [attribute(each, "val") for each in field.iterfind("{*}ddList/{*}listEntry")]
    chosen = attribute(field.find("{*}ddList/{*}result"), "val") or attribute(field.find("{*}ddList/{*}default"), "val")
    return "".join(entries[int(chosen or 0) :][:1])


def _put_at(mark: Element, text: str) -> None:
    """Puts text in a mark's run. For the mark that opens a field, it goes before: what follows that is code."""
    if text and (run := mark.getparent()) is not None:
        (mark.addprevious if name_of(mark) == "fldChar" else mark.addnext)(add(run, "t", text=text))


def _has_content(element: Element) -> bool:
    """Whether anything is left of a paragraph or a row once what was deleted or moved away is gone."""
    content = element.iter("{*}t", "{*}drawing", "{*}pict", "{*}object")
    return any(next(each.iterancestors("{*}del", "{*}moveFrom"), None) is None for each in content)


def _comment(said: Element) -> str:
    return comment(attribute(said, "author"), text_of(said))
