from typing import Any

from ninja import Query, Router, Schema

from artifacts.sarif import review_to_read, sarif_of
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import Page, Paging, page_of
from rooms.access import session_to_read
from rooms.schemas import SessionOut

router = Router(tags=["Sessions"])


class ArtifactOut(Schema):
    id: int
    kind: str
    title: str
    content: str
    sources: list[int]


@router.get("/sessions/{session_id}/artifacts", response=Page[ArtifactOut])
def list_artifacts(request: UserRequest, session_id: str, paging: Query[Paging]) -> Page[ArtifactOut]:
    return page_of(request, session_to_read(request.user, session_id).artifacts.all(), paging, ArtifactOut.from_orm)


@router.get("/sessions/{session_id}/export.sarif", response=dict[str, Any])
def export_sarif(request: UserRequest, session_id: str) -> dict[str, Any]:
    """A code review's findings that stand."""
    return sarif_of(SessionOut.of(review_to_read(request.user, session_id), absolute_url(request)))
