"""The routes of search, outcomes, exports, imports, deliveries, tasks and the wiki."""

from typing import Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from artifacts import access, tasks, wiki
from artifacts.access import review_to_read
from artifacts.archive import search
from artifacts.bundle.downloads import export
from artifacts.bundle.load import import_bundle
from artifacts.bundle.sarif import sarif_of
from artifacts.decisions import decide
from artifacts.delivery.actions import deliver_now, send_again
from artifacts.extraction.actions import extract_again
from artifacts.models import Artifact
from artifacts.serialisers import artifact_out, delivery_out, hit_out, outcome_out, revision_out
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import IdPaging, Page, Paging, page_of
from meetingroom.lib.validation import Input, Line
from rooms.access import readable_rooms, readable_sessions, require_right_to_deliver, session_to_read, session_to_steer
from rooms.api.sessions import router as sessions
from rooms.models import Session
from rooms.serialisers import session_out
from rooms.types.artifacts import ArtifactOut, DecisionSpec, DeliveryOut, HitOut, OutcomeOut, RevisionOut
from rooms.types.replies import SessionOut
from rooms.types.requests import Phrase

router = Router(tags=["What sessions leave"])
TASK, WIKI = Artifact.Kind.TASK, Artifact.Kind.WIKI


class SessionSearch(IdPaging):
    q: Line = Field("", max_length=500, description="Words to find in its topic, a message, or something that it left.")


class Again(Input):
    model: Phrase = Field("", description="By default the admin's choice, or else the lead seat's.")


SAME_MODEL = Again()


@sessions.get("", response=Page[SessionOut])
def list_sessions(request: UserRequest, wanted: Query[SessionSearch]) -> Page[SessionOut]:
    """Newest first."""
    found = readable_sessions(request.user)
    if wanted.q:
        entries = search.entries_within(readable_rooms(request.user))
        entries = entries.filter(session__lt=wanted.after) if wanted.after else entries
        found = Session.objects.filter(pk__in=search.sessions_matching(entries, wanted.q, wanted.limit + 1))
    found = found.defer("brief", "scenario_source").prefetch_related("seats")
    return page_of(request, found, wanted, lambda session: session_out(session, absolute_url(request)), by="-pk")


@router.get("/search", response=Page[HitOut])
def search_everything(request: UserRequest, wanted: Query[search.Search], paging: Query[Paging]) -> Page[HitOut]:
    """Best first, of the newest 1,000 matches."""
    ids, end = search.search(request.user, wanted), paging.after + min(paging.limit, search.MOST_SHOWN)
    following = request.GET.copy()
    following["after"] = str(end)
    return Page(
        items=[hit_out(hit, absolute_url(request)) for hit in search.hits(ids[paging.after : end], wanted.q)],
        next=absolute_url(request, f"{request.path}?{following.urlencode()}") if end < len(ids) else None,
    )


@router.get("/sessions/{session_id}/artifacts", response=Page[ArtifactOut])
def list_artifacts(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[ArtifactOut]:
    left = session_to_read(request.user, session_id).artifacts.select_related("assignee")
    return page_of(request, left, paging, artifact_out)


@router.get("/sessions/{session_id}/outcome", response=OutcomeOut)
def get_outcome(request: UserRequest, session_id: str) -> OutcomeOut:
    """What was added to the result afterwards."""
    return outcome_out(session_to_read(request.user, session_id))


@router.post("/sessions/{session_id}/decision", response=OutcomeOut)
def make_decision(request: UserRequest, session_id: str, body: DecisionSpec) -> OutcomeOut:
    decide(session_to_steer(request.user, session_id).pk, body, by=request.user)
    return get_outcome(request, session_id)


@router.post("/sessions/{session_id}/extract", response=OutcomeOut)
def extract(request: UserRequest, session_id: str, body: Again = SAME_MODEL) -> OutcomeOut:
    """Runs extraction again, in the background."""
    extract_again(session_to_steer(request.user, session_id).pk, body.model, by=request.user)
    return get_outcome(request, session_id)


@router.get("/sessions/{session_id}/export.sarif", response=dict[str, Any])
def export_sarif(request: UserRequest, session_id: str) -> dict[str, Any]:
    """A code review's findings that stand."""
    return sarif_of(session_out(review_to_read(request.user, session_id), absolute_url(request)))


@router.get("/sessions/{session_id}/export.{form}")
def export_session(request: UserRequest, session_id: str, form: str) -> HttpResponse:
    """`form` is md, json, zip or adr.md."""
    return export(session_to_read(request.user, session_id), form)


@router.post("/imports", response={201: SessionOut})
def import_session(request: UserRequest) -> SessionOut:
    """Takes an export.zip or export.json, as the body or as one multipart file."""
    if request.content_type != "multipart/form-data":
        data = request.body
    elif files := [file for field in request.FILES for file in request.FILES.getlist(field)]:
        data = files[0].read()
    else:
        raise Invalid("Send the bundle, as in curl -F bundle=@export.zip")
    return session_out(import_bundle(data, user=request.user), absolute_url(request))


@router.get("/sessions/{session_id}/deliveries", response=Page[DeliveryOut])
def list_deliveries(request: UserRequest, session_id: str, paging: Query[IdPaging]) -> Page[DeliveryOut]:
    return page_of(request, session_to_steer(request.user, session_id).deliveries.all(), paging, delivery_out)


@router.post("/sessions/{session_id}/deliver", response=Page[DeliveryOut])
def deliver(request: UserRequest, session_id: str) -> Page[DeliveryOut]:
    """Delivers a finished session now, even from a private room."""
    session = session_to_read(request.user, session_id)
    require_right_to_deliver(request.user, session.room)
    owed = session.deliveries.filter(pk__in=deliver_now(session.pk))
    return Page(items=[delivery_out(each) for each in owed], next=None)


@router.post("/deliveries/{delivery_id}/again", response=DeliveryOut)
def deliver_again(request: UserRequest, delivery_id: str) -> DeliveryOut:
    send_again(access.delivery_to_repeat(request.user, delivery_id))
    return delivery_out(access.delivery_to_repeat(request.user, delivery_id))


@router.get("/tasks", response=Page[ArtifactOut])
def list_tasks(request: UserRequest, wanted: Query[tasks.TaskFilter], paging: Query[Paging]) -> Page[ArtifactOut]:
    return page_of(request, tasks.find_tasks(request.user, wanted), paging, artifact_out, by="-pk")


@router.get("/tasks.csv")
def tasks_as_csv(request: UserRequest, wanted: Query[tasks.TaskFilter]) -> HttpResponse:
    return download(tasks.as_csv(tasks.find_tasks(request.user, wanted), absolute_url(request)), "tasks.csv", tasks.CSV)


@router.post("/sessions/{session_id}/tasks", response={201: ArtifactOut})
def add_task(request: UserRequest, session_id: str, body: tasks.NewTask) -> ArtifactOut:
    session = session_to_read(request.user, session_id)
    access.require_editor(request.user, session.room)
    return artifact_out(tasks.add_task(session.pk, body))


@router.patch("/tasks/{task_id}", response=ArtifactOut)
def change_task(request: UserRequest, task_id: str, body: tasks.TaskChange) -> ArtifactOut:
    return artifact_out(tasks.change_task(access.artifact_to_edit(request.user, TASK, task_id), body))


@router.get("/wiki", response=Page[RevisionOut])
def list_pages(request: UserRequest, paging: Query[Paging]) -> Page[RevisionOut]:
    """The latest revision of each page."""
    return page_of(request, access.current_revisions(readable_rooms(request.user)), paging, revision_out, by="page_id")


@router.get("/wiki/{page_id}/revisions", response=Page[RevisionOut])
def list_revisions(request: UserRequest, page_id: str) -> Page[RevisionOut]:
    return Page(items=[revision_out(each) for each in access.history_to_read(request.user, page_id)], next=None)


@router.put("/wiki/{page_id}", response=RevisionOut)
def edit_page(request: UserRequest, page_id: str, body: wiki.Edit) -> RevisionOut:
    wiki.edit(access.history_to_read(request.user, page_id)[-1], body, by=request.user)
    return revision_out(access.history_to_read(request.user, page_id)[-1])


@router.post("/proposals/{artifact_id}/accept", response=ArtifactOut)
def accept_proposal(request: UserRequest, artifact_id: str, body: wiki.Edit) -> ArtifactOut:
    """The body is the page's whole new text."""
    wiki.accept(access.artifact_to_edit(request.user, WIKI, artifact_id), body, by=request.user)
    return artifact_out(access.artifact_to_read(request.user, WIKI, artifact_id))


@router.post("/proposals/{artifact_id}/dismiss", response=ArtifactOut)
def dismiss_proposal(request: UserRequest, artifact_id: str) -> ArtifactOut:
    wiki.dismiss(access.artifact_to_edit(request.user, WIKI, artifact_id))
    return artifact_out(access.artifact_to_read(request.user, WIKI, artifact_id))
