"""The count of a ballot."""

from dataclasses import dataclass

from rooms.protocol.transcript import Message


@dataclass(frozen=True)
class Candidate:
    """One option on a ballot, with the message that it came from."""

    label: str  # what the record calls it, such as #3 or I2
    text: str
    source: Message
    author: int | None  # whose vote for it is not counted. None if several seats came up with it
    name: str = ""  # for the readers of a ballot. By default, its first words


@dataclass(frozen=True)
class Placing:
    """A candidate's place and points in a tally."""

    candidate: Candidate
    place: int  # shared by those that tie
    tied: bool
    points: int
    firsts: int


@dataclass(frozen=True)
class Tally:
    """The result of a ballot: each candidate's placing, and each voter's ranking."""

    round: int
    placings: tuple[Placing, ...]  # best first
    rankings: dict[int, tuple[Candidate, ...]]  # by voter, as counted; empty for an abstention

    @property
    def counted(self) -> int:
        """The number of voters whose ranking was counted."""
        return sum(map(bool, self.rankings.values()))
