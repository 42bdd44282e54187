"""Estimates a session's turns and tokens, if it takes every turn that it may, at the length that it asks for."""

from collections import Counter
from dataclasses import dataclass, field

from meetingroom.lib.errors import Invalid
from meetingroom.lib.tokens import estimate_tokens
from rooms.protocol.briefing import question, system_prompt
from rooms.protocol.formats import next_step
from rooms.protocol.forms import AnswerForm, Form, FormKind, RaisedObjection, ReviewForm
from rooms.protocol.prompts import LEAN_WORDS, lean_prompt
from rooms.protocol.steps import Speak, Turn
from rooms.protocol.transcript import Marks, Message, Setup, Transcript

TOKENS_PER_WORD = 1.4
LONG_FORM_WORDS = 600


@dataclass
class Forecast:
    """A session's estimated turns and tokens, by seat id."""

    turns: Counter[int] = field(default_factory=Counter)
    input_tokens: Counter[int] = field(default_factory=Counter)
    output_tokens: Counter[int] = field(default_factory=Counter)
    steps: list[tuple[Turn, ...]] = field(default_factory=list)  # the turns of one step are taken at the same time


def forecast(setup: Setup, file_tokens: int) -> Forecast:
    """Simulates the session's longest course, and counts its turns and tokens."""
    result, transcript, said, opening = Forecast(), Transcript(), 0, estimate_tokens(question(setup)) + file_tokens
    while isinstance(step := next_step(setup, transcript), Speak):
        if step.problem:
            raise Invalid(step.problem, "format")
        messages, heard = list(transcript.messages), said
        result.steps.append(step.turns)
        for turn in step.turns:
            seat, number = turn.seat.id, len(messages) + 1
            words = LEAN_WORDS if turn.lean else LONG_FORM_WORDS if turn.long_form else setup.max_words
            output = round(words * TOKENS_PER_WORD)
            result.turns[seat] += 1
            if turn.lean:
                result.input_tokens[seat] += lean_prompt(setup, transcript, turn).tokens
            else:
                result.input_tokens[seat] += opening + heard
                result.input_tokens[seat] += estimate_tokens(system_prompt(setup, turn.seat) + turn.task)
            result.output_tokens[seat] += output
            # Reviewers object, answers differ and voters abstain, so that nothing shortens the course.
            form: Form = ReviewForm(False, (RaisedObjection(str(number), str(number)),))
            form = AnswerForm(str(number)) if turn.form is FormKind.ANSWER else form
            undecided = Marks(form, ideas=(f"{number}a", f"{number}b"))
            messages.append(Message(number, seat, turn.phase, turn.round, "", undecided, take=turn.take))
            said += output
        transcript = Transcript(tuple(messages))
    return result
