"""Builds a seat's prompt: what it may see of the transcript, laid out as a chat and fitted to its window.

A seat's prompt is its previous prompt, then its reply, then what is new. Providers' caches match on that prefix.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import TypeVar

from meetingroom.lib.tokens import estimate_tokens
from rooms.protocol import evidence
from rooms.protocol.briefing import LEAN, circumstances, format_earlier, format_message, question, system_prompt
from rooms.protocol.lines import quote
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Setup, Transcript

GIST_CHARACTERS = 160
LEAN_WORDS = 45
TOKENS_PER_CHAT_MESSAGE = 8  # a chat template's own markup
_NONE = evidence.Shown()
T = TypeVar("T")


class DoesNotFit(Exception):
    """Even the shortest prompt needs more tokens than there is room for."""

    def __init__(self, needed: int, room: int) -> None:
        self.needed, self.room = needed, room


@dataclass(frozen=True)
class Prompt:
    system: str
    chat: tuple[str, ...]  # the user and the seat in turn, starting and ending with the user
    task: str
    seen: int
    condensed: tuple[int, ...] = ()  # messages shown only by their first words
    dropped: tuple[int, ...] = ()  # messages not shown at all
    forgotten: int = 0  # how many of the room's earlier results were left out
    forgotten_decisions: int = 0
    lost_evidence: tuple[int, ...] = ()  # what it would have been shown, had there been room
    opening: int = 0  # the length of the question, with which the chat begins

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(text) + TOKENS_PER_CHAT_MESSAGE for text in (self.system, *self.chat))


def build_prompt(setup: Setup, transcript: Transcript, turn: Turn, *, room: int) -> Prompt:
    """The fullest prompt of at most `room` tokens."""
    if turn.lean:
        return require_fit(lean_prompt(setup, transcript, turn), room)
    remembered = with_fitting_history(setup, room // 2)
    if turn.sealed:
        sealed = partial(sealed_prompt, remembered, transcript, turn, system_prompt(setup, turn.seat), room)
        shown = evidence.choose(setup, transcript, turn, room=room - sealed().tokens)
        return noting_the_forgotten(replace(sealed(shown), lost_evidence=shown.left_out), setup, remembered)
    kept_for_evidence = min(evidence.tokens_wanted(setup, transcript, turn), room // 4) if setup.evidence else 0
    for cut in _cuts(transcript, room):
        prompt = _lay_out(remembered, transcript, turn, *cut, _NONE)
        if prompt.tokens <= room - kept_for_evidence:
            break
    require_fit(prompt, room)
    if setup.evidence:
        shown = evidence.choose(setup, transcript, turn, room=room - prompt.tokens, after=cut[0])
        prompt = replace(_lay_out(remembered, transcript, turn, *cut, shown), lost_evidence=shown.left_out)
    return noting_the_forgotten(prompt, setup, remembered)


def with_fitting_history(setup: Setup, room: int) -> Setup:
    """Returns the set-up with only as much of its room's history as fits in `room` tokens beside the brief.

    The decisions come first, and of each kind the latest.
    """
    if not (setup.earlier or setup.decided):
        return setup
    room -= estimate_tokens(setup.topic + setup.brief)
    decided = _latest_that_fit(setup.decided, str, room)
    earlier = _latest_that_fit(setup.earlier, format_earlier, room - sum(map(estimate_tokens, decided)))
    unrecalled = setup.unrecalled + len(setup.earlier) - len(earlier)
    return replace(setup, decided=decided, earlier=earlier, unrecalled=unrecalled)


def _latest_that_fit(items: tuple[T, ...], text_of: Callable[[T], str], room: int) -> tuple[T, ...]:
    sizes = accumulate(estimate_tokens(text_of(each)) for each in reversed(items))
    return items[len(items) - sum(size <= room for size in sizes) :]


def noting_the_forgotten(prompt: Prompt, setup: Setup, remembered: Setup) -> Prompt:
    decisions = len(setup.decided) - len(remembered.decided)
    return replace(prompt, forgotten=remembered.unrecalled, forgotten_decisions=decisions)


def sealed_prompt(
    setup: Setup, transcript: Transcript, turn: Turn, system: str, room: int, shown: evidence.Shown = _NONE
) -> Prompt:
    """Builds a prompt without the seats' messages, as for a ballot: the question, any direction, and the task."""
    task, earlier = task_of(setup, turn), transcript.by_turn.get(turn.key)
    # The CSO may name authors, which a voter must not learn.
    heard = (Phase.BOSS,) if turn.phase is Phase.BALLOT else (Phase.BOSS, Phase.CSO)
    direction = (format_message(setup, each) for each in transcript.posted.values() if each.phase in heard)
    opening = [question(setup), *direction, *shown.at(None, evidence.IN_THE_TASK)]
    if earlier:
        chat = [[*opening, earlier.task], [earlier.content], [*shown.at(turn.key, evidence.OWN), task]]
    else:
        chat = [[*opening, *shown.at(turn.key, evidence.RETRIED), task]]
    prompt = Prompt(system, tuple(map("\n\n".join, chat)), task, len(transcript.posted), opening=len(opening[0]))
    return require_fit(prompt, room)


def lean_prompt(setup: Setup, transcript: Transcript, turn: Turn) -> Prompt:
    """Builds a minimal prompt: a one-line system prompt, the topic, the Boss's messages and the task."""
    task, orders = task_of(setup, turn), (format_message(setup, message) for message in transcript.from_boss.values())
    system = LEAN.format(name=turn.seat.name, role=turn.seat.title, circumstances=circumstances(setup)).strip()
    return Prompt(system, ("\n\n".join([quote(setup.topic), *orders, task]),), task, len(transcript.posted))


def require_fit(prompt: Prompt, room: int) -> Prompt:
    """Returns the prompt if it fits in `room` tokens, or raises `DoesNotFit`."""
    if prompt.tokens > room:
        raise DoesNotFit(prompt.tokens, room)
    return prompt


def _cuts(transcript: Transcript, room: int) -> Iterator[tuple[int, int]]:
    """Yields ever deeper cuts, each as the last message to condense and the last to drop.

    They move in large steps that later messages do not shift, so the prefix rarely changes.
    """
    steps, size = [], 0
    for number, message in transcript.posted.items():
        size += estimate_tokens(message.content)
        if size > room // 4:
            steps.append(number)
            size = 0
    last = len(transcript.posted)
    steps += range(steps[-1] + 1 if steps else 1, last + 1)
    most_gists = room // 4 // estimate_tokens(" " * 2 * GIST_CHARACTERS)
    yield 0, 0
    for number in steps:
        yield number, max(0, number - most_gists)
    yield last, last


def _lay_out(
    setup: Setup, transcript: Transcript, turn: Turn, condense_through: int, drop_through: int, shown: evidence.Shown
) -> Prompt:
    posted, seat = transcript.posted, turn.seat
    # A ballot's letters mean something only on its voter's paper. Whoever needs the result is given the tally.
    unseen = {*turn.hidden, *(number for number, message in posted.items() if message.phase is Phase.BALLOT)}
    pinned = {*filter(None, turn.pinned), *transcript.from_boss}
    old = [number for number in range(1, condense_through + 1) if number not in pinned and number not in unseen]
    dropped = tuple(number for number in old if number <= drop_through)
    condensed = tuple(old[len(dropped) :])

    def gist(number: int) -> str:
        words = " ".join(posted[number].content[: 10 * GIST_CHARACTERS].split())[:GIST_CHARACTERS]
        return f"> [#{number}] {setup.author_of(posted[number]).name}: {words}…"

    def whole(number: int) -> str:
        return "\n\n".join([format_message(setup, posted[number]), *shown.at(number, evidence.CITED)])

    def others(after: int, through: int) -> list[str]:
        numbers = range(max(after, condense_through) + 1, through + 1)
        return [whole(n) for n in numbers if posted[n].seat != seat.id and n not in unseen]

    pending = [opening := question(setup)]
    if old:
        heading = f"To save space, most messages up to #{condense_through} are shortened or left out."
        pending.append("\n".join([heading, *map(gist, condensed)]))
    pending += [whole(number) for number in sorted(pinned) if number <= condense_through]

    chat: list[str] = []
    seen = 0
    for own in transcript.messages:
        if (
            own.seat == seat.id
            and own.phase is not Phase.BALLOT
            and (own.number is None or own.number > condense_through)
        ):
            chat += ["\n\n".join([*pending, *others(seen, own.seen), own.task]), own.content]
            pending, seen = shown.at(own.key, evidence.OWN), own.seen
    task = task_of(setup, turn)
    retried = [] if turn.key in transcript.by_turn else shown.at(turn.key, evidence.RETRIED)
    chat.append(
        "\n\n".join([*pending, *others(seen, len(posted)), *shown.at(None, evidence.IN_THE_TASK), *retried, task])
    )
    return Prompt(system_prompt(setup, seat), tuple(chat), task, len(posted), condensed, dropped, opening=len(opening))


def task_of(setup: Setup, turn: Turn) -> str:
    """Returns a turn's task as the seat reads it, with its heading and word limit."""
    if turn.reask:
        return turn.task
    words = min(setup.max_words, LEAN_WORDS) if turn.lean else setup.max_words
    # On a line of its own after a form's instructions, where it could be taken for a part of the last marker line.
    gap = "\n\n" if turn.form else " "
    length = "" if turn.long_form or turn.phase is Phase.CSO else f"{gap}Use at most about {words} words."
    return f"# Your task\n{turn.task}{length}"
