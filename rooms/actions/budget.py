"""Hard caps. Each call first reserves its input and its output limit, and enough is kept back for the result."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, Sum
from django.db.models.functions import Now

from meetingroom.lib.errors import OverQuota
from meetingroom.lib.locks import lock_until_commit
from meetingroom.lib.wording import usd
from personas.providers.types import Price, Usage
from rooms.actions.attempts import abandon_attempts
from rooms.actions.leases import Lease, under
from rooms.actions.log import emit, locked
from rooms.actions.progress import settle_after_steering
from rooms.actions.spending import pay, spent_this_month
from rooms.models import AGENT, MODEL, Attempt, Seat, Session, Status, Waiter
from rooms.planning.caps import cover_unpriced
from rooms.protocol.budget import FREE, TOKENS, Rate, affordable_output
from rooms.protocol.formats import format_named
from rooms.protocol.transcript import Exhausted, WrapUp
from rooms.record import Record, add_control

SHARE_OF_TIME_KEPT, MOST_SECONDS_KEPT = 0.25, 180
_SMALLEST = Decimal("1e-8")


@dataclass(frozen=True)
class Quote:
    """What a call would take."""

    input_tokens: int
    output_tokens: int
    price: Price | None

    @property
    def rate(self) -> Rate:
        return _rate(self.price.input, self.price.output) if self.price else FREE


@dataclass(frozen=True)
class _Cap:
    name: str
    left: Decimal
    rate: Rate
    closer: Rate


def reservation(session: Session, record: Record, quote: Quote) -> dict[str, int | Decimal] | None:
    """An attempt's reserved fields. None if it must wait for other calls, or if the session was cut short instead."""
    if not quote.output_tokens:
        return {}  # no call will be made
    # A provider may count more than we estimate, so its last count is the floor.
    taken, limit = max(quote.input_tokens, session.last_input_tokens), quote.output_tokens
    rate = quote.rate
    for cap in _caps(session, _closer(record, MODEL), rate):
        limits = (
            affordable_output(cap.left, cap.rate, cap.closer, input_tokens=taken, wanted=limit, sharing=sharing)
            for sharing in (sum(turn.seat.kind == MODEL for turn in record.due), 1)
        )
        if not (limit := next(filter(None, limits), 0)):
            if not _others_hold_reservations(session):
                _run_out(session, record, cap.name)
            return None
    return {
        "reserved_input": taken,
        "reserved_output": limit,
        "reserved_input_usd": rate.cost(taken, 0).quantize(_SMALLEST),
        "reserved_output_usd": rate.cost(0, limit).quantize(_SMALLEST),
    }


def reserve_after_the_end(session_id: UUID, model: str, quote: Quote, *, later_input: int, least_output: int) -> Quote:
    """For a call that is no turn, with `later_input` tokens still to come in others. May raise a `Refusal`."""
    with locked(session_id) as session:
        cover_unpriced(session, [] if quote.price else [model])
        limit = quote.output_tokens
        for cap in _caps(session, None, quote.rate):
            taken = quote.input_tokens + later_input
            limit = affordable_output(cap.left, cap.rate, FREE, input_tokens=taken, wanted=limit, sharing=1)
            if limit < min(least_output, quote.output_tokens):
                raise OverQuota(f"It does not fit into what is left of the {cap.name}.")
        _hold(session, granted := Quote(quote.input_tokens, limit, quote.price), 1)
        return granted


def pay_after_the_end(session_id: UUID, model: str, granted: Quote, usage: Usage | None) -> None:
    with locked(session_id) as session:
        _hold(session, granted, -1)
        if usage:
            pay(session, model, usage)


def _hold(session: Session, quote: Quote, sign: int) -> None:
    usd = quote.rate.cost(quote.input_tokens, quote.output_tokens).quantize(_SMALLEST)
    session.reserved_tokens = max(session.reserved_tokens + sign * (quote.input_tokens + quote.output_tokens), 0)
    session.reserved_usd = max(session.reserved_usd + sign * usd, Decimal(0))


def seconds_left(session: Session, record: Record) -> float | None:
    """Until the discussion must make way for the result or, after that, until the end."""
    if session.max_minutes is None or session.wake_at is None:
        return None
    allowed = session.max_minutes * 60
    kept = min(allowed * SHARE_OF_TIME_KEPT, MOST_SECONDS_KEPT) if _closer(record, MODEL, AGENT) else 0
    return allowed - kept - session.seconds_used()


def run_out_of_time(lease: Lease) -> None:
    with under(lease) as session:
        record = lease.record_of(session)
        if (left := seconds_left(session, record)) is not None and left <= 0:
            _run_out(
                session, record, f"budget of {session.max_minutes:g} min", wholly=not _closer(record, MODEL, AGENT)
            )


def _caps(session: Session, closer: Seat | None, rate: Rate) -> Iterator[_Cap]:
    closer_rate = _rate(closer.input_price, closer.output_price) if closer else FREE
    if session.max_tokens is not None:
        left = Decimal(session.max_tokens - session.tokens - session.reserved_tokens)
        yield _Cap(f"budget of {session.max_tokens:,} tokens", left, TOKENS, TOKENS if closer else FREE)
    if session.max_usd is not None:
        left = session.max_usd - session.priced_usd - session.reserved_usd
        yield _Cap(f"budget of {usd(session.max_usd)}", left, rate, closer_rate)
    if session.monthly_usd is not None and (member := session.started_by_id):
        lock_until_commit(f"member {member}")
        in_a_call = Q(pk__in=Waiter.objects.filter(until__gt=Now()).values("seat__session"))  # after its end
        spending = Session.objects.filter(~Q(status=Status.FINISHED) | in_a_call, started_by=member)
        reserved = spending.aggregate(usd=Sum("reserved_usd", default=0))["usd"]
        left = session.monthly_usd - reserved - spent_this_month(member)
        yield _Cap(f"monthly cap of {usd(session.monthly_usd)}", left, rate, closer_rate)


def _closer(record: Record, *kinds: str) -> Seat | None:
    """The seat that is yet to write the result, unless it is doing so now."""
    role = format_named(record.setup.format).roles[0]
    leads = record.setup.having(role.name) if role.closes and not record.is_ending else []
    waiting = [lead for lead in leads if lead.kind in kinds and lead.id not in record.transcript.skipped]
    return record.seats[waiting[0].id] if waiting else None


def _rate(input_price: Decimal | None, output_price: Decimal | None) -> Rate:
    return Rate((input_price or Decimal(0)) / 10**6, (output_price or Decimal(0)) / 10**6)


def _others_hold_reservations(session: Session) -> bool:
    calls = Attempt.objects.filter(state=Attempt.State.OPEN, session__lease_until__gt=Now(), reserved_output__gt=0)
    if session.monthly_usd is not None:
        return calls.filter(session__started_by=session.started_by_id).exists()
    return calls.filter(session=session.pk).exists()


def _run_out(session: Session, record: Record, cap: str, *, wholly: bool = False) -> None:
    reason = f"The {cap} was reached, so the session ended early."
    add_control(session, Exhausted(reason) if wholly or record.is_ending else WrapUp(reason, for_budget=True))
    abandon_attempts(session, reason)
    session.interruptions += 1
    emit(session, "session.wrapping_up", reason=reason)
    settle_after_steering(session, reason)
