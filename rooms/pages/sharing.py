from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url, command_for_colleagues
from meetingroom.lib.validation import validate
from rooms.access import room_to_manage, why_not_to_publish
from rooms.actions import sharing
from rooms.models import Room
from rooms.types.requests import RoomChange
from rooms.types.states import Visibility


@login_required
def share_page(request: UserRequest, room_id: UUID) -> HttpResponse:
    room, error = room_to_manage(request.user, room_id), None
    if request.method == "POST":
        try:
            _apply(request.POST, room, request.user)
            return redirect("share_room", room.pk)
        except Invalid as refusal:
            error = refusal
    link = absolute_url(request, room.get_absolute_url())
    context = {
        "room": room,
        "link": link,
        "command_for_colleagues": command_for_colleagues(request),
        "members": room.memberships.select_related("user").order_by("user__username"),
        "others": User.objects.filter(is_active=True).exclude(pk=request.user.pk).order_by("username"),
        "sessions": room.sessions.order_by("position").only("room", "position", "topic", "published", "evidence_count"),
        "why_not_to_publish": why_not_to_publish(request.user),
        "error": error,
    }
    return render(request, "rooms/share.html", context, status=422 if error else 200)


@login_required
@require_POST
def delete_room(request: UserRequest, room_id: UUID) -> HttpResponse:
    sharing.delete_room(room_to_manage(request.user, room_id))
    return redirect("room_list")


def _apply(data: QueryDict, room: Room, by: User) -> None:
    if name := data.get("add"):
        sharing.add_member(room, name, steers=data.get("right") == "steer", by=by)
    elif name := data.get("remove"):
        sharing.remove_member(room, name, by=by)
    elif (visibility := validate(RoomChange, {"visibility": data.get("visibility")}).visibility) == Visibility.PUBLIC:
        raise Invalid("Publish a session from its preview.")
    else:
        sharing.set_visibility(room, visibility, by=by)
