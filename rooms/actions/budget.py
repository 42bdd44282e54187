"""Enforces a session's hard caps.

Each call first reserves its input and its output limit, and enough is kept back for the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_UP, Decimal
from functools import partial

from django.db.models import Q, Sum
from django.db.models.functions import Now
from django.utils import timezone

from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Invalid
from meetingroom.lib.wording import usd
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Effort, Price
from rooms.actions.attempts import abandon_attempts, open_attempts
from rooms.actions.leases import Lease, locked_with_lease
from rooms.actions.log import emit
from rooms.actions.progress import apply_steering
from rooms.actions.spending import Reserved
from rooms.models import AGENT, MODEL, Attempt, Seat, Session, Waiter
from rooms.planning import reasoning
from rooms.planning.caps import apply_team_caps, spent_this_month
from rooms.protocol.budget import CLOSING_TOKENS, FREE, SHORTEST_OUTPUT, TOKENS, Rate, affordable_output
from rooms.protocol.formats import format_named
from rooms.protocol.transcript import Exhausted, WrapUp
from rooms.record import Record, add_control
from rooms.types import events
from rooms.types.states import Status

SHARE_OF_TIME_KEPT, MOST_SECONDS_KEPT = 0.25, 180
AMPLE_OUTPUT = 8192  # beside twice the reasoning that is expected
_SMALLEST = Decimal("1e-8")


@dataclass(frozen=True)
class CallCost:
    """The most that a call can cost, in tokens and dollars."""

    input_tokens: int
    output_tokens: int
    price: Price | None
    pace: int | None = None  # as in `billing.hidden_tokens_per_second`

    @property
    def rate(self) -> Rate:
        return _rate(self.price.dearest_input, self.price.output) if self.price else FREE

    def reserved(self, taken: int, limit: int, since: datetime) -> Reserved:
        costs = (self.rate.cost(*counts).quantize(_SMALLEST, ROUND_UP) for counts in ((taken, 0), (0, limit)))
        return Reserved(taken, limit, next(costs), next(costs), bool(self.price), self.pace, since)


NO_CALL = CallCost(0, 0, None)


@dataclass(frozen=True)
class Cap:
    """What is left under one cap, with the rates of this call and of the one that writes the result."""

    name: str
    left: Decimal
    held: Decimal  # by calls in progress, and so not left
    rate: Rate
    closer: Rate


def reserve_for_call(session: Session, record: Record, seat: Seat, cost: CallCost) -> Reserved | None:
    """Works out what a turn's call may reserve, lowering its output limit to fit every cap.

    Returns None if it must wait for other calls, or if the session was cut short instead. May raise a `ProviderError`.
    """
    if cost == NO_CALL:
        return Reserved()
    try:
        monthly = apply_team_caps(session, [] if cost.price else [seat.model])
    except Invalid as error:  # the cap, or the model, has come since the start
        raise ProviderError(Fault.PERMANENT, error.problem) from None
    # A provider may count more than we estimate, so its last count is the floor.
    taken, limit = max(cost.input_tokens, session.last_input_tokens), cost.output_tokens
    thinks, closer = reasoning.expected(session, seat), _closing_seat(record, MODEL)
    ample = limit if _may_reserve_all(record, seat, cost) else AMPLE_OUTPUT + 2 * thinks
    if closer and not reasoning.is_known(session, closer):  # it may turn out to need as much as this call does
        ample = min(ample, CLOSING_TOKENS + 2 * thinks)
    # The result is worth a try with less, since nothing else is left to spend on.
    least = SHORTEST_OUTPUT + (thinks * 2 // 3 if record.is_ending else thinks)
    sharing, closing = _yet_to_reserve(session, record), _closing_tokens(session, closer)
    for cap in caps_on(session, monthly, closer, cost.rate):
        afford = partial(affordable_output, cap.left, cap.rate, cap.closer, input_tokens=taken, closing=closing)
        # Seats that reason take turns sooner than share so little that each one's thought is cut off.
        share = afford(wanted=2 * limit, least=SHORTEST_OUTPUT + 2 * thinks, sharing=sharing)
        share = share or afford(wanted=2 * limit, least=min(limit, least))
        if not (limit := min(limit, share, max(ample, share // 2))):
            if not _others_hold_reservations(session, of_the_member=monthly is not None):
                _run_out(session, record, cap.name)
            return None
    return cost.reserved(taken, limit, timezone.now())


def can_afford(session: Session, record: Record, seat: Seat, cost: CallCost, *, calls: int) -> bool:
    """Whether the budget covers `calls` more calls, each with 1.5 times this one's input.

    What other calls have reserved counts as available, since most of it is given back.
    """
    closer, least = _closing_seat(record, MODEL), SHORTEST_OUTPUT + reasoning.expected(session, seat)
    taken, closing = cost.input_tokens * 3 // 2, _closing_tokens(session, closer)
    return all(
        affordable_output(
            cap.left + cap.held,
            cap.rate,
            cap.closer,
            input_tokens=taken,
            wanted=least,
            least=least,
            sharing=calls,
            closing=closing,
        )
        for cap in caps_on(session, apply_team_caps(session), closer, cost.rate)
    )


def _may_reserve_all(record: Record, seat: Seat, cost: CallCost) -> bool:
    """Whether the call may reserve all that it can afford.

    Otherwise half is kept back, since an interrupted call is charged its whole reservation, which would end the
    session.
    """
    needs_it = seat.raised_limit or seat.max_output_tokens or seat.effort in (Effort.MEDIUM, Effort.HIGH)
    return bool(needs_it or record.is_ending or cost.pace is not None)


def _yet_to_reserve(session: Session, record: Record) -> int:
    due = sum(turn.seat.kind == MODEL for turn in record.due)
    return max(due - sum(bool(each.reserved_output) for each in open_attempts(session)), 1) if due > 1 else 1


def _closing_tokens(session: Session, closer: Seat | None) -> int:
    tokens = CLOSING_TOKENS + (reasoning.expected(session, closer) * 3 // 2 if closer else 0)
    return min(tokens, closer.max_output_tokens or tokens) if closer else tokens


def seconds_left(session: Session, record: Record) -> float | None:
    """Returns the seconds until the discussion must wrap up or, after that, until the end.

    None if no clock is running.
    """
    if session.max_minutes is None or session.wake_at is None:
        return None
    allowed = session.max_minutes * 60
    kept = min(allowed * SHARE_OF_TIME_KEPT, MOST_SECONDS_KEPT) if _closing_seat(record, MODEL, AGENT) else 0
    return allowed - kept - session.seconds_used()


def run_out_of_time(lease: Lease) -> None:
    """Wraps up or ends the session if its time is used up."""
    with locked_with_lease(lease) as session:
        record = lease.record_of(session)
        if (left := seconds_left(session, record)) is not None and left <= 0:
            cap = f"budget of {session.max_minutes:g} min"
            _run_out(session, record, cap, wholly=not _closing_seat(record, MODEL, AGENT))


def caps_on(session: Session, monthly: Decimal | None, closer: Seat | None, rate: Rate) -> Iterator[Cap]:
    """Yields the caps that apply to the session: its tokens, its dollars, and its member's monthly cap."""
    closer_rate = _rate(closer.input_price, closer.output_price) if closer else FREE
    if session.max_tokens is not None:
        left = Decimal(session.max_tokens - session.tokens - session.reserved_tokens)
        yield Cap(
            f"budget of {session.max_tokens:,} tokens",
            left,
            Decimal(session.reserved_tokens),
            TOKENS,
            TOKENS if closer else FREE,
        )
    if session.max_usd is not None:
        left = session.max_usd - session.priced_usd - session.reserved_usd
        yield Cap(f"budget of {usd(session.max_usd)}", left, session.reserved_usd, rate, closer_rate)
    if monthly is not None and (member := session.started_by_id):
        lock_until_commit(f"member {member}")
        spending = Session.objects.filter(~Q(status=Status.FINISHED) | Q(held_call__isnull=False), started_by=member)
        reserved = spending.aggregate(usd=Sum("reserved_usd", default=0))["usd"]
        yield Cap(
            f"monthly cap of {usd(monthly)}", monthly - reserved - spent_this_month(member), reserved, rate, closer_rate
        )


def _closing_seat(record: Record, *kinds: str) -> Seat | None:
    """Returns the seat that is yet to write the result, unless it is doing so now."""
    role = format_named(record.setup.format).roles[0]
    leads = record.setup.having(role.name) if role.closes and not record.is_ending else []
    waiting = [lead for lead in leads if lead.kind in kinds and lead.id not in record.transcript.skipped]
    return record.seats[waiting[0].id] if waiting else None


def _rate(input_price: Decimal | None, output_price: Decimal | None) -> Rate:
    return Rate((input_price or Decimal(0)) / 10**6, (output_price or Decimal(0)) / 10**6)


def _others_hold_reservations(session: Session, *, of_the_member: bool) -> bool:
    calls = Attempt.objects.filter(state=Attempt.State.OPEN, session__lease_until__gt=Now(), reserved_output__gt=0)
    if of_the_member:
        member = session.started_by_id
        after_the_end = Waiter.objects.filter(until__gt=Now(), seat__session__held_call__isnull=False)
        return (
            calls.filter(session__started_by=member).exists()
            or after_the_end.filter(seat__session__started_by=member).exists()
        )
    return calls.filter(session=session.pk).exists()


def _run_out(session: Session, record: Record, cap: str, *, wholly: bool = False) -> None:
    reason = f"The {cap} was reached, so the session ended early."
    if session.estimated and not wholly:
        reason += " Calls that were cut off, or gave no counts, were counted at the most that they may cost."
    add_control(session, Exhausted(reason) if wholly or record.is_ending else WrapUp(reason, for_budget=True))
    abandon_attempts(session, reason)
    session.interruptions += 1
    emit(session, events.SessionWrappingUp(reason=reason))
    apply_steering(session, reason)
