"""A driver's channel and a watcher's, with a wire between them that loses and delays messages."""

import asyncio
from uuid import uuid4

from hypothesis import given
from hypothesis import strategies as st

from rooms.live.channel import Follower
from rooms.live.frames import Audience, Frame
from rooms.live.shared_channel import NOTES, Piece, SharedChannel

SEAT = 1
STEPS = ["write", "write", "think", "retract", "fail", "flush", "flush", "deliver", "lose", "event", "ask", "rejoin"]


class Pair:
    def __init__(self):
        self.wire, self.events, self.texts, self.written = [], [], {""}, 0
        self.driver = SharedChannel(uuid4(), 0, self._publish)
        self.rejoin()
        self._start_a_turn()

    def write(self):
        self.written += 1
        self.draft.write(f"🙂{self.written} ")
        self.texts.add(self.draft.text)

    def think(self):
        self.draft.show_activity("thinking")

    def retract(self):
        self.draft.retract()

    def fail(self):
        self._commit("turn.failed")
        self.texts = {""}
        self._start_a_turn()

    def flush(self):
        self.driver._flush()

    def deliver(self):
        if self.wire and isinstance(note := self.wire.pop(0), Piece):
            self.web.take_piece(note)

    def lose(self):
        self.wire[:1] = []

    def event(self):
        for event in self.events[self.web.seq :][:1]:
            self.web.pass_on(event)

    def ask(self):
        self.web.publish_extents()

    def rejoin(self):
        self.web = SharedChannel(uuid4(), len(self.events), lambda note: self.driver.on_watching("web", note))
        self.shown, self.activity = "", ""
        self.web.join(Follower(Audience.PROGRAM, self._show))

    def _show(self, frame):
        match frame.data:
            case {"type": "draft", "offset": offset, "text": text}:
                assert offset in (0, len(self.shown))
                self.shown = self.shown[:offset] + text
                assert self.shown in self.texts or self.web.seq < len(self.events)
            case {"type": "activity", "text": text}:
                self.activity = text
            case {"type": "turn.failed"}:
                self.shown, self.activity = "", ""

    def _start_a_turn(self):
        self._commit("turn.started")
        self.draft = self.driver.new_draft(SEAT, len(self.events))

    def _commit(self, type_):
        self.events.append(Frame({"type": type_, "seq": len(self.events) + 1, "seat": SEAT, "reask": False}))
        self.driver.pass_on(self.events[-1])

    def _publish(self, note):
        self.wire.append(NOTES.validate_json(note.model_dump_json()))


@given(st.lists(st.sampled_from(STEPS), min_size=10, max_size=60))
def test_a_watcher_never_sees_a_wrong_draft_and_one_exchange_makes_it_whole(steps):
    async def play():
        pair = Pair()
        for step in [*steps, *["event"] * 130, "ask", *["deliver"] * 250]:
            getattr(pair, step)()
        return (pair.shown, pair.activity), (pair.draft.text, pair.draft.activity.text)

    shown, written = asyncio.run(play())
    assert shown == written
