"""Marks where the slides of a PowerPoint file begin, and rewrites what anydoc would drop or flatten in them."""

from lxml import etree

from rooms.documents.converters.blocks import NEW_PAGE, NOTES
from rooms.documents.converters.conversion import comment, listed
from rooms.documents.converters.package import Element, Package, add, attribute, is_on, link_of, remove, text_of
from rooms.documents.converters.scripts import shifted
from rooms.documents.converters.symbol_fonts import in_unicode


def prepare(package: Package) -> list[str]:
    def parts(of: str, *kinds: str) -> list[Element]:
        return [package.part(name) for name in package.related(of, *kinds).values()]

    paths, hidden = package.related(package.main, "slide"), []
    people = (each for part in parts(package.main, "commentAuthors", "authors") for each in part)
    authors = {each.get("id", ""): each.get("name", "") for each in people}
    for number, entry in enumerate(package.part(package.main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        slide = package.part(path := paths[link_of(entry)])
        notes, shapes = parts(path, "notesSlide"), next(slide.iter("{*}spTree"))
        if is_on(slide.get("show", "1")):
            for text in (each for part in parts(path, "comments") for each in part.iter("{*}text", "{*}txBody")):
                author = authors.get(attribute(text.getparent(), "authorId"), "")
                _add_shape(shapes, comment(author, text_of(text) or text.text or ""))
        else:
            hidden.append(number)
            for shape in [each for part in (slide, *notes) for tree in part.iter("{*}spTree") for each in tree[2:]]:
                remove(shape)
        for run in (each for part in (slide, *notes) for each in part.iter("{*}r")):
            _rewrite(run)
        for body in (each for part in notes for each in part.iterfind(".//{*}ph[@type='body']/../../../{*}txBody")):
            if text_of(body):
                next(body.iter("{*}t")).text = f"{NOTES} {next(body.iter('{*}t')).text or ''}"
        shapes.insert(2, _add_shape(shapes, NEW_PAGE))  # after the tree's own properties
    return [hidden_slides(hidden)]


def hidden_slides(numbers: list[int]) -> str:
    return f"Its hidden slides were left out: p. {listed(numbers)}." if numbers else ""


def _rewrite(run: Element) -> None:
    shift = float(attribute(run.find("{*}rPr"), "baseline").rstrip("%") or 0)
    font, font_of_signs = (attribute(run.find(f"{{*}}rPr/{{*}}{name}"), "typeface") for name in ("latin", "sym"))
    for text in run.iterfind("{*}t"):
        letters = (in_unicode(each, font_of_signs if each >= "\uf000" else font) for each in text.text or "")
        text.text = shifted("".join(letters), shift)


def _add_shape(shapes: Element, text: str) -> Element:
    is_strict = "purl.oclc.org" in str(shapes.tag)
    drawing = "purl.oclc.org/ooxml/drawingml" if is_strict else "schemas.openxmlformats.org/drawingml/2006"
    shape = add(shapes, "sp")
    add(etree.SubElement(add(shape, "txBody"), f"{{http://{drawing}/main}}p"), "r", "t", text=text)
    return shape
