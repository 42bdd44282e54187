"""Works out a session's caps. The team's are read at every call, so that lowering one affects every session."""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal

from django.db.models import IntegerField, Sum
from django.utils import timezone

from meetingroom.accounts.models import User
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import Invalid, OverQuota
from meetingroom.lib.wording import usd
from rooms.models import Defaults, MonthlyCap, MonthlyUsage, Seat, Session
from rooms.planning.reasoning import expected
from rooms.planning.seating import SeatBuilder
from rooms.protocol.budget import CLOSING_TOKENS, SHORTEST_OUTPUT
from rooms.types.requests import BudgetSpec

_DEFAULTS = Prepared(Defaults.objects.order_by("pk").only("session_usd", "session_tokens", "monthly_usd"))
_OWN_CAP = Prepared(MonthlyCap.objects.filter(user=Argument("user", IntegerField)).values_list("usd"))
_ENTER_A_PRICE = "An admin can enter a price on the provider's page."


def set_caps(
    session: Session, budget: BudgetSpec, user: User | None, builder: SeatBuilder, seats: Sequence[Seat]
) -> None:
    session.max_usd_given, session.max_tokens_given = budget.usd is not None, budget.tokens is not None
    session.max_usd, session.max_tokens, session.max_minutes = budget.usd, budget.tokens, budget.minutes
    session.started_by, session.reasoning = user, builder.reasoning
    cap = apply_team_caps(session, builder.unpriced)
    least = max((_least_cost(session, seat) for seat in seats), default=0)
    if least and session.max_usd == 0:
        paid = ", ".join(sorted({seat.model for seat in seats if _least_cost(session, seat)}))
        raise Invalid(f"A cap of $0 allows only free models, and not {paid}.", "budget", "usd")
    if user and least and cap is not None and cap - (spent := spent_this_month(user.pk)) < least:
        problem = f"You have spent {usd(spent)} of this month's {usd(cap)}, which leaves too little for a session."
        raise OverQuota(f"{problem} An admin can raise your cap.")


def apply_team_caps(session: Session, unpriced: Collection[str] = ()) -> Decimal | None:
    """Lowers the caps that are only the defaults to what those are now. Returns the monthly cap of whoever pays.

    `unpriced` are models of unknown price, which a cap in dollars cannot limit, so they get the default cap in tokens.
    They are refused under a cap in dollars that was given or is zero, and under a monthly cap.
    """
    defaults = _defaults()
    if not session.max_usd_given and defaults.session_usd is not None:
        session.max_usd = min(
            defaults.session_usd, defaults.session_usd if session.max_usd is None else session.max_usd
        )
    if not session.max_tokens_given and session.max_tokens and defaults.session_tokens is not None:
        session.max_tokens = min(session.max_tokens, defaults.session_tokens)
    monthly = monthly_cap(session.started_by_id, defaults)
    if unpriced:
        _refuse_under_a_cap_in_dollars(session, unpriced, monthly)
        if session.max_tokens is None:
            session.max_tokens, session.max_tokens_given = defaults.session_tokens, False
    return monthly


def _refuse_under_a_cap_in_dollars(session: Session, unpriced: Collection[str], monthly: Decimal | None) -> None:
    problem = f"The price of {', '.join(sorted(unpriced))} is unknown, so"
    if session.max_usd_given or session.max_usd == 0:
        remedy = f"Cap the tokens instead. {_ENTER_A_PRICE}" if session.max_usd_given else _ENTER_A_PRICE
        raise Invalid(f"{problem} a cap in dollars cannot be kept. {remedy}", "budget", "usd")
    if monthly is not None:
        raise Invalid(f"{problem} a monthly cap cannot be kept. {_ENTER_A_PRICE}", "model")


def monthly_cap(user_id: int | None, defaults: Defaults | None = None) -> Decimal | None:
    if user_id is None:
        return None
    cap: Decimal | None = own[0] if (own := _OWN_CAP.column(user=user_id)) else (defaults or _defaults()).monthly_usd
    return cap


def _defaults() -> Defaults:
    return next(iter(_DEFAULTS.instances()), None) or Defaults()


def _least_cost(session: Session, seat: Seat) -> Decimal:
    tokens = CLOSING_TOKENS + SHORTEST_OUTPUT
    written = tokens + expected(session, seat)
    return Decimal(tokens * (seat.input_price or 0) + written * (seat.output_price or 0)) / 10**6


def this_month() -> date:
    return timezone.now().date().replace(day=1)


def spent_this_month(user_id: int) -> Decimal:
    rows = MonthlyUsage.objects.filter(user=user_id, month=this_month())
    return Decimal(rows.aggregate(usd=Sum("usd", default=0))["usd"])


def describe_caps(session: Session, priced: bool = True) -> str:
    limits = [
        usd(session.max_usd) if session.max_usd is not None and priced else "",
        f"{session.max_tokens:,} tokens" if session.max_tokens else "",
        f"{session.max_minutes:g} min" if session.max_minutes else "",
    ]
    return " or ".join(filter(None, limits))
