"""A reply that is still being written. It lives in memory only, since tokens are not stored."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from meetingroom.lib import markdown
from meetingroom.lib.commonmark import finished_blocks
from rooms.live.frames import Audience, Frame

_renderer = ThreadPoolExecutor(1, thread_name_prefix="drafts")  # each draft has at most one text waiting for it


class Activity(NamedTuple):
    """What the seat is doing while no words come: thinking, waiting for a slot, downloading its model."""

    text: str = ""
    fraction: float | None = None


class Draft:
    def __init__(self, seat: int, since: int, on_change: Callable[[], None]) -> None:
        self.seat = seat
        self.since = since  # it is not sent until the event with this seq has been
        self.restarts = 0
        self.activity = self._activity_sent = Activity()
        self._on_change = on_change
        self._clear()

    def _clear(self) -> None:
        self.text = self._html = ""
        self._has_news = False
        self._sent = self._examined = self._rendered = 0  # lengths of the text
        self._rendering: asyncio.Future[tuple[int, str]] | None = None

    def write(self, text: str) -> None:
        self.text += text
        self._has_news = True
        if self.activity.text:
            self.activity = Activity()
        self._on_change()

    def retract(self) -> None:
        """Discards the text so far, and starts again."""
        self._clear()
        self.restarts += 1
        self.write("")

    def show_activity(self, text: str, fraction: float | None = None) -> None:
        if self.activity != (text, fraction):
            self.activity = Activity(text, fraction)
            self._on_change()

    def news(self, *, with_html: bool) -> Iterator[Frame]:
        """Yields the frames for what has changed since the last call."""
        if self.activity != self._activity_sent:
            self._activity_sent = self.activity
            yield self._activity_frame()
        if self._has_news:
            offset, self._sent, self._has_news = self._sent, len(self.text), False
            yield self._text_frame(offset)
        if with_html and (html := self._render_finished_blocks()):
            yield self._html_frame(html)

    def so_far(self) -> Iterator[Frame]:
        """Yields frames with everything that `news` has given, for a watcher who came late."""
        if self._activity_sent.text:
            yield self._activity_frame()
        if self._sent:
            yield self._text_frame(0)
        if self._html:
            yield self._html_frame(self._html)

    def _render_finished_blocks(self) -> str:
        """Returns the HTML rendered since the last call, and starts rendering newer blocks off the event loop."""
        html = ""
        if self._rendering and self._rendering.done():
            (length, html), self._rendering = self._rendering.result(), None
            self._html, self._rendered = self._html + html, self._rendered + length
        # A block can only have ended where a line did, and the next one has begun.
        is_new = self._examined < len(self.text) and "\n" in self.text[max(self._examined - 1, 0) :]
        if is_new and not self._rendering:
            self._examined, loop = len(self.text), asyncio.get_running_loop()
            self._rendering = loop.run_in_executor(_renderer, _finished_html, self.text[self._rendered :])
            self._rendering.add_done_callback(lambda _: self._on_change())
        return html

    def _activity_frame(self) -> Frame:
        return Frame({"type": "activity", "seat": self.seat, **self._activity_sent._asdict()}, Audience.PROGRAM)

    def _text_frame(self, offset: int) -> Frame:
        text = self.text[offset : self._sent]
        return Frame({"type": "draft", "seat": self.seat, "offset": offset, "text": text}, Audience.PROGRAM)

    def _html_frame(self, html: str) -> Frame:
        return Frame({"type": "draft.html", "seat": self.seat, "html": html, "through": self._rendered}, Audience.PAGE)


def _finished_html(text: str) -> tuple[int, str]:
    finished = finished_blocks(text)
    return len(finished), markdown.render(finished) if finished else ""
