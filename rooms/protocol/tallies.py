"""The count of a ballot."""

from dataclasses import dataclass

from rooms.protocol.transcript import Message


@dataclass(frozen=True)
class Candidate:
    label: str  # what the record calls it, such as #3 or I2
    text: str
    source: Message
    author: int | None  # None if several seats came up with it


@dataclass(frozen=True)
class Placing:
    candidate: Candidate
    place: int  # shared by those that tie
    tied: bool
    points: int
    firsts: int


@dataclass(frozen=True)
class Tally:
    round: int
    standings: tuple[Placing, ...]  # best first
    rankings: dict[int, tuple[Candidate, ...]]  # by voter, as counted; empty for an abstention

    @property
    def counted(self) -> int:
        return sum(map(bool, self.rankings.values()))

    @property
    def has_majority(self) -> bool:
        return any(2 * each.firsts > self.counted for each in self.standings)
