from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import NotFound
from meetingroom.lib.links import absolute_url
from rooms import access
from rooms.actions.notices import mark_watched
from rooms.actions.sent import requests_for
from rooms.pages.changes import Place, Renderings
from rooms.pages.controls import Controls
from rooms.pages.session_view import SessionView

_OF_THE_THREAD = ("room", "position", "topic", "forked_after", "decision", "status", "end_reason", "verdict")


@login_required
@never_cache
def room_page(request: UserRequest, room_id: UUID) -> HttpResponse:
    room = access.room_to_read(request.user, room_id)
    session = room.sessions.filter(position=_number(request, "session", 1)).first()
    context = {"room": room, "may_take_over": access.may_take_over(request.user, room)}
    if session is None:
        if room.sessions.exists():
            raise NotFound
        return render(request, "rooms/no_sessions.html", context)
    mark_watched(request.user.notices.filter(session=session))
    thread = (
        room.sessions.select_related("forked_from").order_by("position").only(*_OF_THE_THREAD, "forked_from__position")
    )
    return render(request, "rooms/room.html", {**context, **_context(request, SessionView(session)), "thread": thread})


@login_required
@never_cache
def changes(request: UserRequest, session_id: UUID) -> HttpResponse:
    """Gives a page what its socket does not: the outcome, and everything while the socket is down."""
    context = _context(request, view := SessionView(access.session_to_read(request.user, session_id)))
    place, shown = Place(absolute_url(request), "chat" in request.GET), max(_number(request, "shown", 0), 0)
    rendering = Renderings(view).of(context["controls"], place, shown, view.posted_count)
    outcome = {"outcome": render_to_string("rooms/parts/outcome.html", context, request)} if rendering.end else {}
    return JsonResponse({"regions": {**rendering.regions, **outcome}, "messages": rendering.messages})


@login_required
def compare(request: UserRequest, session_id: UUID, other_id: UUID) -> HttpResponse:
    sessions = [access.session_to_read(request.user, each) for each in (session_id, other_id)]
    return render(request, "rooms/compare.html", {"views": list(map(SessionView, sessions))})


@login_required
@never_cache
def review_page(request: UserRequest, session_id: UUID) -> HttpResponse:
    view = SessionView(access.session_to_read(request.user, session_id))
    if view.review is None:
        raise NotFound
    return render(request, "rooms/review.html", {"session": view.session, "view": view})


@login_required
def requests_page(request: UserRequest, session_id: UUID, number: int) -> HttpResponse:
    message = access.message_to_read(request.user, session_id, number)
    calls = Paginator(requests_for(message), 1).get_page(request.GET.get("page"))
    return render(request, "rooms/requests.html", {"message": message, "page": calls})


def _context(request: UserRequest, view: SessionView) -> dict[str, Any]:
    controls = Controls.for_user(view, request.user)
    return {
        "session": view.session,
        "server_url": absolute_url(request),
        "view": view,
        "controls": controls,
        "may_steer": controls.rights.steers,
    }


def _number(request: UserRequest, name: str, default: int) -> int:
    try:
        return int(request.GET.get(name, default))
    except ValueError:
        raise NotFound from None
