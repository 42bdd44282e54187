from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest
from rooms.access import readable_notices, session_to_read
from rooms.actions.notices import mark_read, mark_watched
from rooms.models import Notice

SHOWN = 100


@login_required
@never_cache
def inbox(request: UserRequest) -> HttpResponse:
    notices = list(readable_notices(request.user).select_related("session__room").order_by("-pk")[:SHOWN])
    mark_read(request.user.notices.filter(pk__lte=notices[0].pk if notices else 0))
    return render(request, "rooms/inbox.html", {"notices": notices})


@login_required
@require_POST
def unread(request: UserRequest) -> HttpResponse:
    """Lists the unread notices, for every page to poll. Those of the session in `watching` are marked as read."""
    if session_id := request.POST.get("watching"):
        watched = request.user.notices.filter(session=session_to_read(request.user, session_id))
        mark_watched(watched.exclude(kind=Notice.Kind.TURN) if request.POST.get("in_chat") else watched)
    notices = readable_notices(request.user).filter(read=False).select_related("session__room").order_by("-pk")[:SHOWN]
    shown = [
        {"id": each.pk, "title": each.get_kind_display(), "topic": str(each), "url": each.get_absolute_url()}
        for each in notices
    ]
    return JsonResponse({"notices": shown})
