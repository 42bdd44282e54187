"""Budgets a model call that is not a turn, such as an extraction's. Its reservation is kept on the session's row."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.utils import timezone
from pydantic import TypeAdapter

from meetingroom.lib.errors import NotFound, OverQuota
from personas.providers.types import Usage
from rooms.actions.budget import CallCost, caps_on
from rooms.actions.log import locked
from rooms.actions.spending import Reserved, pay
from rooms.models import Session
from rooms.planning.caps import apply_team_caps
from rooms.protocol.budget import FREE, affordable_output

_HELD = TypeAdapter(tuple[str, Reserved])  # with its model


def reserve_extra_call(session_id: UUID, model: str, cost: CallCost, *, later_input: int, least: int) -> Reserved:
    """Reserves budget for the call, lowering its output limit as far as `least`. May raise a `Refusal`.

    Room is left for `later_input` tokens, which are still to come in other calls.
    """
    give_up_held_call(session_id)  # only a crash, or a repeat of this call, leaves one
    with locked(session_id) as session:
        if session.started_by and not session.started_by.is_active:
            raise OverQuota(f"{session.started_by} would pay for it, and has been deactivated.")
        monthly = apply_team_caps(session, [] if cost.price else [model])
        limit, taken = cost.output_tokens, cost.input_tokens + later_input
        for cap in caps_on(session, monthly, None, cost.rate):
            limit = affordable_output(cap.left, cap.rate, FREE, input_tokens=taken, wanted=limit, least=least)
            if not limit:
                raise OverQuota(f"It does not fit into what is left of the {cap.name}.")
        reserved = cost.reserved(cost.input_tokens, limit, timezone.now())
        session.held_call = _HELD.dump_python((model, reserved), mode="json")
        session.reserved_tokens += reserved.tokens
        session.reserved_usd += reserved.usd
        return reserved


def pay_extra_call(session_id: UUID, reserved: Reserved, usage: Usage | None) -> None:
    """Releases the call's reservation, and charges what it used."""
    with locked(session_id) as session:
        _release(session, reserved.since, usage)


def give_up_held_call(session_id: UUID) -> None:
    """Charges the reserved call as abandoned, after it was cancelled or its process went away."""
    with suppress(NotFound), locked(session_id) as session:
        _release(session, None, None)


def _release(session: Session, since: datetime | None, usage: Usage | None) -> None:
    """Releases and charges the call that was reserved at `since`. With None, whichever is held counts as abandoned."""
    if session.held_call is None:
        return
    model, held = _HELD.validate_python(session.held_call)
    if since in (None, held.since):
        session.held_call = None
        session.reserved_tokens = max(session.reserved_tokens - held.tokens, 0)
        session.reserved_usd = max(session.reserved_usd - held.usd, Decimal(0))
        if usage := usage if since else held.if_abandoned():
            pay(session, model, usage)
