"""Cuts the snippet of a search hit, and marks the query's terms in it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from artifacts.archive.terms import placed_terms
from meetingroom.lib.text import plain

LENGTH, LEAD = 240, 60
MOST_WEIGHED = 200


@dataclass(frozen=True)
class Snippet:
    text: str
    marks: list[tuple[int, int]]  # where the query's terms are, in code points

    def pieces(self) -> Iterator[tuple[str, str]]:
        """Yields pairs of plain text and the marked text after it."""
        position = 0
        for start, end in self.marks:
            yield self.text[position:start], self.text[start:end]
            position = end
        yield self.text[position:], ""


def snippet_of(text: str, asked: Collection[str]) -> Snippet:
    """Returns the stretch of the text that has the most distinct terms of the query."""
    text = plain(text)
    found = sorted(
        islice(((start, end, term) for term, start, end in placed_terms(text) if term in asked), MOST_WEIGHED)
    )

    def variety(first: int) -> int:
        return len({term for start, end, term in found if first <= start and end <= first + LENGTH - LEAD})

    best = max((start for start, _, _ in found), key=variety, default=0)
    first = 0 if best <= LEAD else text.find(" ", best - LEAD, best) + 1 or best - LEAD
    last = len(text) if first + LENGTH >= len(text) else max(text.rfind(" ", 0, first + LENGTH), first + LENGTH - 20)
    shift = (first > 0) - first
    marks: list[tuple[int, int]] = []
    for start, end in ((start + shift, end + shift) for start, end, _ in found if first <= start and end <= last):
        if marks and start <= marks[-1][1]:  # pairs overlap
            start, earlier_end = marks.pop()
            end = max(end, earlier_end)
        marks.append((start, end))
    return Snippet("…" * (first > 0) + text[first:last] + "…" * (last < len(text)), marks)
