"""The routes of the wiki."""

from ninja import Query, Router

from artifacts import access, wiki
from artifacts.models import Artifact
from artifacts.serialisers import artifact_out, revision_out
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.paging import Page, Paging, page_of
from rooms.access import readable_rooms
from rooms.types.artifacts import ArtifactOut, RevisionOut

router = Router()
WIKI = Artifact.Kind.WIKI


def _latest(request: UserRequest, page_id: int | str) -> RevisionOut:
    return revision_out(access.history_to_read(request.user, page_id)[-1])


@router.get("/wiki", response=Page[RevisionOut])
def list_pages(request: UserRequest, paging: Query[Paging]) -> Page[RevisionOut]:
    """The latest revision of each page."""
    return page_of(request, access.current_revisions(readable_rooms(request.user)), paging, revision_out, by="page_id")


@router.get("/wiki/{page_id}/revisions", response=Page[RevisionOut])
def list_revisions(request: UserRequest, page_id: str) -> Page[RevisionOut]:
    return Page(items=[revision_out(each) for each in access.history_to_read(request.user, page_id)], next=None)


@router.put("/wiki/{page_id}", response=RevisionOut)
def edit_page(request: UserRequest, page_id: str, body: wiki.Edit) -> RevisionOut:
    wiki.edit(access.page_to_edit(request.user, page_id), body, by=request.user)
    return _latest(request, page_id)


@router.post("/wiki/{page_id}/adopt", response=RevisionOut)
def adopt_page(request: UserRequest, page_id: str) -> RevisionOut:
    wiki.adopt(access.page_to_edit(request.user, page_id), by=request.user)
    return _latest(request, page_id)


@router.post("/wiki/{page_id}/move", response=RevisionOut)
def move_page(request: UserRequest, page_id: str, body: wiki.Edit) -> RevisionOut:
    """Moves it to the team's wiki, under a new id. If a page there has its title, `base` is that page's revision."""
    return _latest(request, wiki.move_to_the_team(access.page_to_edit(request.user, page_id), body, by=request.user).pk)


@router.delete("/wiki/{page_id}", response={204: None})
def delete_page(request: UserRequest, page_id: str) -> None:
    wiki.delete_page(access.page_to_edit(request.user, page_id), by=request.user)


@router.delete("/wiki/{page_id}/revisions/{revision_id}", response={204: None})
def purge_revision(request: UserRequest, page_id: str, revision_id: int) -> None:
    wiki.purge(access.page_to_edit(request.user, page_id), revision_id, by=request.user)


@router.post("/proposals/{artifact_id}/accept", response=ArtifactOut)
def accept_proposal(request: UserRequest, artifact_id: str, body: wiki.Edit) -> ArtifactOut:
    """The body is the page's whole new text."""
    wiki.accept(access.artifact_to_edit(request.user, WIKI, artifact_id), body, by=request.user)
    return artifact_out(access.artifact_to_read(request.user, WIKI, artifact_id))


@router.post("/proposals/{artifact_id}/dismiss", response=ArtifactOut)
def dismiss_proposal(request: UserRequest, artifact_id: str) -> ArtifactOut:
    wiki.dismiss(access.artifact_to_edit(request.user, WIKI, artifact_id))
    return artifact_out(access.artifact_to_read(request.user, WIKI, artifact_id))
