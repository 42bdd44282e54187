"""Reads uploaded files from a multipart request."""

from django.http import HttpRequest
from pydantic import TypeAdapter, ValidationError

from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import LARGEST_FILE
from rooms.documents.document import Upload

_PATHS = TypeAdapter(list[str])


def uploads_in(request: HttpRequest) -> list[Upload]:
    """Returns the request's files. A part's name loses its folders, so the field `paths` may list the paths as JSON."""
    parts = [part for field in request.FILES for part in request.FILES.getlist(field)]
    too_large = request.POST.getlist("too_large")
    if not (parts or too_large):
        raise Invalid("Send the files as multipart/form-data, as in curl -F files=@design.pdf", "files")
    try:
        paths = (
            _PATHS.validate_json(request.POST["paths"]) if "paths" in request.POST else [p.name or "" for p in parts]
        )
    except ValidationError:
        paths = []
    if len(paths) != len(parts):
        raise Invalid("Should be a JSON list, with one path for each file.", "paths")
    in_folder = "folder" in request.POST
    uploads = [Upload(path, part.read(LARGEST_FILE + 1), in_folder) for path, part in zip(paths, parts, strict=True)]
    return uploads + [Upload(path, b"", in_folder, is_too_large=True) for path in too_large]
