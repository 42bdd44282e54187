"""Finds the places that a reply cites, each with the quote that goes with it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rooms.protocol.markers import split_lines
from rooms.protocol.transcript import Citation

FARTHEST_AFTER, FARTHEST_BEFORE = 60, 25  # characters between a place and its quote
SHORTEST_QUOTE = 2
LONGEST_NAME = 200

_PLACE = re.compile(
    r"(?<=[^\s:])(?P<closed>[`*]{0,2})"
    r"(?::L?(?P<line>\d{1,7})(?:\s?[-–:]\s?L?\d{1,7})?|,? \(?(?:pp?\. ?|page )(?P<page>\d{1,5})(?:[-–]\d{1,5})?)(?!\w)"
)
_NAME_START = re.compile(r"(?<![^\s(\[`*\"“'])[^\s(\[`*\"“']")
_LIKE_A_PATH = re.compile(r"(?!\w+://)[\w./@+-]*(?:\w/\w[\w.+-]*|\w\.[A-Za-z]\w{0,7})")
_QUOTED = re.compile(r"(?<!`)(`{1,2})(?!`)(?P<code>.+?)(?<!`)\1(?!`)|(?<!\w)[\"“«](?P<words>[^\"“”«»\n]+)[\"”»]")
_BLOCK = re.compile(
    r"\s*?(?:^[ \t]*(`{3,}+)[^\n]*\n(?P<code>.*?)^[ \t]*\1|(?P<quoted>(?:^[ \t]*>[^\n]*\n?)+))", re.M | re.S
)


def find_citations(reply: str, is_known: Callable[[str], bool]) -> Iterator[Citation]:
    """`reply` has plain line feeds. A name that is no file's counts only with a quote, which is then not found."""
    offset = 0
    for line in split_lines(reply):
        end = offset + len(line.text)
        places = list(_places(reply, offset, end, is_known)) if line.own else []
        quotes = [
            each
            for each in (_QUOTED.finditer(reply, offset, end) if places else ())
            if not any(each.start() <= place.end and place.start < each.end() <= place.end for place in places)
        ]
        places = [each for each in places if not any(quote.start() < each.start < quote.end() for quote in quotes)]
        for index, place in enumerate(places):
            since = places[index - 1].end if index else offset
            until = places[index + 1].start if index + 1 < len(places) else end
            quote = _nearest(place, [each for each in quotes if since <= each.start() and each.end() <= until])
            if not quote and until == end:
                quote = _below(reply, end + 1)
            if len(quote) >= SHORTEST_QUOTE:
                yield replace(place, quote=quote)
            elif is_known(place.path):
                yield place
        offset = end + 1


def _places(reply: str, start: int, end: int, is_known: Callable[[str], bool]) -> Iterator[Citation]:
    for place in _PLACE.finditer(reply, start, end):
        starts = [
            each.start()
            for each in _NAME_START.finditer(reply, max(start, place.start() - LONGEST_NAME), place.start())
        ]
        names = {first: reply[first : place.start()] for first in starts}
        first = next(
            (first for first, name in names.items() if is_known(name)), None
        )  # the longest: it may have spaces
        if first is None and starts and _LIKE_A_PATH.fullmatch(names[starts[-1]]):
            first = starts[-1]
        if first is None:
            continue
        path, last = names[first], place.end()
        last += "(" in place[0] and reply.startswith(")", last)
        if place["closed"]:
            first -= len(place["closed"]) * reply.endswith(place["closed"], 0, first)
        elif reply.endswith("`", 0, first) and reply.startswith("`", last):
            first, last = first - 1, last + 1
        yield Citation(first, last, path, int(place["line"] or place["page"]), by_page=bool(place["page"]))
        start = last


def _nearest(place: Citation, quotes: Sequence[re.Match[str]]) -> str:
    after = [(each.start() - place.end, each) for each in quotes if 0 <= each.start() - place.end <= FARTHEST_AFTER]
    before = [(place.start - each.end(), each) for each in quotes if 0 <= place.start - each.end() <= FARTHEST_BEFORE]
    _, quote = min([*after, *before], key=lambda pair: pair[0], default=(0, None))
    return "" if quote is None else (quote["code"] or quote["words"].rstrip(".,")).strip()


def _below(reply: str, start: int) -> str:
    block = _BLOCK.match(reply, start)
    return "" if block is None else (block["code"] or re.sub(r"(?m)^[ \t]*> ?", "", block["quoted"] or "")).strip()
