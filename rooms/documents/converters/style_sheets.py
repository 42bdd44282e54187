"""Finds what a page's style sheets hide on a wide screen."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
from bs4 import BeautifulSoup, Tag

SCREEN_WIDTH, EM = 1280, 16  # pixels
_HIDING = {"display": "none", "visibility": "hidden"}
_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*(\d+(?:\.\d+)?)(px|r?em)\s*\)")
_FROM_THE_ELEMENT = (1 << 20,)  # more specific than any selector

Declaration = tuple[str, bool, bool]  # its property, whether it is !important, and whether it hides


def hidden_by_style(page: BeautifulSoup, linked: Iterable[str]) -> Iterator[Tag]:
    matcher = cssselect2.Matcher()
    own = (each.get_text() for each in page("style") if _is_for_the_screen(str(each.get("media", ""))))
    for sheet in (*linked, *own):
        for rule in _rules(tinycss2.parse_stylesheet(sheet)):
            if declared := _declarations(rule.content):
                with suppress(cssselect2.SelectorError):  # a browser skips it too
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declared)
    for element, tag in _elements(page):
        matches = [(rank, declared) for rank, _, pseudo, declared in matcher.match(element) if not pseudo]
        matches.append((_FROM_THE_ELEMENT, _declarations(str(tag.get("style", "")))))
        cascade = sorted((each for _, declared in matches for each in declared), key=lambda each: each[1])
        if any({name: hides for name, _, hides in cascade}.values()):
            yield tag


def _rules(nodes: Iterable[Any]) -> Iterator[Any]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content and _applies(node):
            yield from _rules(tinycss2.parse_rule_list(node.content))


def _applies(rule: Any) -> bool:
    condition = tinycss2.serialize(rule.prelude).strip()
    if rule.lower_at_keyword == "media":
        return _is_for_the_screen(condition)
    return rule.lower_at_keyword in ("layer", "supports") and not condition.startswith("not")


def _is_for_the_screen(queries: str) -> bool:
    def holds(term: str) -> bool:
        if not (found := _WIDTH.fullmatch(term)):
            return term.removeprefix("only ") in ("", "all", "screen")
        width = float(found[3]) * (1 if found[4] == "px" else EM)
        return width <= SCREEN_WIDTH if (found[1] or found[2]) in ("min", ">") else width >= SCREEN_WIDTH

    return any(all(holds(term.strip()) for term in re.split(r"\band\b", each)) for each in queries.lower().split(","))


def _declarations(content: Any) -> list[Declaration]:
    return [
        (each.lower_name, each.important, tinycss2.serialize(each.value).strip().lower() == _HIDING[each.lower_name])
        for each in tinycss2.parse_blocks_contents(content)
        if each.type == "declaration" and each.lower_name in _HIDING
    ]


def _elements(page: BeautifulSoup) -> Iterator[tuple[Any, Tag]]:
    """Pairs each tag with a copy that the matcher can read. Soup's own would try every rule on every tag."""
    copies, tags = {id(page): Element("document")}, {}
    for tag in page(True):
        copy = Element(tag.name, {name: " ".join(tag.get_attribute_list(name)) for name in tag.attrs})
        copies[id(tag.parent)].append(copy)
        copies[id(tag)], tags[copy] = copy, tag
    for root in copies[id(page)]:
        for element in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
            yield element, tags[element.etree_element]
