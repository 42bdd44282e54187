from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, JsonResponse

from artifacts.models import Artifact
from artifacts.sarif import review_to_read, sarif_of
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import NotFound
from meetingroom.lib.links import absolute_url
from rooms.access import session_to_read
from rooms.schemas import SessionOut


@login_required
def download_manifestos(request: UserRequest, session_id: UUID) -> HttpResponse:
    artifact = session_to_read(request.user, session_id).artifacts.filter(kind=Artifact.Kind.MANIFESTOS).first()
    if artifact is None:
        raise NotFound
    headers = {"Content-Disposition": 'attachment; filename="manifestos.md"'}
    return HttpResponse(f"{artifact.content}\n", "text/markdown; charset=utf-8", headers=headers)


@login_required
def download_sarif(request: UserRequest, session_id: UUID) -> HttpResponse:
    sarif = sarif_of(SessionOut.of(review_to_read(request.user, session_id), absolute_url(request)))
    headers = {"Content-Disposition": 'attachment; filename="review.sarif"'}
    return JsonResponse(sarif, content_type="application/sarif+json", headers=headers)
