"""Checks a reply's quotes from the web pages that were fetched. A page is cited by its address, or as evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from uuid import UUID

from rooms.evidence import steps_known_to
from rooms.files.quotes import find_in_page
from rooms.protocol.citations import SHORTEST_QUOTE, Citation, words_quoted_at
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.lines import split_lines
from rooms.protocol.references import find_mentions, may_have_references

MOST_PAGES, MOST_CHECKED = 20, 20
_ADDRESS = re.compile(r"https?://[^\s<>\"“”`)\]]{1,2000}")
_LINE = re.compile(r"^(\d{1,7})\| ?(.*)$", re.MULTILINE)
# A quote is of the words that a reader sees, without a link's address or the signs of emphasis.
_MARKUP = re.compile(r"\]\([^()\s]{0,2000}\)|[\[\]*_\\]")


def may_cite_a_page(text: str) -> bool:
    return "://" in text or may_have_references(text)


def page_quotes_in(text: str, session: UUID, seat: int) -> tuple[Citation, ...]:
    """Returns the citations that have a quote. Each begins and ends just after its address or its brackets."""
    if not may_cite_a_page(text):
        return ()
    if not (steps := steps_known_to(session, seat).filter(name="fetch_url", failed=False).reverse()[:MOST_PAGES]):
        return ()
    lines: dict[str, dict[int, str]] = defaultdict(dict)
    pages: dict[int | str, str] = {}  # their addresses, by each way to cite them
    for step in steps:
        address = step.source or readable_arguments(step.arguments)
        lines[address] |= {int(number): _MARKUP.sub("", words) for number, words in _LINE.findall(step.result)}
        pages |= dict.fromkeys(
            [step.number, *(_key(each) for each in _ADDRESS.findall(f"{address} {step.arguments}"))], address
        )
    places = sorted(islice(_places(text, pages), MOST_CHECKED), key=lambda each: each.start)
    checked = []
    for index, place in enumerate(places):
        since = places[index - 1].end if index else 0
        until = places[index + 1].start if places[index + 1 :] else len(text)
        if len(quote := words_quoted_at(text, place, since, until)) >= SHORTEST_QUOTE:
            line = find_in_page(_MARKUP.sub("", quote), sorted(lines[place.path].items()))
            checked.append(replace(place, start=place.end, quote=quote, found=line is not None, cited=line or 0))
    return tuple(checked)


def _places(text: str, pages: dict[int | str, str]) -> Iterator[Citation]:
    for mention in find_mentions(text):
        if len(mention.numbers) == 1 and (address := pages.get(mention.numbers[0])):
            yield Citation(mention.start, mention.end, address, 0)
    offset = 0
    for line in split_lines(text):
        for match in _ADDRESS.finditer(line.text) if line.own else ():
            if address := pages.get(_key(match[0])):
                end = offset + match.start() + len(match[0].rstrip(".,;:"))
                yield Citation(offset + match.start(), end + text.startswith((")", ">"), end), address, 0)
        offset += len(line.text) + 1


def _key(address: str) -> str:
    return address.partition("#")[0].rstrip(".,;:/")
