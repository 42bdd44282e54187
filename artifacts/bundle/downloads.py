"""Serves a session as a download: Markdown, a decision record, a memo, JSON or a ZIP bundle."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse

from artifacts.access import decisions_of
from artifacts.bundle import documents
from artifacts.bundle.decision_documents import Link, Surroundings, decision_record, memo
from artifacts.bundle.dump import dump
from artifacts.bundle.files import as_json, file_name, files_of
from artifacts.bundle.shape import Record
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import Conflict, NotFound
from meetingroom.lib.links import absolute_url
from meetingroom.lib.zips import zipped
from rooms.access import readable_rooms
from rooms.files.room_files import stored_in
from rooms.models import Session

FORMS: dict[str, tuple[str, Callable[[Record], str | bytes]]] = {
    "md": (MARKDOWN, documents.everything),
    "json": ("application/json", as_json),
    "zip": ("application/zip", lambda record: zipped(files_of(record))),
}
OF_THE_DECISION = {"adr.md": decision_record, "memo.md": memo}


def export(request: UserRequest, session: Session, form: str) -> HttpResponse:
    content: str | bytes
    if form in FORMS:
        content_type, write = FORMS[form]
        content = write(dump(session))
    elif form not in OF_THE_DECISION:
        raise NotFound
    elif not session.result:
        raise Conflict("This session has no result to make a decision record or a memo of.")
    else:
        content_type, content = MARKDOWN, OF_THE_DECISION[form](dump(session), _surroundings(request, session))
    if session.imported_id and content_type == MARKDOWN:
        content = f"{content!s}\n*Imported from a bundle. The session did not run on this installation.*\n"
    return download(content, f"{file_name(session.topic, 'session')}.{form}", content_type)


def _surroundings(request: UserRequest, session: Session) -> Surroundings:
    def link(session_id: UUID | None) -> Link | None:
        other = Session.objects.filter(pk=session_id).only("room", "position", "topic").first() if session_id else None
        return Link(other.topic, absolute_url(request, other.get_absolute_url())) if other else None

    decision = decisions_of([session.pk], readable_rooms(request.user)).get(session.pk)
    files = stored_in(session.room_id).filter(attachment__attached_at__lte=session.finished_at)
    return Surroundings(
        url=absolute_url(request, session.get_absolute_url()),
        files=sorted(set(files.values_list("path", flat=True))),
        supersedes=link(decision.superseded) if decision else None,
        superseded_by=link(decision.superseded_by) if decision else None,
    )
