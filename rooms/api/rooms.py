"""The routes that list, read, rename, share and delete rooms."""

from ninja import Query, Router

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import IdPaging, Page, page_of
from rooms import access
from rooms.actions import sharing
from rooms.serialisers import room_out
from rooms.types.replies import RoomOut
from rooms.types.requests import (
    RoomChange,
)
from rooms.types.states import Visibility

router = Router(tags=["Rooms"])


@router.get("", response=Page[RoomOut])
def list_rooms(request: UserRequest, paging: Query[IdPaging]) -> Page[RoomOut]:
    found = access.readable_rooms(request.user).select_related("owner").prefetch_related("sessions")
    return page_of(request, found, paging, lambda room: room_out(room, absolute_url(request)), by="-pk")


@router.get("/{room_id}", response=RoomOut)
def get_room(request: UserRequest, room_id: str) -> RoomOut:
    return room_out(access.room_to_read(request.user, room_id), absolute_url(request))


@router.patch("/{room_id}", response=RoomOut)
def change_room(request: UserRequest, room_id: str, body: RoomChange) -> RoomOut:
    """`public` publishes the sessions that it has now. An admin can change another's room from `public` to `team`."""
    renamed = access.room_to_steer(request.user, room_id) if body.title else None
    if body.visibility:
        find = access.room_to_unpublish if body.visibility == Visibility.TEAM else access.room_to_manage
        sharing.set_visibility(find(request.user, room_id), body.visibility, by=request.user)
    elif not renamed:
        raise Invalid("Give a visibility or a title.")
    if renamed and body.title:
        sharing.rename_room(renamed, body.title)
    return get_room(request, room_id)


@router.delete("/{room_id}", response={204: None})
def delete_room(request: UserRequest, room_id: str) -> None:
    sharing.delete_room(access.room_to_manage(request.user, room_id), by=request.user)
