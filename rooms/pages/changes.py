"""Renders what changes on a session's page while it runs, once for all readers who are shown the same."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from uuid import UUID

from django.template.loader import render_to_string

from meetingroom.lib.links import absolute_url
from rooms.access import rights_in
from rooms.live.changes import GONE, MESSAGES_AT_ONCE, Changes, Rendering
from rooms.live.frames import Frames
from rooms.live.watching import Scope, Watch, request_of
from rooms.models import Session
from rooms.pages.controls import Controls
from rooms.pages.session_view import MessageView, SessionView
from rooms.record import Record, latest_record

PRESENCE_SECONDS = 3  # an agent comes and goes without an event
# Each region's template. The first kind is given nothing of the reader.
_THE_SAME_FOR_ALL = {"status": "headline", "tabs": "tabs", "pending": "pending"}
_BY_READER = {name: name for name in ("actions", "seats", "pause_notice", "joining", "own_turn", "addressees")}
_IN_A_CHAT = ("pending", "pause_notice")


class Place(NamedTuple):
    """Where a page is shown."""

    server_url: str
    in_chat: bool


@dataclass
class Renderings:
    """Renders one state of a session, and no part of it twice."""

    view: SessionView

    def __post_init__(self) -> None:
        self._entries: dict[int, MessageView] = {}
        self._part, self._message, self.of = cache(self._render_part), cache(self._render_message), cache(self._render)

    def _render(self, controls: Controls, place: Place, shown: int, most: int = MESSAGES_AT_ONCE) -> Rendering:
        view = self.view
        numbers = range(shown + 1, min(shown + most, view.posted_count) + 1)
        if missing := [each for each in numbers if each not in self._entries]:
            self._entries |= zip(missing, view.entries_for(missing), strict=True)
        parts = _THE_SAME_FOR_ALL | _BY_READER | ({"ledger": "ledger"} if view.has_ledger else {})
        regions = {
            name: self._part(template, None if name in _THE_SAME_FOR_ALL else controls, place)
            for name, template in parts.items()
            if name in _IN_A_CHAT or not place.in_chat
        }
        messages = {each: self._message(each, controls.rights.steers, place.in_chat) for each in numbers}
        return Rendering(regions, messages, "finished" * view.finished, PRESENCE_SECONDS if view.agents else None)

    def _render_part(self, template: str, controls: Controls | None, place: Place) -> str:
        return self._html(template, controls=controls, may_steer=controls and controls.rights.steers, **place._asdict())

    def _render_message(self, number: int, may_steer: bool, in_chat: bool) -> str:
        return self._html("posted", entry=self._entries[number], may_steer=may_steer, in_chat=in_chat)

    def _html(self, template: str, **context: object) -> str:
        # With no request, so that nothing of one reader can get into what others are sent.
        context |= {"view": self.view, "session": self.view.session}
        return render_to_string(f"rooms/parts/{template}.html", context).strip()


class PageRenderer:
    def __init__(self, session_id: UUID) -> None:
        self._session_id = session_id
        self.record: Record | None = None

    def render(self, wanted: set[tuple[tuple[int, Place], int]]) -> Mapping[tuple[tuple[int, Place], int], Rendering]:
        found = dict.fromkeys(wanted, GONE)
        for session in Session.objects.filter(pk=self._session_id).select_related("room").defer("scenario_source"):
            self.record = latest_record(session, self.record)
            renderings = Renderings(view := SessionView(session, self.record))
            rights = rights_in(session.room, {user for (user, _), _ in wanted})
            for (user, place), shown in wanted:
                if user in rights:
                    found[(user, place), shown] = renderings.of(Controls.of(view, user, rights[user]), place, shown)
        return found


_changes = Changes(PageRenderer)


async def page_changes(scope: Scope, watch: Watch) -> Frames:
    assert watch.member
    request = request_of({**scope, "scheme": scope.get("scheme", "ws").replace("ws", "http")})
    place = Place(absolute_url(request), "chat" in request.GET)
    async with aclosing(_changes.follow(watch, (watch.member, place))) as frames:
        async for frame in frames:
            yield frame
    await asyncio.Future()  # the events that follow the end may still come
