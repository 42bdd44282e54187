"""Checks a reply's quotes against the room's files. That shows the words are there, not that the argument holds."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice

from rooms.documents.diffs import rows_of
from rooms.documents.document import Kind
from rooms.files.room_files import RoomFiles
from rooms.models import RoomFile
from rooms.protocol.citations import Citation, find_citations

NEAR_LINES, NEAR_PAGES = 20, 1
REACH = 20_000  # lines on either side of the cited one that are searched
MOST_CHECKED = 100
_HYPHEN = re.compile(r"(?<=[^\W\d_])[-\u2010\u2011]\s*(?=[^\W\d_]|$)")  # not the sign in -1
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--", "\xad\u200b")
_DECORATION = re.compile(r"^\d*\| ?[-+]?|^[-+]", re.MULTILINE)  # copied from how a file or a diff was shown


@dataclass(frozen=True)
class _Passage:
    """Lines that follow one another in a file, or on one side of a diff."""

    file: RoomFile
    path: str
    places: list[int]  # as they are cited: each one's line, or its page
    rows: list[int]  # in the stored text
    text: str
    starts: list[int]

    def find(self, quote: str) -> Iterator[int]:
        """Yields the index of each line on which the quote begins."""
        pieces = [_plain(piece, self.file) for piece in re.split(r"\[?(?:\.\.\.|…)\]?", quote)]
        first, *rest = [piece for piece in pieces if piece] or [_plain(quote, self.file)]
        for match in islice(re.finditer(re.escape(first), self.text), 500):
            end = match.end()
            for piece in rest:
                end = found + len(piece) if end and (found := self.text.find(piece, end, end + 2000)) >= 0 else 0
            if end:
                yield bisect_right(self.starts, match.start()) - 1


class QuoteChecker:
    def __init__(self, room_files: RoomFiles) -> None:
        self._room_files, self._left = room_files, MOST_CHECKED
        self._passages: dict[tuple[str, int], list[_Passage]] = {}

    def citations_in(self, text: str) -> tuple[Citation, ...]:
        found = tuple(islice(find_citations(text, self._knows), self._left))
        self._left -= len(found)
        return tuple(map(self._check, found)) if self._room_files.by_path else found

    def _knows(self, path: str) -> bool:
        return bool(self._room_files.changes.matching(path) or self._room_files.paths.matching(path))

    def _check(self, citation: Citation) -> Citation:
        key = citation.path, 0 if citation.by_page else citation.cited // REACH
        if key not in self._passages:
            self._passages[key] = list(self._passages_of(citation))
        passages = self._passages[key]
        places = (
            _at(citation, each, each.places.index(citation.cited)) for each in passages if citation.cited in each.places
        )
        as_cited = next(places, citation)
        if not citation.quote:
            return as_cited
        near = NEAR_PAGES if citation.by_page else NEAR_LINES
        for quote in dict.fromkeys([citation.quote, _DECORATION.sub("", citation.quote)]):
            finds = [(each, index) for each in passages if quote.strip() for index in each.find(quote)]
            finds.sort(key=lambda find: abs(find[0].places[find[1]] - citation.cited))
            # From far away, only words that stand once can be told from a chance likeness.
            for passage, index in finds[:1]:
                alone = len({each.rows[at] for each, at in finds if each.file == passage.file}) == 1
                if alone or abs(passage.places[index] - citation.cited) <= near:
                    return replace(_at(citation, passage, index), found=True)
        return replace(as_cited, found=False)

    def _passages_of(self, citation: Citation) -> Iterator[_Passage]:
        for changes in () if citation.by_page else self._room_files.changes.matching(citation.path)[:5]:
            for diff, part in changes:
                rows = list(rows_of(part, diff.lines))
                yield _passage(diff, part.path, [(row.new, row.number, row.text[1:]) for row in rows if row.new])
                yield _passage(diff, part.path, [(row.old, row.number, row.text[1:]) for row in rows if row.old])
        for file in self._room_files.paths.matching(citation.path)[:5]:
            middle = 0 if citation.by_page else citation.cited // REACH * REACH
            numbers = range(max(middle - REACH, 1), min(middle + 2 * REACH, file.line_count) + 1)
            if citation.by_page and file.pages:
                numbers = range(1, file.line_count + 1)
            lines = [(bisect_right(file.pages, n) if citation.by_page else n, n, file.lines[n - 1]) for n in numbers]
            yield _passage(file, file.path, lines)


def find_in_page(quote: str, lines: Sequence[tuple[int, str]]) -> int | None:
    """Returns the number of the line on which a quote begins in a web page. Case is ignored, as in a PDF."""
    passage = _passage(RoomFile(kind=Kind.PDF), "", [(number, number, text) for number, text in lines])
    return next((passage.places[index] for index in passage.find(quote)), None)


def _passage(file: RoomFile, path: str, lines: list[tuple[int, int, str]]) -> _Passage:
    texts = [_plain(text, file) for _, _, text in lines]
    starts = list(accumulate(map(len, texts[:-1]), initial=0))
    return _Passage(file, path, [line[0] for line in lines], [line[1] for line in lines], "".join(texts), starts)


def _plain(text: str, file: RoomFile) -> str:
    text = "".join(_HYPHEN.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).split())
    return text.casefold().replace("|", "") if file.is_converted else text  # the bars between cells are ours


def _at(citation: Citation, passage: _Passage, index: int) -> Citation:
    place, row = passage.places[index], passage.rows[index]
    # A document without pages, such as a DOCX file, that was cited by one is placed by its line.
    return replace(
        citation,
        path=passage.path,
        file=passage.file.pk,
        row=row,
        place=place or row,
        by_page=citation.by_page and place > 0,
    )
