from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import NotFound
from meetingroom.lib.links import absolute_url
from rooms import access
from rooms.actions.notices import mark_watched
from rooms.actions.sent import requests_for
from rooms.models import Session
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
    return render(request, "rooms/room.html", {**context, **_context(request, session, after=0), "thread": thread})


@login_required
@never_cache
def changes(request: UserRequest, session_id: UUID) -> HttpResponse:
    """Renders the messages after a number, and the page's other regions. The page asks on each event."""
    session = access.session_to_read(request.user, session_id)
    return render(request, "rooms/changes.html", _context(request, session, after=_number(request, "after", 0)))


@login_required
def compare(request: UserRequest, session_id: UUID, other_id: UUID) -> HttpResponse:
    sessions = [access.session_to_read(request.user, each) for each in (session_id, other_id)]
    return render(request, "rooms/compare.html", {"views": [SessionView(each, request.user) for each in sessions]})


@login_required
@never_cache
def review_page(request: UserRequest, session_id: UUID) -> HttpResponse:
    view = SessionView(access.session_to_read(request.user, session_id), request.user)
    if view.review is None:
        raise NotFound
    return render(request, "rooms/review.html", {"session": view.session, "view": view})


@login_required
def requests_page(request: UserRequest, session_id: UUID, number: int) -> HttpResponse:
    message = access.message_to_read(request.user, session_id, number)
    calls = Paginator(requests_for(message), 1).get_page(request.GET.get("page"))
    return render(request, "rooms/requests.html", {"message": message, "page": calls})


def _context(request: UserRequest, session: Session, after: int) -> dict[str, object]:
    view = SessionView(session, request.user, after)
    return {
        "session": session,
        "server_url": absolute_url(request),
        "in_chat": "chat" in request.GET,
        "view": view,
        "may_steer": view.may_steer,
    }


def _number(request: UserRequest, name: str, default: int) -> int:
    try:
        return int(request.GET.get(name, default))
    except ValueError:
        raise NotFound from None
