"""Handles the room page's buttons. The page hears of their effect as events, like every other watcher."""

from contextlib import suppress
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, QueryDict
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import Conflict, Invalid, NotFound
from meetingroom.lib.validation import validate, validate_form
from rooms.access import seat_to_speak, seat_to_steer, session_to_steer
from rooms.actions import direction, steering
from rooms.actions.plain import STEERING_ACTIONS
from rooms.actions.turns import post_as_person
from rooms.protocol.fields import ObjectionFields
from rooms.types.requests import BossMessage, Overruling, SeatChange, SeatMessage


@login_required
@require_POST
def steer(request: UserRequest, session_id: UUID, action: str) -> HttpResponse:
    by, id_ = request.user, session_to_steer(request.user, session_id).pk
    if action == "boss":
        direction.send_boss_message(id_, validate_form(BossMessage, request.POST), by=by)
    elif action == "overrule":
        steering.overrule(id_, request.POST.get("objection", ""), validate_form(Overruling, request.POST).reason, by=by)
    elif action in STEERING_ACTIONS:
        STEERING_ACTIONS[action](id_, by)
    else:
        raise NotFound
    return HttpResponse(status=204)


@login_required
@require_POST
def change_model(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    seat = seat_to_steer(request.user, session_id, seat_id)
    model, was_stuck = validate_form(SeatChange, request.POST).model, seat.stuck
    others = list(seat.session.seats.filter(model=seat.model).exclude(pk=seat.pk)) if "all" in request.POST else []
    steering.change_model(seat, model, by=request.user)
    for each in others:
        with suppress(Conflict):  # it was skipped
            steering.change_model(each, model, by=request.user)
    if was_stuck:
        steering.resume_unless_stuck(session_id)
    return HttpResponse(status=204)


@login_required
@require_POST
def skip_seat(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    seat = seat_to_steer(request.user, session_id, seat_id)
    was_stuck = seat.stuck
    steering.skip_seat(seat, by=request.user)
    if was_stuck:
        steering.resume_unless_stuck(session_id)
    return HttpResponse(status=204)


@login_required
@require_POST
def speak(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    post_as_person(seat_to_speak(request.user, session_id, seat_id), _said(request.POST), by=request.user)
    return HttpResponse(status=204)


def _said(form: QueryDict) -> SeatMessage:
    names = ObjectionFields.model_fields
    rows = (dict(zip(names, row, strict=True)) for row in zip(*map(form.getlist, names), strict=False))
    raised = [row for row in rows if any(text.strip() for name, text in row.items() if name != "severity")]
    if not all(row["title"].strip() for row in raised):
        raise Invalid("An objection lacks its first line. Say what is wrong, or empty its other fields.")
    closes = (each.partition(" ") for each in form.getlist("closes") if each)
    places = [letter for letter in form.getlist("ranking") if letter]
    fields = {
        **{name: form.get(name) or None for name in ("turn", "accepts")},
        "content": _with_joins(form) if "same" in form else form.get("content") or None,
        "conclusion": form.get("choice") or form.get("conclusion") or None,
        "objections": raised,
        "closes": [{"id": id_, "resolution": resolution} for id_, _, resolution in closes],
        "ranking": [] if "abstains" in form else places or None,
    }
    return validate(SeatMessage, fields)


def _with_joins(form: QueryDict) -> str:
    """Writes the positions that a chair has joined as marker lines, after their remarks."""
    joins = [f"MERGE: {pair}" for pair in form.getlist("same") if pair]
    return "\n\n".join([form.get("content", ""), *joins]).strip() or "They differ."
