"""Where a council or a synthesis stands: its answer, how firm that is, and its positions. Code derives every word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from rooms.protocol.positions import Position
from rooms.protocol.tallies import Tally
from rooms.protocol.transcript import Message, Phase, Setup, Transcript


class Firmness(StrEnum):
    AGREED_AT_ONCE = "agreed_at_once"
    AGREED_AFTER_A_CHECK = "agreed_after_a_check"
    SPLIT = "split"
    COMPARED = "compared"  # a synthesis of answers that code can tell neither alike nor apart
    ALONE = "alone"  # the other members gave no answer


@dataclass(frozen=True)
class Standing:
    positions: Sequence[Position]  # those that a member holds, the leading one first
    abandoned: Sequence[Position]
    conclusion: str  # the answer in one line, if there is one
    firmness: Firmness
    how_firm: str  # in a sentence or two
    tally: Tally | None = None

    def points_of(self, position: Position) -> int | None:
        placings = self.tally.placings if self.tally and self.tally.counted else ()
        return next((each.points for each in placings if each.candidate.label == position.id), None)


def agreement(position: Position, setup: Setup, members: int) -> tuple[Firmness, str]:
    """Says how firm the only position is."""
    holders = len(position.held)
    if holders == 1:
        return Firmness.ALONE, "Only one member answered, so nobody confirmed it."
    who = "Both members" if holders == 2 else f"All {holders} members"
    who = who if holders == members else f"The {holders} of {members} members who answered"
    if len(position.held_before) < holders:
        at_first = f"{len(position.held_before) or 'none'} had held it at first"
        return Firmness.AGREED_AFTER_A_CHECK, f"{who} agreed after a check; {at_first}."
    blind = "" if setup.blind_first else ", but each had read those before"
    return Firmness.AGREED_AT_ONCE, f"{who} agreed at once{blind}."


def caveats(position: Position) -> str:
    """Says what an answer's firmness does not rest on."""
    said = ["The chair joined its wordings."] if position.joined_in else []
    if not position.evidence:
        said.append("No tool checked it.")
    if any(each.small_model for each in position.held):
        said.append("A model this small proves nothing by agreeing.")
    elif len(position.held) > 1 and len({each.model for each in position.held}) == 1 and position.held[0].model:
        said.append("They all ran on one model.")
    return " ".join(said)


def unheard(positions: Sequence[Position], transcript: Transcript) -> list[int]:
    """Returns the numbers of the Boss's messages that came after some member had begun its last answer."""
    seen = min((answer.seen for each in positions for answer in each.held), default=len(transcript.posted))
    return [number for number in transcript.from_boss if number > seen]


def retractions(positions: Sequence[Position], transcript: Transcript) -> list[Message]:
    """Returns the replies to the Boss in which a member came to another conclusion than its last answer had."""
    replies = {each.seat: each for each in transcript.posted_in(Phase.REPLY) if each.answer.conclusion}
    return [
        reply
        for position in positions
        for answer in position.held
        if (reply := replies.get(answer.seat)) and (reply.number or 0) > (answer.number or 0)
        if not any(each.answer.meaning.is_same(reply.answer.meaning) for each in position.answers)
    ]


def notices_about(positions: Sequence[Position], setup: Setup, transcript: Transcript) -> Iterator[str]:
    """Says where the positions may not be what the members would say now."""
    if late := unheard(positions, transcript):
        yield f"The members answered before they had all read the Boss's {', '.join(f'#{each}' for each in late)}."
    for reply in retractions(positions, transcript):
        name = setup.author_of(reply).name
        yield f"{name} later concluded “{reply.answer.conclusion}” (#{reply.number}), which the count does not have."
    for answer in (answer for each in positions for answer in each.held if transcript.posted_in(Phase.CHECK)):
        if answer.phase is Phase.ANSWER:
            yield f"{setup.seat(answer.seat).name} did not answer in the check, and so keeps its first answer."


def played_by(message: Message, setup: Setup) -> str:
    """Names what wrote a message: its model, its CLI, a person or an agent."""
    seat = setup.author_of(message)
    return message.model or (f"cli:{seat.cli}" if seat.cli else "a person" if seat.kind == "human" else "an agent")


def lead_of(standing: Standing) -> str:
    """Returns the Markdown with which the result begins."""
    return f"**Answer:** {standing.conclusion}\n\n{standing.how_firm}" if standing.conclusion else standing.how_firm


def positions_of(standing: Standing, setup: Setup) -> str:
    """Returns the Markdown that lists each position, with its holders before and after the check."""
    everyone = [*standing.positions, *standing.abandoned]
    was_checked = any(each.phase is Phase.CHECK for position in everyone for each in position.answers)

    def names(answers: Sequence[Message]) -> str:
        named = (f"{setup.author_of(each).name} ({played_by(each, setup)}, #{each.number})" for each in answers)
        return ", ".join(named) or "nobody"

    def item(position: Position) -> str:
        facts = [f"Held by {names(position.held)}"]
        if was_checked:
            facts = [f"At first: {names(position.held_before)}", f"After the check: {names(position.held)}"]
        if (points := standing.points_of(position)) is not None:
            facts.append(f"Ballot: {points} point{'s' * (points != 1)}")
        if position.joined_in:
            facts.append(f"The chair joined its wordings in {', '.join(f'#{each}' for each in position.joined_in)}")
        cited = ", ".join(f"E{number}" for number in position.evidence)
        facts.append(f"Evidence: [{cited}]" if cited else "Not checked with a tool")
        return "\n  - ".join([f"- {position.id}: {position.conclusion}", *facts])

    return "## Positions\n\n" + "\n".join(map(item, everyone))
