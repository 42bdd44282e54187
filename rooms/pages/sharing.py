from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.actions import user_named
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib.db.editing import version_to_show
from meetingroom.lib.errors import Conflict, Invalid
from meetingroom.lib.links import absolute_url, command_for_colleagues
from meetingroom.lib.validation import validate
from rooms.access import room_to_manage, room_to_read, room_to_steer, why_not_to_publish
from rooms.actions import sharing
from rooms.holdings import holdings_of, people_in
from rooms.models import Room
from rooms.types.requests import RoomChange
from rooms.types.states import Visibility


@login_required
def share_page(request: UserRequest, room_id: UUID) -> HttpResponse:
    room, error = room_to_manage(request.user, room_id), None
    if request.method == "POST":
        if "confirmed" not in request.POST and (shut_out := _shut_out(request.POST, room)):
            return _ask_first(request, room, shut_out=sorted(shut_out))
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
def pass_room(request: UserRequest, room_id: UUID) -> HttpResponse:
    room, name = room_to_read(request.user, room_id), request.POST.get("to")
    sharing.pass_ownership(room, to := user_named(name) if name else request.user, by=request.user)
    messages.success(request, f"{to} now owns this room.")
    return redirect(room)


@login_required
def delete_room(request: UserRequest, room_id: UUID) -> HttpResponse:
    room = room_to_manage(request.user, room_id)
    if request.method != "POST":
        return _ask_first(request, room)
    sharing.delete_room(room, by=request.user)
    return redirect("room_list")


@login_required
def rename_room(request: UserRequest, room_id: UUID) -> HttpResponse:
    room, error = room_to_steer(request.user, room_id), None
    if request.method == "POST":
        try:
            title = validate(RoomChange, {"title": request.POST.get("title", "")}).title or ""
            sharing.rename_room(room, title, version=request.POST.get("version"))
            return redirect("chat" if room.is_chat else "room", room.pk)
        except (Invalid, Conflict) as refusal:
            error = refusal
    context = {"room": room, "title": request.POST.get("title", room.title), "error": error}
    context["version"] = version_to_show(request.POST, error, room, ["title"])
    return render(request, "rooms/rename.html", context, status=error.status if error else 200)


def _shut_out(data: QueryDict, room: Room) -> set[str]:
    if name := data.get("remove"):
        return sharing.shut_out_by_removing(room, name)
    return sharing.shut_out_by_closing(room) if data.get("visibility") == Visibility.PRIVATE else set()


def _ask_first(request: UserRequest, room: Room, **context: object) -> HttpResponse:
    """Shows what goes with a room and what stays, before it is deleted or closed to someone."""
    holdings = holdings_of(room)
    context |= {
        "room": room,
        "going": [each for each in holdings if not each.stays],
        "staying": [each for each in holdings if each.stays],
        "others": sorted(people_in(holdings) - {request.user.username}),
    }
    return render(request, "rooms/closing.html", context)


def _apply(data: QueryDict, room: Room, by: User) -> None:
    if name := data.get("add"):
        sharing.add_member(room, name, steers=data.get("right") == "steer", by=by)
    elif name := data.get("remove"):
        sharing.remove_member(room, name, by=by)
    elif not (visibility := validate(RoomChange, {"visibility": data.get("visibility")}).visibility):
        raise Invalid("This is required.", "visibility")
    elif visibility == Visibility.PUBLIC:
        raise Invalid("Publish a session from its preview.")
    else:
        sharing.set_visibility(room, visibility, by=by)
