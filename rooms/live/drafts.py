"""A reply that is still being written. It lives in memory only: tokens are not rows."""

from collections.abc import Callable, Iterator

from meetingroom.lib import markdown
from rooms.live.frames import Audience, Frame


class Draft:
    def __init__(self, seat: int, since: int, on_change: Callable[[], None]) -> None:
        self.seat = seat
        self.since = since  # the event that it must not overtake
        self._on_change = on_change
        self._activity: Frame | None = None
        self._activity_sent = True
        self.restart()

    def restart(self) -> None:
        self._sent = ""
        self._unsent: list[str] = []
        self._html = ""
        self._rendered = 0  # how much of the text the HTML covers
        self._examined = 0

    def write(self, text: str) -> None:
        self._unsent.append(text)
        self.show_activity("")
        self._on_change()

    def retract(self) -> None:
        self.restart()
        self.write("")

    def show_activity(self, text: str, fraction: float | None = None) -> None:
        """What the seat is doing while no words come: thinking, waiting for a slot, downloading its model."""
        data = {"type": "activity", "seat": self.seat, "text": text, "fraction": fraction}
        if self._activity.data != data if self._activity else text:
            self._activity, self._activity_sent = Frame(data, Audience.PROGRAM), False
            self._on_change()

    def news(self, *, with_html: bool) -> Iterator[Frame]:
        """What has happened since the last call."""
        if self._activity and not self._activity_sent:
            self._activity_sent = True
            yield self._activity
        if self._unsent:
            offset, text = len(self._sent), "".join(self._unsent)
            self._sent, self._unsent = self._sent + text, []
            yield self._text_frame(offset, text)
        if with_html and (html := self._render_finished_blocks()):
            yield self._html_frame(html)

    def so_far(self) -> Iterator[Frame]:
        """Everything that `news` has given, for a watcher who came late."""
        if self._activity and self._activity.data["text"]:
            yield self._activity
        if self._sent:
            yield self._text_frame(0, self._sent)
        if self._html:
            yield self._html_frame(self._html)

    def _render_finished_blocks(self) -> str:
        # A block can only have ended where a line did, and the next one has begun.
        if "\n" not in self._sent[max(self._examined - 1, 0) :]:
            return ""
        self._examined = len(self._sent)
        finished = markdown.finished_blocks(self._sent[self._rendered :])
        html = markdown.render(finished) if finished else ""
        self._html, self._rendered = self._html + html, self._rendered + len(finished)
        return html

    def _text_frame(self, offset: int, text: str) -> Frame:
        return Frame({"type": "draft", "seat": self.seat, "offset": offset, "text": text}, Audience.PROGRAM)

    def _html_frame(self, html: str) -> Frame:
        return Frame({"type": "draft.html", "seat": self.seat, "html": html, "through": self._rendered}, Audience.PAGE)
