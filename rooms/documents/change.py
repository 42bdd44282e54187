"""Finds lines in a diff again after it has changed, and tells what is new in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import groupby

from rooms.documents.diffs import Part, Row, rows_of

MOST_DIGESTS, MOST_NAMED = 3000, 40
_DECORATION = re.compile(r"^\d*\| ?[-+]?|^[-+]")


@dataclass(frozen=True)
class Spot:
    """A line of a diff."""

    part: Part
    row: Row
    anchor: str

    @property
    def line(self) -> int:
        return self.row.new or self.row.old or 0

    @property
    def code(self) -> str:
        return self.row.text[1:]


class Change:
    def __init__(self, lines: Sequence[str], parts: Sequence[Part]) -> None:
        self._lines, self.parts = lines, parts

    def spot_at(self, path: str, line: int, quote: str) -> Spot | None:
        """Returns the line that a citation means. Its number may be that of a line which the diff removes."""
        spots = [each for each in self._spots(path) if line in (each.row.new, each.row.old)]
        quoted = [each for each in spots if begins_on(quote, each.code) and each.line == line]
        found = quoted if quote else [each for each in spots if each.row.new == line]
        return max(found, key=lambda each: bool(each.row.new), default=None)

    def follow(self, path: str, line: int, quote: str, anchor: str) -> Spot | None:
        """Finds the line that a finding was about, though it has moved, even to another file."""
        fitting = [
            each for each in self._spots(path) if (begins_on(quote, each.code) if quote else each.anchor == anchor)
        ]
        if kept := [each for each in fitting if each.row.new or each.anchor == anchor]:
            return min(kept, key=lambda each: (each.anchor != anchor, abs(each.line - line)))
        elsewhere = self._by_anchor.get(anchor)
        return elsewhere if elsewhere and (not quote or begins_on(quote, elsewhere.code)) else None

    def digests(self) -> dict[str, list[str]] | None:
        """Sums up each run of changed lines without its place, so that a rebase alters none. None if too many."""
        found = {path: list(dict.fromkeys(digest for digest, _ in runs)) for path, runs in self._runs.items()}
        return found if sum(map(len, found.values())) <= MOST_DIGESTS else None

    def news(self, before: Mapping[str, Sequence[str]]) -> list[str]:
        """Names the places that differ from those of an earlier diff, as its `digests` gave them."""
        told = []
        for path, runs in self._runs.items():
            known = set(before.get(path, ()))
            if new := [place for digest, place in runs if digest not in known]:
                told.append(f"{path}: {', '.join(new[:MOST_NAMED])}" + " and more" * (len(new) > MOST_NAMED))
            if len(known - {digest for digest, _ in runs}) > len(new):
                told.append(f"{path}: some of its earlier changes were taken back")
        told += [f"{path}: it is no longer changed" for path in before if path not in self._runs]
        return told[:MOST_NAMED] + [f"And {len(told) - MOST_NAMED:,} more files."] * (len(told) > MOST_NAMED)

    @cached_property
    def _runs(self) -> dict[str, list[tuple[str, str]]]:
        runs: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for part in self.parts:
            runs[part.path] += [] if part.hunks else [(_digest(*self._lines[part.first - 1 : part.last]), part.change)]
            for is_changed, group in groupby(rows_of(part, self._lines), lambda row: bool(row.old) != bool(row.new)):
                if is_changed and (rows := list(group)):
                    added = [row.new for row in rows if row.new]
                    place = f"lines {added[0]} to {added[-1]}" if added else f"what was line {rows[0].old} is removed"
                    place = f"line {added[0]}" if len(added) == 1 else place
                    runs[part.path].append((_digest(*(row.text for row in rows)), place))
        return dict(runs)

    @cached_property
    def _by_path(self) -> dict[str, list[Spot]]:
        spots: dict[str, list[Spot]] = defaultdict(list)
        for part in self.parts:
            found = list(self._spots_of(part))
            for path in filter(None, {part.path, part.old_path}):
                spots[path] += found
        return spots

    @cached_property
    def _by_anchor(self) -> dict[str, Spot]:
        return {each.anchor: each for spots in self._by_path.values() for each in spots if each.code.strip()}

    def _spots(self, path: str) -> list[Spot]:
        return self._by_path.get(path, [])

    def _spots_of(self, part: Part) -> Iterator[Spot]:
        rows = list(rows_of(part, self._lines))
        for sign, side in (("+", [row for row in rows if row.new]), ("-", [row for row in rows if row.old])):
            for at, row in enumerate(side):
                if sign == "+" or not row.new:
                    around = (each.text[1:].strip() for each in side[max(at - 1, 0) : at + 2])
                    yield Spot(part, row, _digest(sign, row.text[1:].strip(), *around))


def begins_on(quote: str, code: str) -> bool:
    """Whether a quote begins in this line, whatever the white space. It may have a diff's sign, or run on."""
    first = _DECORATION.sub("", re.split(r"\n|\.\.\.|…", quote.strip(" .…\n"))[0])
    words, line = "".join(first.split()), "".join(code.split())
    return bool(words and line) and (words in line or (len(line) > 8 and words.startswith(line)))


def _digest(*lines: str) -> str:
    return sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:8]
