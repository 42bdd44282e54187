"""A brainstorm's board, worked out from the posted messages. Merging joins ideas; it never drops one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rooms.protocol.transcript import Message, Phase, Transcript

MOST_PER_MESSAGE = 8


@dataclass(frozen=True)
class Idea:
    number: int
    text: str
    source: Message
    builds_on: tuple[str, ...] = ()
    twins: tuple["Idea", ...] = ()  # those that were merged into it

    @property
    def id(self) -> str:
        return f"I{self.number}"

    @property
    def authors(self) -> list[int]:
        return list(dict.fromkeys(each.source.seat for each in (self, *self.twins)))

    @property
    def names_of_authors(self) -> list[str]:
        return list(dict.fromkeys(each.source.author for each in (self, *self.twins)))


def list_ideas(transcript: Transcript, *, through_round: int = 2, merged: bool = True) -> list[Idea]:
    board: dict[int, Idea] = {}
    merged_into: dict[int, int] = {}  # each idea's number, and that of the idea which it is now part of

    def join(numbers: Sequence[int]) -> None:
        first, *others = sorted({merged_into[number] for number in numbers if number in merged_into}) or [0]
        for other in map(board.pop, others):
            board[first] = replace(board[first], twins=(*board[first].twins, replace(other, twins=()), *other.twins))
            merged_into.update({each.number: first for each in board[first].twins})

    first_worded: dict[str, int] = {}
    for message in transcript.posted.values():
        if message.phase is Phase.IDEAS and message.round <= through_round:
            for text in message.marks.ideas[:MOST_PER_MESSAGE]:
                cited = map(int, re.findall(r"\bI(\d{1,3})\b", text)) if message.round > 1 else ()
                builds_on = tuple(dict.fromkeys(f"I{merged_into[each]}" for each in cited if each in merged_into))
                number = len(merged_into) + 1
                board[number], merged_into[number] = Idea(number, text, message, builds_on), number
                join([number, first_worded.setdefault(" ".join(re.findall(r"\w+", text.casefold())), number)])
        elif message.phase is Phase.MERGE and merged:
            for numbers in message.marks.merges:
                join(numbers)
    return list(board.values())
