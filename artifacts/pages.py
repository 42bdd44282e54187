from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse

from artifacts.models import Artifact
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import NotFound
from rooms.access import session_to_read


@login_required
def download_manifestos(request: UserRequest, session_id: UUID) -> HttpResponse:
    artifact = session_to_read(request.user, session_id).artifacts.filter(kind=Artifact.Kind.MANIFESTOS).first()
    if artifact is None:
        raise NotFound
    headers = {"Content-Disposition": 'attachment; filename="manifestos.md"'}
    return HttpResponse(f"{artifact.content}\n", "text/markdown; charset=utf-8", headers=headers)
