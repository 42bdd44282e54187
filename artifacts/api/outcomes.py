"""The routes of search, outcomes, decisions, exports, imports and deliveries."""

from typing import Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from artifacts import access
from artifacts.archive import search
from artifacts.archive.related import related_hits
from artifacts.bundle.downloads import export
from artifacts.bundle.load import import_bundle
from artifacts.decisions import DecisionFilter, decide, find_questions
from artifacts.delivery.actions import deliver_now, send_again
from artifacts.extraction.actions import extract_again
from artifacts.serialisers import artifact_out, delivery_out, hit_out, outcome_out, question_out
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import IdPaging, Page, Paging, page_of
from meetingroom.lib.validation import Input, Line
from rooms.access import readable_rooms, readable_sessions, require_right_to_deliver, session_to_read, session_to_steer
from rooms.api.sessions import router as sessions
from rooms.models import Session
from rooms.serialisers import session_out
from rooms.types.artifacts import ArtifactOut, DecisionSpec, DeliveryOut, HitOut, OutcomeOut, QuestionOut
from rooms.types.replies import SessionOut
from rooms.types.requests import Phrase

router = Router()


class Related(Input):
    q: Line = Field("", max_length=500, description="A question, or the words that you remember.")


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
    hits = search.hits(ids[paging.after : end], wanted.q, readable_rooms(request.user))
    return Page(
        items=[hit_out(hit, absolute_url(request)) for hit in hits],
        next=absolute_url(request, f"{request.path}?{following.urlencode()}") if end < len(ids) else None,
    )


@router.get("/search/related", response=Page[HitOut])
def search_related(request: UserRequest, wanted: Query[Related]) -> Page[HitOut]:
    """Up to three decisions that have some of the words, best first."""
    hits = related_hits(wanted.q, readable_rooms(request.user))
    return Page(items=[hit_out(hit, absolute_url(request)) for hit in hits], next=None)


@router.get("/sessions/{session_id}/artifacts", response=Page[ArtifactOut])
def list_artifacts(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[ArtifactOut]:
    left = session_to_read(request.user, session_id).artifacts.select_related("assignee")
    return page_of(request, left, paging, artifact_out)


@router.get("/sessions/{session_id}/outcome", response=OutcomeOut)
def get_outcome(request: UserRequest, session_id: str) -> OutcomeOut:
    """What was added to the result afterwards."""
    return outcome_out(session_to_read(request.user, session_id), readable_rooms(request.user))


@router.post("/sessions/{session_id}/decision", response=OutcomeOut)
def make_decision(request: UserRequest, session_id: str, body: DecisionSpec) -> OutcomeOut:
    decide(session_to_steer(request.user, session_id).pk, body, by=request.user)
    return get_outcome(request, session_id)


@router.get("/decisions", response=Page[QuestionOut])
def list_decisions(request: UserRequest, wanted: Query[DecisionFilter], paging: Query[IdPaging]) -> Page[QuestionOut]:
    """The newest session first."""
    page = page_of(request, find_questions(request.user, wanted), paging, lambda session: session, by="-pk")
    decisions = access.decisions_of((each.pk for each in page.items), readable_rooms(request.user))
    items = [question_out(each, decisions.get(each.pk), absolute_url(request)) for each in page.items]
    return Page(items=items, next=page.next)


@router.post("/sessions/{session_id}/extract", response=OutcomeOut)
def extract(request: UserRequest, session_id: str, body: Again = SAME_MODEL) -> OutcomeOut:
    """Runs extraction again, in the background."""
    extract_again(session_to_steer(request.user, session_id).pk, body.model, by=request.user)
    return get_outcome(request, session_id)


@router.get("/sessions/{session_id}/export.sarif", response=dict[str, Any])
def export_sarif(request: UserRequest, session_id: str) -> HttpResponse:
    """A code review's findings that stand."""
    return export_session(request, session_id, "sarif")


@router.get("/sessions/{session_id}/export.{form}")
def export_session(request: UserRequest, session_id: str, form: str) -> HttpResponse:
    """`form` is md, json, zip, adr.md or memo.md."""
    return export(request, session_to_read(request.user, session_id), form)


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
