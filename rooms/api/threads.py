"""The routes of web threads and their drafts."""

from ninja import Query, Router

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.accounts.bearer import BearerAuth
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import IdPaging, Page, page_of
from personas.directory import offered_models
from personas.registry import offered_personas
from rooms.scores import picker_labels
from rooms.threads import actions
from rooms.threads.access import draft_to_change, draft_to_read, thread_to_change, thread_to_read
from rooms.threads.serialisers import draft_out, thread_out, thread_summary
from rooms.threads.status import DISCLOSURE
from rooms.types.threads import (
    Approval,
    Capture,
    Choices,
    DraftEdit,
    DraftOut,
    DraftRequest,
    SendingBack,
    ThreadOut,
    ThreadSummary,
)

router = Router(tags=["web threads"], auth=BearerAuth(of_threads=True))


@router.get("/threads", response=Page[ThreadSummary])
def list_threads(request: UserRequest, paging: Query[IdPaging]) -> Page[ThreadSummary]:
    threads = request.user.threads.defer("comments")
    return page_of(request, threads, paging, lambda thread: thread_summary(thread, absolute_url(request)), by="-pk")


@router.post("/threads", response=ThreadOut)
def capture_thread(request: UserRequest, body: Capture) -> ThreadOut:
    thread, added = actions.capture(body, user=request.user)
    return thread_out(thread, absolute_url(request), added)


@router.get("/threads/choices", response=Choices)
def draft_choices(request: UserRequest) -> Choices:
    """What a draft can be asked with."""
    require_writer(request.user)
    personas, (models, problems) = dict(offered_personas().values_list("slug", "name")), offered_models()
    return Choices(
        user=request.user.username,
        personas=personas,
        models=models,
        labels=picker_labels(),
        problems=problems,
        disclosure=DISCLOSURE,
    )


@router.get("/threads/{thread_id}", response=ThreadOut)
def get_thread(request: UserRequest, thread_id: str) -> ThreadOut:
    return thread_out(thread_to_read(request.user, thread_id), absolute_url(request))


@router.delete("/threads/{thread_id}", response={204: None})
def delete_thread(request: UserRequest, thread_id: str) -> None:
    """With its drafts, and the rooms in which they were written."""
    actions.delete_thread(thread_to_change(request.user, thread_id))


@router.post("/threads/{thread_id}/drafts", response={201: DraftOut})
def ask_for_draft(request: UserRequest, thread_id: str, body: DraftRequest) -> DraftOut:
    draft = actions.ask_for_draft(thread_to_change(request.user, thread_id), body)
    return get_draft(request, str(draft.pk))


@router.get("/drafts/{draft_id}", response=DraftOut)
def get_draft(request: UserRequest, draft_id: str) -> DraftOut:
    return draft_out(draft_to_read(request.user, draft_id), absolute_url(request))


@router.patch("/drafts/{draft_id}", response=DraftOut)
def edit_draft(request: UserRequest, draft_id: str, body: DraftEdit) -> DraftOut:
    actions.edit(draft_to_change(request.user, draft_id).pk, body.text)
    return get_draft(request, draft_id)


@router.post("/drafts/{draft_id}/approve", response=DraftOut)
def approve_draft(request: UserRequest, draft_id: str, body: Approval) -> DraftOut:
    """Posts nothing anywhere: it only gives `text_to_post`."""
    actions.approve(draft_to_change(request.user, draft_id).pk, body)
    return get_draft(request, draft_id)


@router.post("/drafts/{draft_id}/send-back", response={201: DraftOut})
def send_draft_back(request: UserRequest, draft_id: str, body: SendingBack) -> DraftOut:
    """Answers with the new draft that takes its place."""
    successor = actions.send_back(draft_to_change(request.user, draft_id), body)
    return get_draft(request, str(successor.pk))


@router.post("/drafts/{draft_id}/discard", response=DraftOut)
def discard_draft(request: UserRequest, draft_id: str) -> DraftOut:
    actions.discard(draft_to_change(request.user, draft_id).pk)
    return get_draft(request, draft_id)
