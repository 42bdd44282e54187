"""Sends a mirror page what has changed on it. It is rendered from the public view, as the page itself is."""

from collections import Counter
from collections.abc import Mapping
from contextlib import aclosing
from uuid import UUID

from django.template.loader import render_to_string

from artifacts.mirror.limits import count_request, reader_of
from artifacts.public.view import PublicView
from meetingroom.accounts.auth import ANYONE
from meetingroom.lib.errors import OverQuota
from rooms.access import published_session, published_sessions
from rooms.live.changes import GONE, MESSAGES_AT_ONCE, Changes, Rendering
from rooms.live.sse import Texts, stream
from rooms.live.watching import Receive, Scope, Send, Watch, request_of, whole_number
from rooms.pages.reference_chips import linked_to
from rooms.record import Record, latest_record

MOST_STREAMS = 20  # from one address

_open = Counter[str]()


class _Renderer:
    def __init__(self, session_id: UUID) -> None:
        self._session_id = session_id
        self._record: Record | None = None

    def render(self, wanted: set[tuple[None, int]]) -> Mapping[tuple[None, int], Rendering]:
        session = published_sessions().filter(pk=self._session_id).first()
        if session is None:
            return dict.fromkeys(wanted, GONE)
        self._record = latest_record(session, self._record)
        view = PublicView(session, link=linked_to("mirror_evidence", session.pk), record=self._record)

        def html(part: str, **context: object) -> str:
            context |= {"view": view, "session": view.headline, "avatar_route": "mirror_avatar"}
            return render_to_string(f"public/parts/{part}.html", context).strip()

        parts = ("head", "writing", "ending" if view.ending else "points")
        regions = {"ending": "", "points": ""} | {part: html(part) for part in parts}
        return {
            (None, shown): Rendering(
                regions,
                {line.number: html("posted", line=line) for line in view.lines_after(shown, MESSAGES_AT_ONCE)},
                "finished" * view.headline.finished,
            )
            for _, shown in wanted
        }


_changes = Changes(_Renderer, ANYONE)


async def mirror_stream(scope: Scope, receive: Receive, send: Send) -> None:
    reader = ""

    def open_watch(scope: Scope) -> Watch:
        nonlocal reader
        count_request(reader := reader_of(request := request_of(scope)))
        if _open[reader] >= MOST_STREAMS:
            raise OverQuota(f"The limit is {MOST_STREAMS} live pages at once.")
        session = published_session(scope["url_route"]["kwargs"]["session_id"])
        shown = whole_number(request.GET.get("shown"), "shown", "a message's number")
        return Watch(session.pk, 0, ANYONE, shown=shown, last_seq=session.last_seq)

    await stream(scope, receive, send, open_watch, lambda watch: _texts(watch, reader))


async def _texts(watch: Watch, reader: str) -> Texts:
    _open[reader] += 1
    try:
        async with aclosing(_changes.follow(watch, None)) as frames:
            async for frame in frames:
                yield f"data: {frame.text}\n\n"
    finally:
        _open[reader] -= 1
        if not _open[reader]:
            del _open[reader]
