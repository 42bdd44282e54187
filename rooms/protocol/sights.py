"""Who saw which picture. A seat that did not see one has argued without it, so the outcome says so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

MOST_NAMED = 5


class Unseen(StrEnum):
    BLIND = "blind"
    REFUSED = "refused"
    NO_ROOM = "no room"
    NOT_OPENED = "not opened"  # by an agent


WHY = {
    Unseen.BLIND: "its model takes no pictures",
    Unseen.REFUSED: "its provider refused pictures",
    Unseen.NO_ROOM: "its prompt had no room for all of it",
    Unseen.NOT_OPENED: "it did not open all of it",
}
_WHY_SEVERAL = {
    Unseen.BLIND: "their models take no pictures",
    Unseen.REFUSED: "their providers refused pictures",
    Unseen.NO_ROOM: "their prompts had no room for all of it",
    Unseen.NOT_OPENED: "they did not open all of it",
}


@dataclass(frozen=True)
class Sight:
    """Whether a turn was written with a file's pictures in view."""

    file: str
    unseen: Unseen | None = None


def who_saw_what(turns: Iterable[tuple[str, Sequence[Sight]]]) -> Iterator[str]:
    """Words it from each turn's author and sights, in one notice for the files that fared alike."""
    by_file: dict[str, dict[str, Unseen | None]] = defaultdict(dict)
    for name, sights in turns:
        for each in sights:
            if by_file[each.file].get(name, True):  # once seen is seen
                by_file[each.file][name] = each.unseen
    alike = defaultdict(list)
    for file, seats in by_file.items():
        alike[tuple(sorted(seats.items()))].append(file)
    for fates, files in alike.items():
        seeing = [name for name, unseen in fates if not unseen]
        by_reason = {why: [name for name, unseen in fates if unseen is why] for _, why in fates if why}
        missed = [
            f" {in_a_list(names)} did not: {(_WHY_SEVERAL if names[1:] else WHY)[why]}."
            for why, names in by_reason.items()
        ]
        yield f"{in_a_list(seeing) or 'No seat'} saw {in_a_list(files, MOST_NAMED)}.{''.join(missed)}"


def in_a_list(names: Sequence[str], most: int | None = None) -> str:
    *first, last = [*names[:most], f"{len(names) - most:,} more"] if most and names[most:] else names or [""]
    return f"{', '.join(first)} and {last}" if first else last
