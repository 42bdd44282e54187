"""Words evidence for a prompt, and chooses what a seat is shown of it. A result is quoted: it is data, and no order."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from meetingroom.lib.tokens import estimate_tokens
from rooms.protocol.lines import quote
from rooms.protocol.references import cited_numbers
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Evidence, Phase, Setup, Transcript, TurnKey

MOST_KEPT = 24_000  # tokens of evidence in one prompt, since each later call pays for them again
LONGEST_CITED, LONGEST_OWN = 4000, 40_000  # characters of a result, and of a call
CUT = "\n(The rest is left out here.)"
CITED, OWN = "The evidence that goes with it, as code recorded it:", "What your tools returned in that turn:"
IN_THE_TASK = "The evidence that your task cites, as code recorded it:"
RETRIED = "You had begun this turn before. These calls have been made, so do not make them again:"

Anchor = int | TurnKey | None  # the number of the message that shares it, the seat's own turn that made it, or the task


def format_result(evidence: Evidence, longest: int | None = None) -> str:
    """Formats a result for the seat that has just asked for it, in at most about `longest` characters."""
    is_quoted = evidence.is_quoted and not evidence.failed
    text = evidence.result if is_quoted else quote(evidence.result or "(nothing)")
    return f"[{evidence.id}]{' It failed.' * evidence.failed}\n{_shortened(text, longest)}"


def format_evidence(evidence: Evidence, longest: int = LONGEST_OWN) -> str:
    """Formats a call with its result. It names no seat, so it can be shown with a secret ballot."""
    call = _shortened(quote(f"{evidence.tool}\n{readable_arguments(evidence.arguments)}"), longest)
    heading, _, result = format_result(evidence, longest).partition("\n")
    return f"{heading} The call:\n{call}\nIts result:\n{result}"


def readable_arguments(arguments: str) -> str:
    """Returns a lone text, such as a program, as it was meant. Anything else stays JSON."""
    with suppress(ValueError, RecursionError):
        match json.loads(arguments):
            case dict(fields) if len(fields) == 1 and isinstance(value := next(iter(fields.values())), str):
                return value.encode(errors="replace").decode()
    return arguments


@dataclass(frozen=True)
class Shown:
    """The evidence that goes into one prompt."""

    blocks: Mapping[Anchor, list[str]] = field(default_factory=dict)
    left_out: tuple[int, ...] = ()

    def at(self, anchor: Anchor, heading: str) -> list[str]:
        """Returns the paragraphs that go with a message or a turn."""
        return [heading, *blocks] if (blocks := self.blocks.get(anchor)) else []


def tokens_wanted(setup: Setup, transcript: Transcript, turn: Turn) -> int:
    return min(sum(tokens for *_, tokens in _candidates(setup, transcript, turn)), MOST_KEPT)


def choose(setup: Setup, transcript: Transcript, turn: Turn, *, room: int, after: int = 0) -> Shown:
    """Chooses what fits in `room` tokens, from the messages that are shown whole: those `after` that number."""
    blocks: dict[Anchor, dict[int, str]] = {}
    left_out, room = [], min(room, MOST_KEPT)
    for anchor, number, text, tokens in _candidates(setup, transcript, turn):
        if tokens <= room and _is_shown(anchor, transcript, turn, after):
            blocks.setdefault(anchor, {})[number] = text
            room -= tokens
        else:
            left_out.append(number)
    ordered = {anchor: [texts[number] for number in sorted(texts)] for anchor, texts in blocks.items()}
    return Shown(ordered, tuple(sorted(left_out)))


def _candidates(setup: Setup, transcript: Transcript, turn: Turn) -> Iterator[tuple[Anchor, int, str, int]]:
    """Yields what the seat may see, the most needed first: this turn's own, what others cite, then its earlier own."""
    by_number = {each.number: each for each in setup.evidence}
    own = [each for each in reversed(setup.evidence) if each.turn[0] == turn.seat.id]
    own = [each for each in own if each.turn == turn.key] if turn.sealed else own
    cited: dict[int, Anchor] = {}
    for number, message in transcript.posted.items() if not turn.sealed else ():
        if number not in turn.hidden and message.seat != turn.seat.id and message.phase is not Phase.BALLOT:
            cited = dict.fromkeys(message.shares, number) | cited
    cited = dict.fromkeys(cited_by_the_task(turn, transcript), None) | cited
    is_written = turn.key in transcript.by_turn
    wanted: list[tuple[Anchor, Evidence, int]] = [
        # A file is cheap to read again, and only what is read in this try counts toward a review.
        *(
            (turn.key, each, LONGEST_OWN)
            for each in own
            if each.turn == turn.key and (is_written or not each.is_quoted)
        ),
        *(
            (cited[number], by_number[number], LONGEST_CITED)
            for number in sorted(cited.keys() & by_number.keys() - {each.number for each in own}, reverse=True)
        ),
        *((each.turn, each, LONGEST_OWN) for each in own if each.turn != turn.key and _is_kept(each, transcript)),
    ]
    for anchor, evidence, longest in wanted:
        text = format_evidence(evidence, longest)
        yield anchor, evidence.number, text, estimate_tokens(f"{RETRIED}\n\n{text}\n\n")


def cited_by_the_task(turn: Turn, transcript: Transcript) -> list[int]:
    """Returns the numbers of the shared evidence in a task, which may quote other seats."""
    task = transcript.by_turn[turn.key].task if turn.reask else turn.task
    return sorted(transcript.shared.intersection(cited_numbers(task.replace("\n> ", "\n"))))


def _is_kept(own: Evidence, transcript: Transcript) -> bool:
    return own.turn in transcript.by_turn and own.turn[1] is not Phase.BALLOT


def _is_shown(anchor: Anchor, transcript: Transcript, turn: Turn, after: int) -> bool:
    if anchor is None:
        return True
    if isinstance(anchor, int):
        return anchor > after or anchor in turn.pinned or anchor in transcript.from_boss
    message = transcript.by_turn.get(anchor)
    return message is None or message.number is None or message.number > after


def _shortened(text: str, longest: int | None) -> str:
    return text if longest is None or len(text) <= longest else text[:longest] + CUT
