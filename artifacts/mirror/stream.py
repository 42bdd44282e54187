"""Tells a mirror page that its session has changed. A frame holds nothing else: the page then fetches itself again."""

from collections import Counter
from contextlib import aclosing

from artifacts.mirror.limits import count_request, reader_of
from meetingroom.accounts.auth import ANYONE
from meetingroom.lib.errors import OverQuota
from rooms.access import published_session
from rooms.live.frames import Audience
from rooms.live.hub import hub
from rooms.live.sse import Texts, stream
from rooms.live.watching import Receive, Scope, Send, Watch, request_of
from rooms.types import events
from rooms.types.states import Status

MOST_STREAMS = 20  # from one address
CHANGED = 'data: {"type":"changed"}\n\n'
_SHOWN = events.names_of(
    events.SessionStarted,
    events.SessionPaused,
    events.SessionResumed,
    events.TurnStarted,
    events.MessagePosted,
    events.ObjectionOverruled,
)
_LAST = events.names_of(events.SessionFinished, events.SessionUnpublished)

_open = Counter[str]()


async def mirror_stream(scope: Scope, receive: Receive, send: Send) -> None:
    reader = ""

    def open_watch(scope: Scope) -> Watch:
        nonlocal reader
        count_request(reader := reader_of(request_of(scope)))
        if _open[reader] >= MOST_STREAMS:
            raise OverQuota(f"The limit is {MOST_STREAMS} live pages at once.")
        session = published_session(scope["url_route"]["kwargs"]["session_id"])
        return Watch(session.pk, session.last_seq, ANYONE, True, past_the_end=session.status == Status.FINISHED)

    await stream(scope, receive, send, open_watch, lambda watch: _changes(watch, reader))


async def _changes(watch: Watch, reader: str) -> Texts:
    _open[reader] += 1
    try:
        yield CHANGED  # it may have, since the page was drawn
        async with aclosing(hub.follow(watch.session_id, watch.after, Audience.DRIVER, watch.credential)) as frames:
            async for frame in frames:
                if frame.type in _LAST:
                    break
                if frame.type in _SHOWN:
                    yield CHANGED
        yield CHANGED
    finally:
        _open[reader] -= 1
        if not _open[reader]:
            del _open[reader]
