"""The room page's buttons. The page posts here and hears of the effect as events, like every other watcher."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.validation import validate
from rooms.access import seat_to_steer, session_to_steer
from rooms.actions import steering
from rooms.specs import SeatChange


@login_required
@require_POST
def pause(request: UserRequest, session_id: UUID) -> HttpResponse:
    steering.pause(session_to_steer(request.user, session_id).pk, by=request.user)
    return HttpResponse(status=204)


@login_required
@require_POST
def resume(request: UserRequest, session_id: UUID) -> HttpResponse:
    steering.resume(session_to_steer(request.user, session_id).pk)
    return HttpResponse(status=204)


@login_required
@require_POST
def stop(request: UserRequest, session_id: UUID) -> HttpResponse:
    steering.stop(session_to_steer(request.user, session_id).pk, by=request.user)
    return HttpResponse(status=204)


@login_required
@require_POST
def change_model(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    seat = seat_to_steer(request.user, session_id, seat_id)
    model = validate(SeatChange, {"model": request.POST.get("model")}).model
    for each in seat.session.seats.filter(model=seat.model) if "all" in request.POST else [seat]:
        steering.change_model(each, model, by=request.user)
    steering.resume_if_mended(session_id)
    return HttpResponse(status=204)


@login_required
@require_POST
def skip_seat(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    steering.skip_seat(seat_to_steer(request.user, session_id, seat_id), by=request.user)
    steering.resume_if_mended(session_id)
    return HttpResponse(status=204)
