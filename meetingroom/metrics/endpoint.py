"""Serves `/metrics`. It is apart from Django's views, whose checks of host and HTTPS a scraper would not pass."""

from io import BytesIO

from django.core.handlers.asgi import ASGIRequest
from prometheus_client.exposition import choose_encoder

from meetingroom.accounts.auth import require_admin, user_of_token
from meetingroom.lib.db.outages import DATABASE_DOWN, ignore_disk_full
from meetingroom.lib.db.threads import in_database
from meetingroom.lib.errors import Refusal, Unavailable
from meetingroom.metrics.families import Figures
from meetingroom.metrics.storing import store_counts
from rooms.live.watching import Receive, Scope, Send, answer_with_json


async def metrics(scope: Scope, _receive: Receive, send: Send) -> None:
    if scope["method"] != "GET":
        return await answer_with_json(send, 405, {"detail": "Use GET."})
    try:
        body, content_type = await in_database(_read, ASGIRequest(scope, BytesIO()))
    except Refusal as refusal:
        return await answer_with_json(send, refusal.status, {"detail": str(refusal)})
    except DATABASE_DOWN:
        return await answer_with_json(send, Unavailable.status, {"detail": str(Unavailable())})
    headers = [(b"content-type", content_type.encode()), (b"cache-control", b"no-store")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    return await send({"type": "http.response.body", "body": body})


def _read(request: ASGIRequest) -> tuple[bytes, str]:
    require_admin(user_of_token(request, writes=False))
    with ignore_disk_full():
        store_counts()
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return encode(Figures()), content_type
