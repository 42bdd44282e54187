from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import render

from meetingroom.accounts.auth import UserRequest
from rooms.access import readable_sessions
from rooms.models import Defaults, Session
from rooms.pages.starting import start_form

ROOMS_PER_PAGE = 30


@login_required
def room_list(request: UserRequest) -> HttpResponse:
    """Lists each room by its latest session. A member's own chats are listed on the Ask page instead."""
    later = Session.objects.filter(room=OuterRef("room"), position__gt=OuterRef("position"))
    latest = (
        readable_sessions(request.user).filter(~Exists(later)).exclude(room__is_chat=True, room__owner=request.user)
    )
    latest = latest.filter(internal=False).defer("brief", "scenario_source", "result")
    rows = latest.select_related("room__owner").prefetch_related("seats").order_by("-pk")
    page = Paginator(rows, ROOMS_PER_PAGE).get_page(request.GET.get("page"))
    form = start_form(request.user) if request.user.can_write else None
    is_setting_up = request.user.is_admin and Defaults.current().setup_step
    return render(request, "rooms/list.html", {"page": page, "form": form, "is_setting_up": is_setting_up})
