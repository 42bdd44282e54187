"""Turns outside the rotation, in any format: a seat's reply to the Boss, and the CSO's direction."""

from collections.abc import Iterator

from rooms.protocol.steps import Finish, Reveal, Speak, Step, Turn
from rooms.protocol.transcript import CsoCall, CsoPass, Exhausted, Phase, Seat, Setup, Transcript, TurnKey, WrapUp

REPLY = "Answer the Boss's message #{number}, directly and first. This turn is an extra one, so do nothing else in it."
DIRECT = (
    "Read the discussion against its question. If it needs steering, name the one thing that matters most: the drift, "
    "the untested assumption, the agreement that came too easily, or what to settle next. Address the seats, in at "
    "most three sentences. If it needs none, reply only PASS."
)


def cso_turn(setup: Setup, transcript: Transcript, round_: int, take: int) -> Turn | None:
    """Returns the CSO's turn for that round and take. None if there is no CSO, or it has spoken or passed."""
    if setup.cso is None or any((each.round, each.take) == (round_, take) for each in transcript.entries(CsoPass)):
        return None
    turn = Turn(setup.cso, Phase.CSO, round_, DIRECT, take=take)
    return None if turn.key in transcript.by_turn else turn


def with_interjections(setup: Setup, transcript: Transcript, step: Step) -> Step:
    """Returns an interjection that is due, or else the format's own step.

    An interjection goes first, but after the turns that were in progress, and never into an open blind round.
    """
    if isinstance(step, Reveal) or transcript.withholds or transcript.entries(Exhausted):
        return step
    for turn, waits_for in _pending(setup, transcript):
        in_progress = isinstance(step, Speak) and any(each.key in waits_for for each in step.turns)
        return step if in_progress else Speak((turn,))
    if isinstance(step, Finish):
        return _reply_to_unheard(setup, transcript, step) or step
    return step


def _pending(setup: Setup, transcript: Transcript) -> Iterator[tuple[Turn, tuple[TurnKey, ...]]]:
    wrap_ups = transcript.entries(WrapUp)
    if any(entry.for_budget for entry in wrap_ups):
        return  # what is left is for the result, whose turn also reads the Boss's messages
    for number, message in transcript.from_boss.items():
        if (seat := message.marks.order.to) and seat not in transcript.skipped:
            turn = _reply(setup.seat(seat), transcript, number)
            if turn.key not in transcript.by_turn:
                yield turn, message.marks.order.waits_for
    for call in () if wrap_ups else transcript.entries(CsoCall):
        if direction := cso_turn(setup, transcript, call.round, call.take):
            yield direction, call.waits_for


def _reply_to_unheard(setup: Setup, transcript: Transcript, finish: Finish) -> Speak | None:
    unheard = transcript.unheard_by(each for each in transcript.messages if each.phase is not Phase.CSO)
    blocker = [setup.seat(finish.blocked_by.seat)] if finish.blocked_by else []
    present = [seat for seat in (*blocker, *setup.seats) if seat.id not in transcript.skipped]
    return Speak((_reply(present[0], transcript, unheard[-1]),), final=True) if unheard and present else None


def _reply(seat: Seat, transcript: Transcript, number: int) -> Turn:
    return Turn(seat, Phase.REPLY, transcript.posted[number].round, REPLY.format(number=number), take=number)


def is_cso_owed(setup: Setup, transcript: Transcript) -> bool:
    """Whether the CSO was called, and has not had that turn yet."""
    return any(cso_turn(setup, transcript, call.round, call.take) for call in transcript.entries(CsoCall))
