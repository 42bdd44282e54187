"""Writes up how a session ended. Every word comes from the record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rooms.protocol.flaws import CUT_OFF, flaws_of
from rooms.protocol.forms import AnswerForm
from rooms.protocol.lines import quote
from rooms.protocol.objections import open_objections, section
from rooms.protocol.sights import who_saw_what
from rooms.protocol.steps import EndReason, Finish, Verdict
from rooms.protocol.transcript import (
    CsoPass,
    Doubt,
    Exhausted,
    Message,
    Overrule,
    Phase,
    Replacement,
    Setup,
    Skip,
    Transcript,
    WrapUp,
)

_DOUBTS = {
    "failed_the_check": "{name} ran on a model that failed the reviewer check, so its agreement proves little.",
    "same_model": "{name} ran on the same model as the answerer, and a model tends to miss its own mistakes.",
}


@dataclass(frozen=True)
class Outcome:
    result: str  # Markdown, with the notices above it
    notices: tuple[str, ...]
    answer: int | None  # message numbers
    positions: tuple[int, ...]


def write_outcome(setup: Setup, transcript: Transcript, finish: Finish) -> Outcome:
    answer, positions = finish.conclusion.answer, finish.conclusion.positions
    notices = _notices(setup, transcript, finish)
    body = [answer.content] if answer else [signed(setup, position) for position in positions]
    if finish.conclusion.verdict in (Verdict.AGREED, Verdict.NO_AGREEMENT):
        standing = open_objections(transcript)
        body += filter(None, [section("## Objections that stand", (each for each in standing if each.blocks), setup)])
        body += filter(None, [section("## Suggestions", (each for each in standing if not each.blocks), setup)])
    body = list(filter(None, [finish.conclusion.lead, *body, finish.conclusion.appendix]))
    if body or finish.reason in (EndReason.BLOCKED, EndReason.BUDGET):
        body = [f"> {notice}" for notice in notices] + body
    return Outcome(
        result="\n\n".join(body),
        notices=notices,
        answer=answer.number if answer else None,
        positions=tuple(position.number for position in positions if position.number),
    )


def signed(setup: Setup, message: Message) -> str:
    """Formats a message under its author's name, quoted so that its headings or open fences cannot swallow the next."""
    seat = setup.author_of(message)
    side = f": {seat.side}" if seat.side else ""
    return f"## {seat.name}{side} (#{message.number})\n\n{quote(message.content)}"


def _notices(setup: Setup, transcript: Transcript, finish: Finish) -> tuple[str, ...]:
    notices = []
    if blocker := finish.blocked_by:
        reason = blocker.marks.blocked_because or "no reason given"
        notices.append(f"{setup.author_of(blocker).name} could not go on (#{blocker.number}): {reason}")
    for entry in transcript.controls:
        match entry:
            case Skip():
                notices.append(f"{setup.seat(entry.seat).name} was skipped. {entry.reason}")
            case Replacement():
                notices.append(f"{setup.seat(entry.seat).name} moved from {entry.old} to {entry.new}. {entry.reason}")
            case Overrule():
                reason = f" The reason given: {entry.reason}" if entry.reason else ""
                notices.append(f"{entry.by} overruled objection O{entry.objection}.{reason}")
            case WrapUp() | Exhausted():
                notices.append(entry.reason)
            case CsoPass() if entry.problem:
                notices.append(f"The CSO could not be heard: {entry.problem}")
            case Doubt():
                notices.append(_DOUBTS[entry.reason].format(name=setup.seat(entry.seat).name))
    notices += _flaws(setup, transcript, finish.conclusion.answer, finish.conclusion.positions)
    notices += finish.conclusion.notices
    notices += who_saw_what((each.author, each.marks.sights) for each in transcript.posted.values())
    notices += [
        f"{setup.author_of(review).name} ran on a model too small to review anything. Its agreement proves nothing."
        for review in transcript.last_words(Phase.REVIEW)
        if review.small_model and review.review.accepts
    ]
    return tuple(dict.fromkeys(" ".join(notice.split()) for notice in notices))


def _flaws(setup: Setup, transcript: Transcript, answer: Message | None, positions: Sequence[Message]) -> Iterator[str]:
    """Says what is wrong with the messages that the result gives, and with those whose conclusions it counts."""
    shown = {each.number: each for each in ([answer] if answer else positions)}
    for number, message in shown.items():
        subject = "The answer" if answer else f"The message of {setup.author_of(message).name}"
        yield from (f"{subject} (#{number}) {flaw}." for flaw in flaws_of(message.content, message.marks))
    for number, message in transcript.posted.items():
        if message.marks.truncated and isinstance(message.marks.form, AnswerForm) and number not in shown:
            name = setup.author_of(message).name
            yield f"The answer of {name} (#{number}) {CUT_OFF}, so its conclusion may be unfinished."
