"""Reads a session's evidence: its seats' tool calls, each with its number and its real result."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q, QuerySet

from rooms.models import HUMAN, Session, ToolStep
from rooms.protocol.meanings import Meaning
from rooms.protocol.references import Reference, cited_numbers
from rooms.protocol.transcript import Evidence, TurnKey
from rooms.protocol.ways import FILE_TOOLS

MOST_LOADED = 200  # for one prompt, the latest

_IS_POSTED = Q(attempt__message__number__isnull=False)
NEVER_RAN = Q(failed=True, source="")  # it was refused, as for a wrong argument


def evidence_of(step: ToolStep) -> Evidence:
    return Evidence(
        step.number,
        step.attempt.key,
        step.name,
        step.arguments,
        step.result,
        step.failed,
        step.source,
        step.name in FILE_TOOLS,  # they mark each line of a file as quoted
    )


def steps_of(session: Session | UUID) -> QuerySet[ToolStep]:
    return ToolStep.objects.filter(attempt__session=session).select_related("attempt").order_by("number")


def steps_for_readers(session: Session) -> QuerySet[ToolStep]:
    """Returns what people may see. While one of them holds a seat, that is not a turn which has yet to be posted."""
    steps = steps_of(session).select_related("attempt__message", "attempt__seat")
    return steps.filter(_IS_POSTED) if not session.finished_at and session.seats.filter(kind=HUMAN).exists() else steps


def steps_known_to(session: UUID, seat: int | None) -> QuerySet[ToolStep]:
    """Returns what a seat may cite: its own, and that of posted turns. The Boss has no seat."""
    return steps_of(session).filter(_IS_POSTED | Q(attempt__seat=seat))


def steps_in_turn(turn: TurnKey) -> QuerySet[ToolStep]:
    """Returns those of every attempt at one turn."""
    seat, phase, round_, take = turn
    steps = ToolStep.objects.filter(attempt__seat=seat, attempt__phase=phase, attempt__round=round_, attempt__take=take)
    return steps.select_related("attempt").order_by("number")


def evidence_for(session: UUID, seat: int, cited: Collection[int]) -> tuple[Evidence, ...]:
    """Loads a seat's own evidence, and that which is `cited`, for its prompt."""
    steps = steps_of(session).filter(Q(attempt__seat=seat) | Q(number__in=sorted(cited)[-MOST_LOADED:]))
    return tuple(map(evidence_of, list(steps.reverse()[:MOST_LOADED])[::-1]))


def references_in(text: str, session: UUID, seat: int | None) -> tuple[Reference, ...]:
    """Checks each reference in a text against the record."""
    if not (numbers := cited_numbers(text)):
        return ()
    found = set(steps_known_to(session, seat).filter(number__in=numbers).values_list("number", flat=True))
    return tuple(Reference(number, number in found) for number in numbers)


def backing_in(text: str, session: UUID, seat: int) -> tuple[Reference, ...]:
    """Returns an objection's references, without those to calls that never ran. A program that crashed can back one."""
    if not (references := references_in(text, session, seat)):
        return ()
    refused = set(steps_known_to(session, seat).filter(NEVER_RAN).values_list("number", flat=True))
    return tuple(each for each in references if each.number not in refused)


def checks_behind(turn: TurnKey, session: UUID, cited: Collection[int], meaning: Meaning) -> tuple[int, ...]:
    """Returns the numbers of the calls behind an answer: those that it cites, and its own checks. None has failed.

    A check that it does not cite is not behind a number which it did not return.
    """
    own = steps_in_turn(turn).exclude(name__in=FILE_TOOLS).values("pk")
    steps = steps_of(session).filter(Q(number__in=cited) | Q(pk__in=own), failed=False)
    rows = steps.values_list("number", "result")
    return tuple(number for number, result in rows if number in cited or meaning.may_follow_from(result))
