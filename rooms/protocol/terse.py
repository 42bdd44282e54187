"""The prompt of a very small model, which recites rules, imitates labels, and joins whichever side it has read most."""

from rooms.protocol.formats import FORMATS
from rooms.protocol.prompts import DoesNotFit, Prompt
from rooms.protocol.sides import FOR_AND_AGAINST
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Setup, Transcript


def build_terse_prompt(setup: Setup, transcript: Transcript, turn: Turn, *, room: int) -> Prompt:
    """One message: the question, what each other seat said last, and the task."""
    seat, posted = turn.seat, transcript.posted
    latest = {message.seat: number for number, message in posted.items() if message.seat != seat.id}
    opens = seat.side and turn.phase is Phase.DISCUSSION and turn.round == 1
    shown = sorted({*(() if opens else latest.values()), *filter(None, turn.pinned)})
    said = [f'{_speaker(setup, turn, posted[n].seat)} said: "{" ".join(posted[n].content.split())}"' for n in shown]
    task = turn.task if turn.reask else f"{turn.task} {_manner(turn)}"
    text = "\n\n".join(filter(None, [f"The question: {setup.topic}", setup.brief, *said, task]))
    duty = FORMATS[setup.format].role(seat.role).duty.partition(". ")[0]
    system = f"You are the {seat.title} in a discussion. {duty}. {setup.tone}".strip()
    prompt = Prompt(system, (text,), task, len(posted), dropped=tuple(n for n in posted if n not in shown))
    if prompt.tokens > room:
        raise DoesNotFit(prompt.tokens)
    return prompt


def _speaker(setup: Setup, turn: Turn, seat_id: int) -> str:
    if seat_id == turn.seat.id:
        return "You"
    return "Your opponent" if turn.seat.side and setup.seat(seat_id).side else f"The {setup.seat(seat_id).title}"


def _manner(turn: Turn) -> str:
    length = "Reply in one paragraph." if turn.long_form else "Reply in two sentences."
    if not (side := turn.seat.side):
        return length
    # Its own first words hold it to its side better than any instruction.
    answer = dict(zip(FOR_AND_AGAINST, ("Yes", "No"), strict=True)).get(side, f"I choose {side}")
    return f'{length} Begin with the words "{answer}, because".'
