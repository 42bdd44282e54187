"""Adds up what calls reserve and what they cost, for their session and for the member who pays."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Self

from django.utils import timezone

from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.db.writes import update
from personas.providers.billing import output_after_hanging_up
from personas.providers.types import Usage
from rooms.models import Attempt, MonthlyUsage, Session, Spending
from rooms.planning.caps import this_month


@dataclass(frozen=True)
class Reserved:
    """The most that a call in progress can come to. An attempt's fields have these names, after `reserved_`."""

    input: int = 0
    output: int = 0
    input_usd: Decimal = Decimal(0)
    output_usd: Decimal = Decimal(0)
    priced: bool = True
    pace: int | None = None  # as in `billing.hidden_tokens_per_second`
    since: datetime | None = None

    @classmethod
    def by(cls, attempt: Attempt) -> Self:
        return cls(**{name: getattr(attempt, f"reserved_{name}") for name in cls.__dataclass_fields__})

    @property
    def columns(self) -> dict[str, object]:
        return {f"reserved_{name}": value for name, value in vars(self).items()}

    @property
    def tokens(self) -> int:
        return self.input + self.output

    @property
    def usd(self) -> Decimal:
        return self.input_usd + self.output_usd

    def if_abandoned(self) -> Usage | None:
        """Estimates what the provider may bill if the call is cancelled now, since its own count will never come."""
        if not self.output:
            return None
        seconds = (timezone.now() - self.since).total_seconds() if self.since else 0
        output = output_after_hanging_up(self.output, max(seconds, 0), self.pace)
        usd = self.input_usd + self.output_usd * output / self.output
        return Usage(self.input, output, usd=usd if self.priced else None, estimated=True)


def reserve(session: Session, attempt: Attempt) -> None:
    reserved = Reserved.by(attempt)
    session.reserved_tokens += reserved.tokens
    session.reserved_usd += reserved.usd


def charge(session: Session, attempt: Attempt, usage: Usage | None) -> None:
    """Releases an attempt's reservation, and charges its usage."""
    reserved = Reserved.by(attempt)
    session.reserved_tokens -= reserved.tokens
    session.reserved_usd -= reserved.usd
    if usage:
        pay(session, attempt.model, usage)
        if not usage.estimated:
            session.last_input_tokens = usage.input_tokens


def pay(session: Session, model: str, usage: Usage) -> None:
    """Adds a call's usage to the session's totals and to its member's month."""
    add(session, usage)
    session.priced_usd += usage.usd or 0
    lock_until_commit(f"member {session.started_by_id}")  # two stops would otherwise take the models' rows in any order
    add_to_the_month(session.started_by_id, model, usage)


def add(spending: Spending, usage: Usage) -> None:
    spending.input_tokens += usage.input_tokens
    spending.output_tokens += usage.output_tokens
    spending.cached_tokens += usage.cached_tokens
    spending.estimated |= usage.estimated
    spending.usd = None if spending.usd is None or usage.usd is None else spending.usd + usage.usd


def add_to_attempt(attempt: Attempt, usage: Usage) -> None:
    add(attempt, usage)
    if usage.reasoning_tokens or not usage.estimated:
        attempt.reasoning_tokens = max(attempt.reasoning_tokens or 0, usage.reasoning_tokens)


def add_to_the_month(user_id: int | None, model: str, usage: Usage) -> None:
    key = {"user_id": user_id, "month": this_month(), "model": model}
    amounts: dict[str, int | Decimal] = {"unpriced_calls": 1} if usage.usd is None else {"usd": usage.usd}
    amounts |= {"calls": 1, "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
    if usage.estimated and usage.usd:
        amounts["estimated_usd"] = usage.usd
    while not update(MonthlyUsage, key, amounts, add=True):
        MonthlyUsage.objects.bulk_create([MonthlyUsage(**key)], ignore_conflicts=True)
