from ninja import Query, Router, Schema

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.paging import Page, Paging, page_of
from rooms.access import session_to_read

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
