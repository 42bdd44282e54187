"""What differs between two versions of a text, at a bounded cost."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel, Postfix, Prefix

MOST_PAIRS = 100_000_000  # of pieces. Each takes a bit of memory


class Change(NamedTuple):
    """A run of pieces that is the same in both, or else what stood there before and after."""

    was: Sequence[str]
    now: Sequence[str]
    is_same: bool


def changes(before: Sequence[str], after: Sequence[str]) -> Iterator[Change]:
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    yield from [Change(before[:start], before[:start], True)] * bool(start)
    if len(old) * len(new) > MOST_PAIRS:
        yield Change(old, new, False)
    else:
        for is_same, run in groupby(Indel.opcodes(old, new), lambda step: step.tag == "equal"):
            steps = list(run)
            first, last = steps[0], steps[-1]
            yield Change(old[first.src_start : last.src_end], new[first.dest_start : last.dest_end], is_same)
    yield from [Change(before[-end:], before[-end:], True)] * bool(end)


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """Returns the similarity of two sequences, from 0 to 1."""
    return Indel.normalized_similarity(one, other)


def nearest(word: str, choices: Sequence[str], *, most: int, least_likeness: float = 0) -> list[str]:
    """Returns up to `most` of the choices that are most like the word, best first."""
    scorer = Indel.normalized_similarity
    return [
        each
        for each, *_ in process.extract(word[:200], choices, scorer=scorer, limit=most, score_cutoff=least_likeness)
    ]
