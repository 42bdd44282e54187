"""Attaching files in a page, and reading them there."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.lib.jsons import refuse_too_many_values
from meetingroom.lib.zips import MOST_ENTRIES
from rooms import access
from rooms.actions import files
from rooms.documents.diffs import rows_of
from rooms.documents.document import LONGEST_PATH
from rooms.documents.ignoring import Ignores, folder_ruled_by
from rooms.files.room_files import RoomFiles, stored_in
from rooms.pages.lines import diff_lines, text_lines
from rooms.serialisers import attachment_out
from rooms.uploads import uploads_in

FILES_PER_PAGE, LINES_PER_PAGE = 200, 2000


class Folder(BaseModel):
    paths: list[str] = Field(max_length=MOST_ENTRIES)
    gitignores: dict[str, str]


@login_required
@require_POST
def unignored(request: UserRequest) -> HttpResponse:
    """Filters a folder's paths by its .gitignore files before the upload, to skip its dependencies and builds."""
    require_writer(request.user)
    refuse_too_many_values(request.body)
    try:
        folder, ignores = Folder.model_validate_json(request.body), Ignores()
    except ValidationError:
        raise Invalid(f"The folder has more than {MOST_ENTRIES:,} files. Choose those in it that matter.") from None
    for path, rules in folder.gitignores.items():
        ignores.add(folder_ruled_by(path) or "", rules)
    return JsonResponse({"paths": [path for path in folder.paths if path[:LONGEST_PATH] not in ignores]})


@login_required
@require_POST
def stage(request: UserRequest) -> HttpResponse:
    """Stores uploaded files for a form whose session is yet to start."""
    require_writer(request.user)
    attachment = attachment_out(files.stage(uploads_in(request), owner=request.user))
    return render(request, "rooms/parts/attachment.html", {"attachment": attachment, "staged": True})


@login_required
def room_files(request: UserRequest, room_id: UUID) -> HttpResponse:
    if request.method == "POST":
        room = access.room_to_steer(request.user, room_id)
        attachment = files.stage(uploads_in(request), owner=request.user)
        shown = attachment_out(attachment, files.attach(room, [attachment], by=request.user))
        return render(request, "rooms/parts/attachment.html", {"attachment": shown})
    room, wanted = access.room_to_read(request.user, room_id), request.GET.get("q", "").strip()
    found = [file for file in RoomFiles(room.pk).in_order() if wanted.casefold() in file.path.casefold()]
    context = {
        "room": room,
        "page": Paginator(found, FILES_PER_PAGE).get_page(request.GET.get("page")),
        "wanted": wanted,
        "left_out": [each for attachment in room.attachments.order_by("-pk")[:20] for each in attachment.left_out],
        "may_steer": access.may_steer(request.user, room),
    }
    return render(request, "rooms/files.html", context)


@login_required
def file_page(request: UserRequest, file_id: int) -> HttpResponse:
    """Shows one page of a file's lines. `line` chooses the page; the browser then scrolls to its anchor."""
    file = access.file_to_read(request.user, file_id)
    room = access.room_to_read(request.user, str(file.attachment.room_id))
    try:
        if "page" in request.GET:
            line = file.pages[max(int(request.GET["page"]), 1) - 1]
            return redirect(f"{file.get_absolute_url()}?line={line}#L{line}")
        line = min(max(int(request.GET.get("line", 1)), 1), file.line_count)
    except (ValueError, IndexError):
        raise NotFound from None
    first = (line - 1) // LINES_PER_PAGE * LINES_PER_PAGE + 1
    numbers = range(first, min(first + LINES_PER_PAGE, file.line_count + 1))
    parts = (part for part in file.parts if part.first < numbers.stop and first <= part.last)
    rows = (row for part in parts for row in rows_of(part, file.lines) if row.number in numbers)
    latest = stored_in(room.pk).filter(path=file.path).last()
    context = {
        "room": room,
        "file": file,
        "lines": diff_lines(rows) if file.parts else text_lines(file, numbers),
        "pictures": file.pictures.defer("data"),
        "earlier": first - 1,
        "later": numbers.stop if numbers.stop <= file.line_count else None,
        "newer": latest if latest != file else None,
        "may_steer": access.may_steer(request.user, room),
    }
    return render(request, "rooms/file.html", context)


@login_required
@cache_control(private=True, no_cache=True)
def picture(request: UserRequest, picture_id: int) -> HttpResponse:
    found = access.picture_to_read(request.user, picture_id)
    return HttpResponse(found.data, found.media_type)


@login_required
@require_POST
def remove_file(request: UserRequest, file_id: int) -> HttpResponse:
    file = access.file_to_remove(request.user, file_id)
    files.remove_file(file)
    return redirect("room_files", file.attachment.room_id)
