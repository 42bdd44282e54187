from collections.abc import Sequence
from decimal import Decimal
from typing import Self

from pydantic import BaseModel, Field

from meetingroom.lib.wording import usd
from rooms.actions.spending import spent_this_month
from rooms.actions.start import Plan
from rooms.files.documents import Kind
from rooms.files.showing import small_among
from rooms.models import AGENT, MODEL, RoomFile
from rooms.protocol.forecast import forecast
from rooms.protocol.sides import unargued
from rooms.record import setup_of
from rooms.schemas import BudgetOut
from rooms.specs import FileSpec
from rooms.templatetags.rooms import caps


class Estimate(BaseModel):
    """If every turn is taken, at the length that is asked for. Reasoning adds to it, and caching takes from it."""

    turns: int
    tokens: int
    usd: float | None = Field(description="Null when a price is unknown.")
    budget: BudgetOut
    text: str

    @classmethod
    def of(cls, plan: Plan, inline: Sequence[FileSpec] = ()) -> Self:
        seats = dict(enumerate(plan.seats, 1))
        chosen = RoomFile.objects.filter(attachment__in=plan.attachments, in_folder=False).defer("text", "index")
        shown = [*(file for file in chosen if file.kind == Kind.DIFF), *small_among(chosen)]
        size = sum(file.size for file in shown) + sum(len(each.text or "") for each in inline)
        expected = forecast(setup_of(plan.session, seats), file_tokens=size // 3)
        tokens, cost = 0, Decimal(0)
        models = {id_: seat for id_, seat in seats.items() if seat.kind == MODEL}
        for id_, seat in models.items():
            taken, given = expected.input_tokens[id_], expected.output_tokens[id_]
            tokens += taken + given
            cost += (taken * (seat.input_price or 0) + given * (seat.output_price or 0)) / Decimal(10**6)
        dollars = float(cost) if all(seat.input_price is not None for seat in models.values()) else None
        turns, tokens = expected.turns.total(), round(tokens, -2)
        text = f"Up to {turns} turn{'s' * (turns != 1)}: about {tokens:,} tokens, {usd(dollars)}."
        if any(seat.kind == AGENT for seat in plan.seats):
            text += " Agents run on their own accounts, and are not counted."
        if plan.attachments or inline:
            text += " Reading files with tools adds to that."
        if limits := caps(plan.session, priced=dollars is not None):
            text += f" It stops at {limits}."
        if (cap := plan.session.monthly_usd) is not None and (member := plan.session.started_by_id):
            text += f" {usd(cap - spent_this_month(member))} is left of your monthly cap."
        text = f"{text} {unargued(plan.session.topic, [seat.side for seat in plan.seats if seat.side])}".strip()
        return cls(turns=turns, tokens=tokens, usd=dollars, budget=BudgetOut.of(plan.session), text=text)
