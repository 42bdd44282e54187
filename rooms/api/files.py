"""The routes of files and attachments, and of the requests that a seat was sent."""

from typing import Any

from django.http import HttpResponse
from ninja import Query, Router

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.paging import Page, Paging, page_of
from rooms import access
from rooms.actions import files
from rooms.actions.sent import requests_for
from rooms.files.room_files import RoomFiles, stored_in
from rooms.serialisers import attachment_out, file_out
from rooms.types.replies import AttachmentOut, FileOut, FileWithText, PartOut, PictureOut, RequestOut, RequestsOut
from rooms.uploads import uploads_in

router = Router(tags=["Files"])

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_SCHEMA = {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}
MULTIPART: dict[str, Any] = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _SCHEMA}}}}
PICTURE: dict[str, Any] = {"responses": {200: {"description": "OK", "content": {"image/png": {}, "image/jpeg": {}}}}}


@router.post("/attachments", response={201: AttachmentOut}, openapi_extra=MULTIPART)
def create_attachment(request: UserRequest) -> AttachmentOut:
    """Reads files for a session that is yet to start. Name its id in `attachments`, within a day."""
    require_writer(request.user)
    return attachment_out(files.stage(uploads_in(request), owner=request.user))


@router.post("/rooms/{room_id}/files", response={201: AttachmentOut}, openapi_extra=MULTIPART)
def add_files(request: UserRequest, room_id: str) -> AttachmentOut:
    """The seats of the room's unfinished sessions are told of them."""
    room = access.room_to_steer(request.user, room_id)
    attachment = files.stage(uploads_in(request), owner=request.user)
    files.refuse_if_all_left_out([attachment])
    return attachment_out(attachment, files.attach(room, [attachment], by=request.user))


@router.get("/rooms/{room_id}/files", response=Page[FileOut])
def list_files(request: UserRequest, room_id: str, paging: Query[Paging]) -> Page[FileOut]:
    room = access.room_to_read(request.user, room_id)
    latest = stored_in(room.pk).filter(pk__in=[file.pk for file in RoomFiles(room.pk).by_path.values()])
    return page_of(request, latest, paging, file_out)


@router.get("/files/{file_id}", response=FileWithText)
def get_file(request: UserRequest, file_id: str) -> FileWithText:
    file = access.file_to_read(request.user, file_id)
    pictures = [PictureOut.model_validate(each) for each in file.pictures.values(*PictureOut.model_fields)]
    return FileWithText(**dict(file_out(file)), text=file.text, pictures=pictures)


@router.get("/pictures/{picture_id}", openapi_extra=PICTURE)
def get_picture(request: UserRequest, picture_id: str) -> HttpResponse:
    """A picture as the seats get it."""
    picture = access.picture_to_read(request.user, picture_id)
    return HttpResponse(picture.data, picture.media_type)


@router.delete("/files/{file_id}", response={204: None})
def remove_file(request: UserRequest, file_id: str) -> None:
    files.remove_file(access.file_to_remove(request.user, file_id))


@router.get("/sessions/{session_id}/messages/{number}/requests", response=RequestsOut, tags=["Sessions"])
def list_requests(request: UserRequest, session_id: str, number: str) -> RequestsOut:
    """Exactly what the seat was sent for this message: a request, and more after tools or for its form."""
    return RequestsOut(
        requests=[
            RequestOut(
                window=each.window,
                output_limit=each.output_limit,
                parts=[PartOut(role=role, text=text) for role, text in each.parts],
            )
            for each in requests_for(access.message_to_read(request.user, session_id, number))
        ]
    )
