"""The pages that replay a session in the theater, publish it and unpublish it."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from artifacts.public.flags import flags_of
from artifacts.public.theater import theater_file, theater_page
from artifacts.public.view import PublicView
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import Forbidden
from meetingroom.lib.links import absolute_url
from rooms import access
from rooms.actions import sharing
from rooms.files.room_files import RoomFiles
from rooms.pages.reference_chips import linked_to


@login_required
def theater(request: UserRequest, session_id: UUID) -> HttpResponse:
    session = access.session_to_read(request.user, session_id)
    return theater_page(PublicView(session), back=session.page_url, file=reverse("theater_file", args=[session.pk]))


@login_required
def download_theater(request: UserRequest, session_id: UUID) -> HttpResponse:
    return theater_file(PublicView(access.session_to_read(request.user, session_id)))


@login_required
@never_cache
def publish(request: UserRequest, session_id: UUID) -> HttpResponse:
    session = access.session_to_read(request.user, session_id)
    room = access.room_to_manage(request.user, session.room_id)
    pictures = RoomFiles(room.pk).pictures
    if request.method == "POST":
        ticked, cited = set(request.POST.getlist("evidence")), PublicView(session).evidence.cited
        chosen = [each.pk for each in pictures if str(each.pk) in request.POST.getlist("pictures")]
        sharing.publish_previewed(
            session, sorted(each for each in cited if str(each) in ticked), chosen, by=request.user
        )
        link = absolute_url(request, reverse("mirror_session", args=[session.pk]))
        messages.success(request, format_html('It is published: <a href="{0}">{0}</a>', link))
        return redirect("share_room", room.pk)
    if problem := access.why_not_to_publish(request.user):
        raise Forbidden(problem)
    view = PublicView(session, link=linked_to("evidence", session.pk))
    exhibits = view.evidence.load(view.evidence.cited)
    context = {"room": room, "session": session, "view": view, "flags": flags_of(session, view.lines)}
    context |= {"exhibits": exhibits, "offered_pictures": pictures, "avatar_route": "avatar"}
    return render(request, "artifacts/publish.html", context)


@login_required
@require_POST
def unpublish(request: UserRequest, session_id: UUID) -> HttpResponse:
    session = access.session_to_read(request.user, session_id)
    room = access.room_to_unpublish(request.user, session.room_id)
    sharing.unpublish(session, by=request.user)
    messages.success(request, f"It is off the mirror. The room is now {session.room.visibility}.")
    if access.may_manage(request.user, room):
        return redirect("share_room", room.pk)
    return redirect(session if access.readable_rooms(request.user).filter(pk=room.pk).exists() else "room_list")
