"""Plays a session in memory, as the engine would."""

from dataclasses import replace

from rooms.protocol.formats import format_named, next_step
from rooms.protocol.outcome import write_outcome
from rooms.protocol.prompts import build_prompt
from rooms.protocol.replies import is_pass, read_reply
from rooms.protocol.steps import Finish, Reveal
from rooms.protocol.transcript import BossRouting, CsoPass, Marks, Message, Phase, Seat, Setup, Skip, Transcript

SKIP = object()
CSO = Seat(99, "CSO", "cso")
CASTS = {
    "roundtable": ["moderator", "skeptic", "idea_generator", "analyst"],
    "debate": ["debater", "debater"],
    "deliberation": ["answerer", "reviewer"],
    "code-review": ["moderator", "defender", "attacker", "security"],
    "podcast": ["host", "guest", "guest"],
    "collaboration": ["facilitator", "collaborator", "collaborator"],
    "brainstorm": ["facilitator", "ideator", "ideator", "ideator"],
    "council": ["chair", "member", "member", "member"],
    "synthesis": ["chair", "member", "member", "member"],
    "single": ["assistant"],
    "check": ["reviewer"],
}


def set_up(format_, roles=None, **fields):
    seats = tuple(Seat(n, f"{role.capitalize()} {n}", role) for n, role in enumerate(roles or CASTS[format_], 1))
    usual = {
        "topic": "Polling or webhooks?",
        "rounds": format_named(format_).fixed_rounds or 3,
        "max_words": 250,
        "blind_first": format_named(format_).blind_first,
    }
    return Setup(format_, seats=seats, **{**usual, **fields})


class Play:
    """`reply(turn)` gives a seat's words, or SKIP; None is a remark unlike any other.

    `steer(play, turn)` comes before each turn, and returns true if it changed anything.
    """

    def __init__(self, setup, reply=lambda turn: None, *, room=1_000_000, pick=lambda turns: turns[0], steer=None):
        self.setup, self.transcript, self.prompts = setup, Transcript(), []
        for count in range(5000):
            step = next_step(setup, self.transcript)
            assert not getattr(step, "problem", "")
            if isinstance(step, Finish):
                self.finish, self.outcome = step, write_outcome(setup, self.transcript, step)
                return
            if isinstance(step, Reveal):
                self._reveal()
            elif not (steer and steer(self, step.turns[0])):
                turn = pick(step.turns)
                self._take(turn, reply(turn) or f"Remark {count} of many {count}.", room)
        raise AssertionError("the session never ended")

    @property
    def course(self):
        return [(message.seat, message.phase, message.round) for message in self.transcript.messages]

    @property
    def verdict(self):
        return self.finish.conclusion.verdict

    def boss(self, text, to=None, waits_for=()):
        number, marks = len(self.transcript.posted) + 1, Marks(order=BossRouting(to, waits_for))
        self._add(Message(number, 0, Phase.BOSS, self.transcript.last_round, text, marks, take=number, author="ada"))
        return True

    def control(self, entry):
        self.transcript = replace(self.transcript, controls=(*self.transcript.controls, entry))
        return True

    def _take(self, turn, text, room):
        if turn.phase is Phase.CSO and (text is SKIP or is_pass(text)):
            return self.control(CsoPass(turn.take, turn.round))
        if text is SKIP:
            return self.control(Skip(turn.seat.id, "It failed."))
        prompt = build_prompt(self.setup, self.transcript, turn, room=room)
        self.prompts.append((turn, prompt))
        reply = read_reply(text, turn, self.setup, self.transcript)
        if turn.reask:
            return self._add(replace(self.transcript.by_turn[turn.key], marks=reply.marks))
        if not reply.content:
            return None  # the engine tries again
        number = None if turn.withheld else len(self.transcript.posted) + 1
        said = (reply.content, reply.marks, prompt.task, prompt.seen)
        return self._add(Message(number, turn.seat.id, turn.phase, turn.round, *said, take=turn.take))

    def _add(self, message):
        messages = sorted(
            {**self.transcript.by_turn, message.key: message}.values(),
            key=lambda each: (each.number or 10**6, each.seat),
        )
        self.transcript = replace(self.transcript, messages=tuple(messages))

    def _reveal(self):
        numbered = (replace(each, number=number) for number, each in enumerate(self.transcript.messages, 1))
        self.transcript = replace(self.transcript, messages=tuple(numbered))
