"""The writes between the calls of one turn: the last call is charged and recorded, and the next is reserved."""

from typing import Any

from personas.providers.types import LONGEST_MESSAGE, ChatRequest, ToolCall, Usage
from rooms.actions import spending
from rooms.actions.attempts import NotDue, turn_fields
from rooms.actions.budget import CallCost, can_afford, reserve_for_call
from rooms.actions.leases import Lease, locked_with_lease
from rooms.actions.log import emit
from rooms.actions.sent import store_request
from rooms.evidence import evidence_of, steps_in_turn
from rooms.models import HUMAN, Attempt, Session
from rooms.planning import reasoning
from rooms.protocol.transcript import Evidence
from rooms.record import Record
from rooms.tools.calling import storable
from rooms.tools.registry import Output
from rooms.types import events

LONGEST_ARGUMENTS = 1000  # in an event


def charge_call(lease: Lease, attempt: Attempt, request: ChatRequest, usage: Usage) -> Attempt:
    """Charges a call that is not the turn's last, and stores its request. It is safe to repeat."""
    with locked_with_lease(lease) as session:
        record, row = lease.record_of(session), _still_open(attempt)
        lease.keep(session, record)
        if row.reserved_output:  # or this is a repeat, of a commit that was never confirmed
            spending.add_to_attempt(row, usage)
            spending.charge(session, row, usage)
            reasoning.learn(session, record.seats[row.seat_id], usage.reasoning_tokens)
            vars(row).update(spending.Reserved().columns)
            row.save()
            store_request(lease, row, request)
        return row


def keep_evidence(
    lease: Lease, attempt: Attempt, call: ToolCall, output: Output, said: str
) -> tuple[Attempt, Evidence]:
    """Stores a model's tool call as soon as it has run, so that no kill can lose it. It is safe to repeat."""
    with locked_with_lease(lease) as session:
        record, row = lease.record_of(session), _still_open(attempt)
        lease.keep(session, record)
        if row.tool_calls > attempt.tool_calls:
            return row, evidence_of(row.steps.latest("number"))
        return row, record_step(session, record, row, call, output, said)


def record_step(
    session: Session, record: Record, attempt: Attempt, call: ToolCall, output: Output, said: str = ""
) -> Evidence:
    """Numbers and stores a tool call with its result. Call it on a locked session."""
    session.evidence_count += 1
    attempt.tool_calls += 1
    attempt.save(update_fields=["tool_calls"])
    step = attempt.steps.create(
        number=session.evidence_count,
        said=said,
        name=storable(call.name[:100]),
        arguments=storable(call.arguments[:LONGEST_MESSAGE]),
        result=output.text,
        failed=output.failed,
        source=storable(output.source[:2000]),
    )
    turn, evidence = record.turn_named((attempt.key, attempt.reask)), evidence_of(step)
    # A person who holds a seat must not see into a blind round.
    hidden = turn and turn.withheld and any(seat.kind == HUMAN for seat in record.setup.seats)
    shown = None if hidden else step.arguments[:LONGEST_ARGUMENTS]
    facts: dict[str, Any] = {"tool": step.name, "arguments": shown, "failed": step.failed, "evidence": evidence.id}
    emit(session, events.ToolCalled(**turn_fields(attempt), **facts))
    return evidence


def adopt_earlier_steps(session: Session, attempt: Attempt) -> None:
    """Gives the attempt that answers a turn the tool calls of the tries before it."""
    if not (session.evidence_count and attempt.number > 1) or attempt.reask:
        return
    if count := steps_in_turn(attempt.key).exclude(attempt=attempt).update(attempt=attempt):
        attempt.tool_calls += count
        Attempt.objects.filter(pk=attempt.pk).update(tool_calls=attempt.tool_calls)


def can_afford_two_more(lease: Lease, attempt: Attempt, cost: CallCost) -> bool:
    """Whether the budget covers two more calls.

    If not, the next call should be the last, so that what was read is not paid for in vain.
    """
    with locked_with_lease(lease) as session:
        lease.keep(session, record := lease.record_of(session))
        return can_afford(session, record, record.seats[attempt.seat_id], cost, calls=2)


def reserve_next_call(lease: Lease, attempt: Attempt, cost: CallCost) -> Attempt | None:
    """Reserves budget for the turn's next call. Returns None while there is no room for it."""
    with locked_with_lease(lease) as session:
        record, row = lease.record_of(session), _still_open(attempt)
        if not row.reserved_output:
            if (reserved := reserve_for_call(session, record, record.seats[row.seat_id], cost)) is None:
                return None
            vars(row).update(reserved.columns)
            row.save()
            spending.reserve(session, row)
        lease.keep(session, record)
        return row


def _still_open(attempt: Attempt) -> Attempt:
    if row := Attempt.objects.filter(pk=attempt.pk, state=Attempt.State.OPEN).first():
        return row
    raise NotDue
