"""The headings that divide a transcript into its parts."""

from rooms.protocol.transcript import Message, Phase
from rooms.record import Record

_ASIDES = (Phase.BOSS, Phase.REPLY, Phase.CSO)
_PARTS = {
    Phase.OPENING: "Opening",
    Phase.MERGE: "Merging",
    Phase.CHECK: "The check · written without seeing each other",
    Phase.BALLOT: "Secret ballot",
    Phase.CLOSING: "Closing",
    Phase.MANIFESTO: "Manifestos",
}


def part_of(phase: Phase, round_: int) -> str:
    return _PARTS.get(phase, f"Round {round_}")


def divider_above(message: Message, record: Record) -> str:
    """The heading above a posted message, or "" unless the message opens a part."""
    number = message.number or 0
    following = record.transcript.posted.get(number + 1)
    blind = following is not None and following.phase is message.phase and following.seen < number
    return divider_after(number - 1, message.phase, message.round, record, blind=blind)


def divider_after(number: int, phase: Phase, round_: int, record: Record, *, blind: bool) -> str:
    earlier = (record.transcript.posted[each] for each in range(number, 0, -1))
    previous = next((each for each in earlier if each.phase not in _ASIDES), None)
    part = part_of(phase, round_)
    if (
        phase in _ASIDES
        or len(record.setup.seats) == 1
        or (previous and part_of(previous.phase, previous.round) == part)
    ):
        return ""
    return part + (" · written without seeing each other" if blind and phase not in _PARTS else "")
