"""Finds the places that a reply cites, each with the quote that goes with it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rooms.protocol.lines import ascii_width, split_lines

FARTHEST_AFTER, FARTHEST_BEFORE = 60, 25  # characters between a place and its quote
SHORTEST_QUOTE = 2
LONGEST_NAME = 200
LONGEST_PAGE_QUOTE = 2000
MOST_PLACES = 1000  # that are looked at in one text

_UNSPACED = "\u2e80-\ud7ff"  # in these scripts a name can begin at any character, and a number end at one
_PLACE = re.compile(
    r"(?<=[^\s:])(?P<closed>[`*]{0,2})"
    r"(?:(?::L?|,? \(?lines? )(?P<line>\d{1,7})(?:\s?[-–~:]\s?L?\d{1,7})?"
    r"|,? ?\(?(?<![a-z])(?:pp?\. ?|page )(?P<page>\d{1,5})(?:[-–]\d{1,5})?)"
    rf"(?![^\W{_UNSPACED}])"
)
_NAME_START = re.compile(rf"(?<![^\s(\[`*\"“',:;{_UNSPACED}])[^\s(\[`*\"“']|(?<=[^\x00-\x7f]\.)\w|[{_UNSPACED}]")
_LIKE_A_PATH = re.compile(r"(?!//)[\w./@+-]*(?:\w/\w[\w.+-]*|\w\.[A-Za-z]\w{0,7})")
_QUOTED = re.compile(
    r"(?<!`)(`{1,2})(?!`)(?P<code>.+?)(?<!`)\1(?!`)"
    rf"|(?<![^\W{_UNSPACED}])[\"“«「『](?P<words>[^\"“”«»「」『』\n]+)[\"”»」』]"
)
_BLOCK = re.compile(
    r"\s*?(?:^[ \t]*(`{3,}+)[^\n]*\n(?P<code>.*?)^[ \t]*\1|(?P<quoted>(?:^[ \t]*>[^\n]*\n?)+))", re.M | re.S
)


@dataclass(frozen=True)
class Citation:
    """A place that a text names, and what came of checking its quote."""

    start: int  # of its label, in the text
    end: int
    path: str
    cited: int  # the line or the page, as written
    by_page: bool = False
    quote: str = ""
    found: bool | None = None  # None without a quote, or without files to look in
    place: int = 0  # where it really is
    file: int = 0  # for a link: the stored file, which may be a diff, and the line of that
    row: int = 0

    @property
    def is_of_a_web_page(self) -> bool:
        return "://" in self.path or 0 < self.start == self.end  # such a citation has no label in the text

    @property
    def label(self) -> str:
        if self.is_of_a_web_page and not (self.place or self.cited):  # the quote was not found
            return self.path
        return f"{self.path}{' p. ' if self.by_page else ':'}{self.place or self.cited}"


def unlinked(citations: Iterable[Citation], files: Container[int] | None = None) -> tuple[Citation, ...]:
    """Returns copies that link to none of those stored files or, by default, to none at all."""
    return tuple(replace(each, file=0, row=0) if files is None or each.file in files else each for each in citations)


def not_found(citations: Iterable[Citation]) -> list[str]:
    """The places whose quotes are not in the files."""
    return list(dict.fromkeys(each.label for each in citations if each.found is False))


def find_citations(reply: str, is_known: Callable[[str], bool]) -> Iterator[Citation]:
    """Yields the citations in a reply, which must have plain line feeds.

    A name that is no file's counts only with a quote, which is then not found.
    """
    offset, narrow, allowance = 0, ascii_width(reply), iter(range(MOST_PLACES))
    for line in split_lines(reply):
        end = offset + len(line.text)
        places = list(_places(reply, narrow, offset, end, is_known, allowance)) if line.own else []
        ends = [place.end for place in places]
        quotes = [
            each
            for each in (_QUOTED.finditer(reply, offset, end) if places else ())
            if not _is_a_name(each, places, ends)
        ]
        starts = [quote.start() for quote in quotes]
        places = [
            each
            for each in places
            if not ((at := bisect_left(starts, each.start)) and each.start < quotes[at - 1].end())
        ]
        for index, place in enumerate(places):
            since = places[index - 1].end if index else offset
            until = places[index + 1].start if index + 1 < len(places) else end
            between = quotes[bisect_left(starts, since) : bisect_left(starts, until)]
            quote = _nearest(place, [each for each in between if each.end() <= until])
            if not quote and until == end:
                quote = _quoted_block_at(reply, end + 1)
            if len(quote) >= SHORTEST_QUOTE:
                yield replace(place, quote=quote)
            elif is_known(place.path):
                yield place
        offset = end + 1


def words_quoted_at(reply: str, place: Citation, since: int, until: int) -> str:
    """Returns the words in quotation marks, or the block, that go with a place. They lie between the two offsets."""
    since = max(since, reply.rfind("\n", 0, place.start) + 1, place.start - LONGEST_PAGE_QUOTE)
    line_end = end if (end := reply.find("\n", place.end)) >= 0 else len(reply)
    found = _QUOTED.finditer(reply, since, min(until, line_end, place.end + LONGEST_PAGE_QUOTE))
    quote = _nearest(place, [each for each in found if each["words"]])
    is_last = until >= line_end and reply[place.end : line_end].strip() == ":"
    return quote or (_quoted_block_at(reply, line_end + 1) if is_last else "")


def _is_a_name(quote: re.Match[str], places: Sequence[Citation], ends: Sequence[int]) -> bool:
    """Whether the quoted text is only a citation's file name, as in `a.py`:3."""
    at = bisect_left(ends, quote.end())
    return at < len(places) and places[at].start < quote.end()


def _places(
    reply: str, narrow: str, start: int, end: int, is_known: Callable[[str], bool], allowance: Iterator[int]
) -> Iterator[Citation]:
    """Yields the places cited between `start` and `end`. Names come from `reply`; the rest is read in `narrow`."""
    for place, _ in zip(_PLACE.finditer(narrow, start, end), allowance, strict=False):
        starts = [
            each.start()
            for each in _NAME_START.finditer(narrow, max(start, place.start() - LONGEST_NAME), place.start())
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
        last += "(" in place[0] and narrow.startswith(")", last)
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
    return "" if quote is None else (quote["code"] or quote["words"].rstrip(".,。，")).strip()


def _quoted_block_at(reply: str, start: int) -> str:
    block = _BLOCK.match(reply, start)
    return "" if block is None else (block["code"] or re.sub(r"(?m)^[ \t]*> ?", "", block["quoted"] or "")).strip()
