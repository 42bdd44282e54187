"""A code review's page: the diff, with each finding at its line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from django.utils.safestring import SafeString

from rooms.documents.diffs import Part, Row, rows_of
from rooms.files.room_files import RoomFiles
from rooms.models import RoomFile
from rooms.pages.lines import diff_lines
from rooms.pages.objection_cards import ObjectionCard
from rooms.record import Record

MOST_LINES = 3000  # past that, only the lines around findings are shown
AROUND = 8
MOST_UNFOLDED = 3  # files


@dataclass(frozen=True)
class ChangedFile:
    diff: RoomFile
    part: Part
    added: int
    removed: int
    stretches: list[tuple[SafeString, list[ObjectionCard]]]  # lines, and the findings below their last
    is_whole: bool

    @property
    def cards(self) -> list[ObjectionCard]:
        return [card for _, cards in self.stretches for card in cards]

    @property
    def is_abridged(self) -> bool:
        return not (self.is_whole and self.stretches)


class ReviewView:
    def __init__(self, record: Record, cards: list[ObjectionCard]) -> None:
        self._record, self._cards = record, cards

    @cached_property
    def changed(self) -> list[ChangedFile]:
        return list(self._changed())

    @property
    def is_short(self) -> bool:
        """Whether even the files with no finding are shown unfolded."""
        return len(self.changed) <= MOST_UNFOLDED

    @property
    def elsewhere(self) -> list[ObjectionCard]:
        placed = {card.objection.id for changed in self.changed for card in changed.cards}
        return [card for card in self._cards if card.objection.id not in placed]

    def _changed(self) -> Iterator[ChangedFile]:
        at: dict[tuple[int, int], list[ObjectionCard]] = defaultdict(list)
        for card in self._cards:
            if citation := card.objection.raised.place:
                at[citation.file, citation.row].append(card)
        left = MOST_LINES
        for diff in RoomFiles(self._record.files_of, self._record.setup.subjects).subjects:
            for part in diff.parts:
                rows = [row for row in rows_of(part, diff.lines) if row.old or row.new or row.text.startswith("@@")]
                marked = [index for index, row in enumerate(rows) if (diff.pk, row.number) in at]
                added, removed = (
                    sum(not row.old for row in rows if row.new),
                    sum(not row.new for row in rows if row.old),
                )
                if is_whole := len(rows) <= left:
                    left -= len(rows)
                else:
                    rows = [
                        row for index, row in enumerate(rows) if any(abs(index - each) <= AROUND for each in marked)
                    ]
                yield ChangedFile(diff, part, added, removed, list(_stretches(diff, part, rows, at)), is_whole)


def _stretches(
    diff: RoomFile, part: Part, rows: list[Row], at: dict[tuple[int, int], list[ObjectionCard]]
) -> Iterator[tuple[SafeString, list[ObjectionCard]]]:
    ends = {0, len(rows), *(index for index, row in enumerate(rows, 1) if (diff.pk, row.number) in at)}
    for start, end in pairwise(sorted(ends)):
        lines = diff_lines(rows[start:end], id_prefix=f"d{diff.pk}-", path=part.path)
        yield lines, at.get((diff.pk, rows[end - 1].number), [])
