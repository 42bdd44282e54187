"""How long a session is if it takes every turn that it may, at the length that it asks for."""

from collections import Counter
from dataclasses import dataclass, field

from meetingroom.lib.tokens import estimate_tokens
from rooms.protocol.briefing import question, system_prompt
from rooms.protocol.formats import next_step
from rooms.protocol.steps import Speak, Turn
from rooms.protocol.transcript import Marks, Message, Reask, Setup, Stance, Transcript

TOKENS_PER_WORD = 1.4
LONG_FORM_WORDS = 600


@dataclass
class Forecast:
    """The counts are by seat."""

    turns: Counter[int] = field(default_factory=Counter)
    input_tokens: Counter[int] = field(default_factory=Counter)
    output_tokens: Counter[int] = field(default_factory=Counter)
    steps: list[tuple[Turn, ...]] = field(default_factory=list)  # the turns of one step are taken at the same time


def forecast(setup: Setup, file_tokens: int) -> Forecast:
    result, transcript, said, opening = Forecast(), Transcript(), 0, estimate_tokens(question(setup)) + file_tokens
    while isinstance(step := next_step(setup, transcript), Speak):
        messages, controls, heard = list(transcript.messages), list(transcript.controls), said
        result.steps += [step.turns] * (not step.turns[0].reask)
        for turn in step.turns:
            if turn.reask:  # every voter abstains, so that no ballot shortens the course
                controls.append(Reask(turn.seat.id, turn.round, Stance.UNCLEAR))
                continue
            seat, number = turn.seat.id, len(messages) + 1
            output = round((LONG_FORM_WORDS if turn.long_form else setup.max_words) * TOKENS_PER_WORD)
            result.turns[seat] += 1
            result.input_tokens[seat] += opening + heard + estimate_tokens(system_prompt(setup, turn.seat) + turn.task)
            result.output_tokens[seat] += output
            undecided = Marks(Stance.NOT_AGREED, (str(number),), ideas=(f"{number}a", f"{number}b"))
            messages.append(Message(number, seat, turn.phase, turn.round, "", undecided, take=turn.take))
            said += output
        transcript = Transcript(tuple(messages), tuple(controls))
    return result
