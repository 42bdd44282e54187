"""Opens an Office or OpenDocument file, which is a ZIP file of XML parts, so that they can be edited."""

import posixpath
import re
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

Element = etree._Element
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(BytesIO(data))
        self.names = dict.fromkeys(self._archive.namelist())
        self._parsed: dict[str, Element] = {}

    def read(self, name: str) -> bytes:
        return self._archive.read(name)

    def part(self, name: str) -> Element:
        """Returns a part's root. What is changed in it is saved."""
        if name not in self._parsed:
            self._parsed[name] = etree.fromstring(self.read(name), _PARSER)
        return self._parsed[name]

    def count(self, pattern: str) -> int:
        return sum(bool(re.search(pattern, name)) for name in self.names)

    def related(self, name: str, *kinds: str) -> dict[str, str]:
        """Returns the parts of those kinds that a part refers to, by their ids. The package itself is named ""."""
        folder = posixpath.join("/", posixpath.dirname(name))
        targets = {id_: posixpath.normpath(posixpath.join(folder, it)) for id_, it in self.links(name, *kinds).items()}
        return {id_: target.lstrip("/") for id_, target in targets.items() if target.lstrip("/") in self.names}

    def links(self, name: str, *kinds: str) -> dict[str, str]:
        """Returns the targets of a part's links of those kinds, as they are written."""
        folder, file = posixpath.split(name)
        links = posixpath.join(folder, "_rels", f"{file}.rels")
        found = self.part(links) if links in self.names else ()
        return {it.get("Id", ""): it.get("Target", "") for it in found if it.get("Type", "").split("/")[-1] in kinds}

    @property
    def main(self) -> str:
        return next(iter(self.related("", "officeDocument").values()))

    def saved(self) -> bytes:
        packed = BytesIO()
        with ZipFile(packed, "w") as archive:
            for name in self.names:
                archive.writestr(name, etree.tostring(self._parsed[name]) if name in self._parsed else self.read(name))
        return packed.getvalue()


def attribute(element: Element | None, name: str) -> str:
    """Looks an attribute up in any namespace, since strict Office files have others than the usual ones."""
    found = [] if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), "")


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def link_of(element: Element) -> str:
    """Returns the id by which an element refers to another part."""
    return next((str(value) for key, value in element.items() if key.endswith("}id")), "")


def is_on(value: str) -> bool:
    return value in ("1", "true", "on")


def add(parent: Element, *names: str, text: str | None = None) -> Element:
    """Adds nested elements in their parent's namespace, and returns the innermost."""
    for name in names:
        parent = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name))
    if text is not None:
        parent.text = text
        parent.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return parent


def remove(element: Element, *, leaving: str = "") -> None:
    """Takes an element out, and keeps the text that follows it."""
    parent, before, rest = element.getparent(), element.getprevious(), leaving + (element.tail or "")
    if before is not None:
        before.tail = (before.tail or "") + rest
    elif parent is not None:
        parent.text = (parent.text or "") + rest
    if parent is not None:
        parent.remove(element)


def text_of(element: Element) -> str:
    """Returns the text of an Office element, with a space between its paragraphs and for its tabs."""
    pieces = (each.text or "" if name_of(each) == "t" else " " for each in element.iter("{*}t", "{*}p", "{*}tab"))
    return " ".join("".join(pieces).split())
