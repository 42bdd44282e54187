"""How much of what is under review has reached a reviewer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rooms.protocol.transcript import Message, Span, Subject

MOST_NAMED = 5


def unread(subjects: Iterable[Subject], reviews: Iterable[Message]) -> list[Span]:
    """Returns the line ranges under review that no complete review has covered."""
    return gaps(subjects, (span for review in reviews if not review.marks.incomplete for span in review.marks.read))


def gaps(subjects: Iterable[Subject], read: Iterable[Span]) -> list[Span]:
    """Returns the line ranges of the subjects that `read` does not cover."""
    by_file = defaultdict(list)
    for span in sorted(read):
        by_file[span.file].append(span)
    found = []
    for subject in subjects:
        reached = 0
        for span in [*by_file[subject.file], Span(subject.file, subject.lines + 1, subject.lines)]:
            if span.first > reached + 1:
                found.append(Span(subject.file, reached + 1, span.first - 1))
            reached = max(reached, span.last)
    return found


def named(spans: Sequence[Span], subjects: Iterable[Subject]) -> str:
    """Describes line ranges in words, as in "lines 1 to 9 of a.py"."""
    paths = {subject.file: subject.path for subject in subjects}
    names = [f"lines {span.first} to {span.last} of {paths[span.file]}" for span in spans[:MOST_NAMED]]
    return ", ".join(names) + f", and {len(spans) - MOST_NAMED} more stretches" * (len(spans) > MOST_NAMED)
