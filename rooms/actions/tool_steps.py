"""The writes between the calls of one turn: the last call is charged and recorded, and the next is reserved."""

from personas.providers.types import ChatRequest, Exchange, ToolResult, Usage
from rooms.actions import spending
from rooms.actions.attempts import NotDue, turn_fields
from rooms.actions.budget import CallCost, can_afford, reserve_for_call
from rooms.actions.leases import Lease, locked_with_lease
from rooms.actions.log import emit
from rooms.actions.sent import store_request
from rooms.models import HUMAN, Attempt, Session
from rooms.planning import reasoning
from rooms.record import Record
from rooms.types import events

LONGEST_ARGUMENTS = 1000


def record_steps(lease: Lease, attempt: Attempt, request: ChatRequest, usage: Usage, exchange: Exchange) -> Attempt:
    """Charges a call that asked for tools, and stores its request and the tools' results. It is safe to repeat."""
    with locked_with_lease(lease) as session:
        record, row = lease.record_of(session), _still_open(attempt)
        lease.keep(session, record)
        if row.tool_calls > attempt.tool_calls:  # a repeat, of a commit that was never confirmed
            return row
        spending.add_to_attempt(row, usage)
        spending.charge(session, row, usage)
        reasoning.learn(session, record.seats[row.seat_id], usage.reasoning_tokens)
        vars(row).update(spending.Reserved().columns)
        row.tool_calls += len(exchange.results)
        row.save()
        store_request(lease, row, request)
        for index, result in enumerate(exchange.results):
            record_step(session, record, row, result, said="" if index else exchange.text)
        return row


def record_step(session: Session, record: Record, attempt: Attempt, result: ToolResult, said: str = "") -> None:
    name, arguments = result.call.name[:100], result.call.arguments[:LONGEST_ARGUMENTS]
    attempt.steps.create(said=said, name=name, arguments=arguments, failed=result.failed, result=result.text)
    turn = record.turn_named((attempt.key, attempt.reask))
    # A person who holds a seat must not see into a blind round.
    hidden = turn and turn.withheld and any(seat.kind == HUMAN for seat in record.setup.seats)
    shown = None if hidden else arguments
    emit(session, events.ToolCalled(**turn_fields(attempt), tool=name, arguments=shown, failed=result.failed))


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
