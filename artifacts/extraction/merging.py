"""Merges what was extracted from each part of a transcript, and drops duplicates and items without a source."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from artifacts.extraction.shapes import Change, Extracted, Item, Task
from artifacts.wiki import key_of
from meetingroom.lib.differences import likeness

CitedT = TypeVar("CitedT", Task, Item, Change)
ItemT = TypeVar("ItemT", bound=Item)
MOST_CHANGES, LONGEST_HEADLINE = 5, 500
SAME_TITLE = 0.85
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+(?=[^a-z])|(?<=[。！？])")


@dataclass(frozen=True)
class Merged:
    headline: str
    changes: list[Change]
    tasks: list[Task]
    pages: list[Item]
    dropped: int


def merge(parts: Sequence[Extracted], numbers: Collection[int]) -> Merged:
    changes = _cited((each for part in parts for each in part.changes), numbers)
    tasks = _cited((each for part in parts for each in part.tasks), numbers)
    pages = _cited((each for part in parts for each in part.pages), numbers)
    offered = sum(part.offered for part in parts)
    sentences = _SENTENCE_END.split(parts[-1].headline if parts else "")[:2]
    return Merged(
        headline=" ".join(filter(None, sentences))[:LONGEST_HEADLINE],
        # The last part's are nearest to the result.
        changes=list({key_of(each.text): each for each in changes}.values())[-MOST_CHANGES:],
        tasks=_without_duplicates(tasks),
        pages=_without_duplicates([page for page in pages if page.content]),
        dropped=offered - len(changes) - len(tasks) - len(pages),
    )


def is_the_same(title: str, other: str) -> bool:
    """Whether two titles have nearly the same words. "Migrate shard 1" and "Migrate shard 2" are two tasks."""
    ours, theirs = key_of(title).split(), key_of(other).split()
    if re.findall(r"\d+", title) != re.findall(r"\d+", other):
        return False
    return likeness(ours, theirs) >= SAME_TITLE


def _cited(items: Iterable[CitedT], numbers: Collection[int]) -> list[CitedT]:
    checked = (each.model_copy(update={"sources": sorted({n for n in each.sources if n in numbers})}) for each in items)
    return [each for each in checked if each.sources]


def _without_duplicates(items: Iterable[ItemT]) -> list[ItemT]:
    kept: list[ItemT] = []
    for item in items:
        if same := next((each for each in kept if is_the_same(each.title, item.title)), None):
            same.sources = sorted({*same.sources, *item.sources})
            same.content = same.content if item.content in same.content else f"{same.content}\n\n{item.content}".strip()
            if isinstance(same, Task) and isinstance(item, Task):  # what was said later holds
                same.assignee, same.due = item.assignee or same.assignee, item.due or same.due
        else:
            kept.append(item)
    return kept
