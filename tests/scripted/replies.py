import json
import secrets
import threading
from dataclasses import dataclass, field


class Gate:
    """Placed among a reply's pieces, it holds the stream there until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(60), "no call reached the gate"

    def open(self):
        self.opened.set()


@dataclass
class Pause:
    seconds: float


class Say:
    """A well-formed reply, in whichever protocol was asked. `end` is stop, length, refusal, error or None."""

    def __init__(self, *pieces, reasoning="", end="stop", usage=(100, 20), cached=0, calls=()):
        self.pieces, self.reasoning, self.end, self.usage, self.cached = pieces, reasoning, end, usage, cached
        self.calls = [
            (f"call_{secrets.token_hex(4)}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for name, arguments in calls
        ]


def use(tool, **arguments):
    return Say(calls=[(tool, arguments)])


@dataclass
class Fail:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "Something broke"}})
    headers: dict = field(default_factory=dict)


class Raw:
    """A 200 whose body is exactly these pieces. With `cut`, the connection drops instead of ending."""

    def __init__(self, *pieces, content_type="text/event-stream", cut=False):
        self.pieces, self.content_type, self.cut = pieces, content_type, cut


def events(*chunks):
    return "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n" for chunk in chunks)
