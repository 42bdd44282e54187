"""Plays a session in memory, as the engine would."""

from dataclasses import replace

from rooms.protocol.formats import FORMATS, next_step
from rooms.protocol.outcome import write_outcome
from rooms.protocol.prompts import build_prompt
from rooms.protocol.replies import read_reply
from rooms.protocol.steps import Finish, Reveal
from rooms.protocol.transcript import Message, Reask, Seat, Setup, Skip, Transcript

SKIP = object()
CASTS = {
    "roundtable": ["moderator", "skeptic", "idea_generator", "analyst"],
    "debate": ["debater", "debater"],
    "deliberation": ["answerer", "reviewer"],
}


def set_up(format_, roles=None, **fields):
    seats = tuple(Seat(n, f"{role.capitalize()} {n}", role) for n, role in enumerate(roles or CASTS[format_], 1))
    usual = {
        "topic": "Polling or webhooks?",
        "rounds": 3,
        "max_words": 250,
        "blind_first": FORMATS[format_].blind_first,
    }
    return Setup(format_, seats=seats, **{**usual, **fields})


class Play:
    """`reply(turn)` gives a seat's words, or SKIP; None is a remark unlike any other."""

    def __init__(self, setup, reply=lambda turn: None, *, room=1_000_000, pick=lambda turns: turns[0]):
        self.setup, self.transcript, self.prompts = setup, Transcript(), []
        for count in range(5000):
            step = next_step(setup, self.transcript)
            if isinstance(step, Finish):
                self.finish, self.outcome = step, write_outcome(setup, self.transcript, step)
                return
            if isinstance(step, Reveal):
                self._reveal()
            else:
                turn = pick(step.turns)
                self._take(turn, reply(turn) or f"Remark {count} of many {count}.", room)
        raise AssertionError("the session never ended")

    @property
    def course(self):
        return [(message.seat, message.phase, message.round) for message in self.transcript.messages]

    @property
    def verdict(self):
        return self.finish.conclusion.verdict

    def _take(self, turn, text, room):
        if text is SKIP:
            return self._control(Skip(turn.seat.id, "It failed."))
        prompt = build_prompt(self.setup, self.transcript, turn, room=room)
        self.prompts.append((turn, prompt))
        reply = read_reply(text, turn.seat, self.setup, self.transcript)
        if not (reply.content or turn.reask):
            return None  # the engine tries again
        if turn.reask:
            return self._control(Reask(turn.seat.id, turn.round, reply.marks.stance))
        message = Message(
            None, turn.seat.id, turn.phase, turn.round, reply.content, reply.marks, prompt.task, prompt.seen
        )
        self.transcript = replace(self.transcript, messages=(*self.transcript.messages, message))
        return None if turn.withheld else self._reveal()

    def _control(self, entry):
        self.transcript = replace(self.transcript, controls=(*self.transcript.controls, entry))

    def _reveal(self):
        posted = list(self.transcript.posted.values())
        withheld = sorted(self.transcript.messages[len(posted) :], key=lambda message: message.seat)
        posted += [replace(message, number=number) for number, message in enumerate(withheld, len(posted) + 1)]
        self.transcript = replace(self.transcript, messages=tuple(posted))
