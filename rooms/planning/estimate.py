"""Estimates what a planned session may cost."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from math import inf

from meetingroom.lib.sizes import MOST_PICTURES
from meetingroom.lib.wording import usd
from personas.directory import local_notice
from rooms.documents.document import Kind
from rooms.documents.kinds import converted_kind
from rooms.files.showing import small_among
from rooms.models import AGENT, MODEL, Picture, RoomFile, Seat
from rooms.planning import reasoning
from rooms.planning.caps import describe_caps, monthly_cap, spent_this_month
from rooms.planning.plan import Plan
from rooms.protocol.forecast import forecast
from rooms.protocol.sides import unargued
from rooms.record import setup_of
from rooms.serialisers import budget_out
from rooms.tools.choosing import FILE_TOOLS, tools_of
from rooms.types.replies import Estimate, PlannedSeat
from rooms.types.requests import FileSpec

SCREENSHOT_TOKENS = 2000  # for a picture that comes with the request, and has not been read yet


def estimate_of(plan: Plan, inline: Sequence[FileSpec] = ()) -> Estimate:
    seats = dict(enumerate(plan.seats, 1))
    chosen = RoomFile.objects.filter(attachment__in=plan.attachments, in_folder=False).defer("text", "index")
    shown = [*(file for file in chosen if file.kind == Kind.DIFF), *small_among(chosen)]
    size = sum(file.size for file in shown) + sum(len(each.text or "") for each in inline)
    pictures = Picture.objects.filter(file__attachment__in=plan.attachments).defer("data")[:MOST_PICTURES]
    unread = sum(converted_kind(each.name, each.base64 or b"") is Kind.PICTURE for each in inline)
    seen = sum(each.tokens for each in pictures) + min(unread, MOST_PICTURES) * SCREENSHOT_TOKENS
    expected = forecast(setup_of(plan.session, seats), file_tokens=size // 3 + seen)
    tokens, thought, cost, if_they_reason = 0, 0, Decimal(0), defaultdict[str, Decimal](Decimal)
    is_cramped = False
    models = {id_: seat for id_, seat in seats.items() if seat.kind == MODEL}
    for id_, seat in models.items():
        each = reasoning.expected(plan.session, seat)
        is_cramped |= each >= (seat.max_output_tokens or inf)
        thinks = expected.turns[id_] * min(each, seat.max_output_tokens or each)
        taken, given = expected.input_tokens[id_], expected.output_tokens[id_] + thinks
        tokens, thought = tokens + taken + given, thought + thinks
        cost += (taken * (seat.input_price or 0) + given * (seat.output_price or 0)) / Decimal(10**6)
        if seat.output_price and not reasoning.is_known(plan.session, seat):
            if_they_reason[seat.model] += expected.turns[id_] * reasoning.ASSUMED[None] * seat.output_price / 10**6
    dollars = float(cost) if all(seat.input_price is not None for seat in models.values()) else None
    turns, tokens = expected.turns.total(), round(tokens, -2)
    of_reasoning = f" ({round(thought, -2):,} of reasoning)" if thought else ""
    text = f"Up to {turns} turn{'s' * (turns != 1)}: about {tokens:,} tokens{of_reasoning}, {usd(dollars)}."
    if if_they_reason and dollars is not None:
        unknown, more = " and ".join(sorted(if_they_reason)), sum(if_they_reason.values())
        text += f" Nobody has used {unknown} yet: with reasoning, expect about {usd(cost + more)}."
    if is_cramped:
        text += " The reasoning that is expected does not fit into max_output_tokens."
    if any(seat.kind == AGENT for seat in plan.seats):
        text += " Agents run on their own accounts, and are not counted."
    if any(set(tools_of(seat)) - set(FILE_TOOLS) for seat in models.values()):
        text += " Each use of a tool adds a call to that."
    elif plan.attachments or inline:
        text += " Reading files with tools adds to that."
    session = plan.session
    if limits := describe_caps(session, priced=dollars is not None):
        too_dear = (session.max_usd is not None and cost > session.max_usd) or tokens > (session.max_tokens or tokens)
        text += f" It stops at {limits}{', so it may end early' * too_dear}."
    if (member := session.started_by_id) and (cap := monthly_cap(member)) is not None:
        text += f" {usd(max(cap - spent_this_month(member), Decimal(0)))} is left of your monthly cap."
    text = f"{text} {unargued(plan.session.topic, [seat.side for seat in plan.seats if seat.side])}".strip()
    return Estimate(
        turns=turns,
        tokens=tokens,
        usd=dollars,
        budget=budget_out(plan.session),
        seats=list(map(_planned, plan.seats)),
        notices=list(filter(None, map(local_notice, plan.models))),
        text=text,
    )


def _planned(seat: Seat) -> PlannedSeat:
    named = {name: getattr(seat, name) or None for name in ("persona", "model", "fallback", "cli", "side")}
    computer = seat.agent.computer if seat.kind == AGENT else None
    return PlannedSeat(name=seat.name, role=seat.role, kind=seat.kind, computer=computer and computer.name, **named)
