"""The two ends of a session under faults: a provider that fails, and a watcher that never gives up."""

import random
import re
import threading
from collections import Counter
from contextlib import suppress

import httpx
from websockets.exceptions import WebSocketException

from tests.scripted import Fail, Pause, Say

MOST_FAILURES_IN_A_ROW = 3  # more could use up a seat's retries, which rightly pauses its session


class FlakyModel:
    """Fails one call in five. No two of its replies are alike."""

    def __init__(self, seed):
        self.seconds_per_word, self.failures = 0.25, 0
        self.begun, self.completed = set(), set()
        self._chance, self._lock, self._streaks = random.Random(seed), threading.Lock(), Counter()

    def __call__(self, call):
        seat = (re.search(r"Question \d+", call.prompt)[0], call.seat)
        with self._lock:
            words = [f"w{self._chance.getrandbits(32):x} " for _ in range(10)]
            words += ["\nNOT AGREED"] * ("verdict" in call.task)
            fails = self._chance.random() < 0.2 and self._streaks[seat] < MOST_FAILURES_IN_A_ROW
            self._streaks[seat] = self._streaks[seat] + 1 if fails else 0
            self.failures += fails
            self.begun.add("".join(words))
            pieces = [piece for word in words for piece in (word, Pause(self.seconds_per_word))]
            if fails:
                ways = [Fail(500), Fail(429), Say(*pieces[:6], end=None), Say(*pieces[:6], end="error")]
                return self._chance.choice(ways)
            self.completed.add("".join(words).strip())
            return Say(*pieces)


class Watcher(threading.Thread):
    """Builds its view as a page does, and resumes on any web node."""

    def __init__(self, cluster, session, headers, connect):
        super().__init__(daemon=True)
        self.session, self.events, self.drafts_seen, self.complaints, self.connections = session, [], set(), [], 0
        self._cluster, self._headers, self._connect = cluster, headers, connect
        self._chance, self._writing = random.Random(session["topic"]), set()
        self.given_up = threading.Event()

    def run(self):
        while not self.given_up.wait(0.2):
            node, drafts = self._chance.choice(list(self._cluster.webs)), {}
            with (
                suppress(OSError, httpx.HTTPError, WebSocketException),
                self._connect(node, self.session, self._headers, len(self.events)) as frames,
            ):
                self.connections += 1
                for frame in frames:
                    self._take(frame, drafts)
                    if frame["type"] == "session.finished":
                        return

    def _take(self, frame, drafts):
        if "seq" in frame:
            self.events.append(frame)
        match frame:
            case {"type": "turn.started", "seat": seat}:
                self._writing.add(seat)
            case {"type": "turn.failed", "seat": seat} | {"type": "message.posted", "message": {"seat": seat}}:
                self._writing.discard(seat)
                drafts.pop(seat, None)
            case {"type": "draft", "seat": seat, "offset": offset, "text": text}:
                if seat not in self._writing or offset not in (0, len(drafts.get(seat, ""))):
                    self.complaints.append((frame, drafts.get(seat), self.events[-1]))
                drafts[seat] = drafts.get(seat, "")[:offset] + text
                self.drafts_seen.add(drafts[seat])
