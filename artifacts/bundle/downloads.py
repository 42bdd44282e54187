"""Serves a session as a download: Markdown, a decision record, a memo, JSON or a ZIP bundle."""

import json
from collections.abc import Callable
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse

from artifacts.access import decisions_of
from artifacts.bundle import documents
from artifacts.bundle.decision_documents import Link, Surroundings, decision_record, memo
from artifacts.bundle.dump import dump
from artifacts.bundle.files import as_json, file_name, files_of
from artifacts.bundle.sarif import sarif_of
from artifacts.bundle.shape import Record
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import Conflict, NotFound
from meetingroom.lib.links import absolute_url
from meetingroom.lib.zips import zipped
from rooms.access import readable_rooms
from rooms.files.room_files import stored_in
from rooms.models import Room, Session
from rooms.protocol.formats import format_named
from rooms.serialisers import session_out

FORMS: dict[str, Callable[[Record], str | bytes]] = {
    "md": documents.everything,
    "json": as_json,
    "zip": lambda record: zipped(files_of(record)),
}
OF_THE_DECISION = {"adr.md": decision_record, "memo.md": memo}
CONTENT_TYPES = {"json": "application/json", "sarif": "application/json", "zip": "application/zip"}


def export(request: UserRequest, session: Session, form: str) -> HttpResponse:
    content = exported(session, form, readable_rooms(request.user), absolute_url(request))
    return download(content, f"{file_name(session.topic, 'session')}.{form}", CONTENT_TYPES.get(form, MARKDOWN))


def exported(session: Session, form: str, rooms: QuerySet[Room], server_url: str) -> bytes:
    """`rooms` are those that its reader may see."""
    content: str | bytes
    if form in FORMS:
        content = FORMS[form](dump(session))
    elif form == "sarif":
        if not format_named(session.format).has_findings:
            raise Conflict("Only a code review has findings to export as SARIF.")
        content = json.dumps(sarif_of(session_out(session, server_url)), indent=2)
    elif form not in OF_THE_DECISION:
        raise NotFound
    elif not session.result:
        raise Conflict("This session has no result to make a decision record or a memo of.")
    else:
        content = OF_THE_DECISION[form](dump(session), _surroundings(session, rooms, server_url))
    if session.imported_id and form.endswith("md"):
        content = f"{content!s}\n*Imported from a bundle. The session did not run on this installation.*\n"
    return content.encode() if isinstance(content, str) else content


def _surroundings(session: Session, rooms: QuerySet[Room], server_url: str) -> Surroundings:
    def link(session_id: UUID | None) -> Link | None:
        other = Session.objects.filter(pk=session_id).only("room", "position", "topic").first() if session_id else None
        return Link(other.topic, server_url + other.get_absolute_url()) if other else None

    decision = decisions_of([session.pk], rooms).get(session.pk)
    files = stored_in(session.room_id).filter(attachment__attached_at__lte=session.finished_at)
    return Surroundings(
        url=server_url + session.get_absolute_url(),
        files=sorted(set(files.values_list("path", flat=True))),
        supersedes=link(decision.superseded) if decision else None,
        superseded_by=link(decision.superseded_by) if decision else None,
    )
