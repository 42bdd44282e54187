"""Serves a session as a download: Markdown, a decision record, JSON or a ZIP bundle."""

from collections.abc import Callable

from django.http import HttpResponse

from artifacts.bundle import documents
from artifacts.bundle.dump import dump
from artifacts.bundle.files import as_json, file_name, files_of
from artifacts.bundle.shape import Record
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import Conflict, NotFound
from meetingroom.lib.zips import zipped
from rooms.models import Session

FORMS: dict[str, tuple[str, Callable[[Record], str | bytes]]] = {
    "md": (MARKDOWN, documents.everything),
    "adr.md": (MARKDOWN, documents.decision_record),
    "json": ("application/json", as_json),
    "zip": ("application/zip", lambda record: zipped(files_of(record))),
}


def export(session: Session, form: str) -> HttpResponse:
    if form not in FORMS:
        raise NotFound
    if form == "adr.md" and not session.result:
        raise Conflict("This session has no result to make a decision record of.")
    content_type, write = FORMS[form]
    content = write(dump(session))
    if session.imported_id and content_type == MARKDOWN:
        content = f"{content!s}\n*Imported from a bundle. The session did not run on this installation.*\n"
    return download(content, f"{file_name(session.topic, 'session')}.{form}", content_type)
