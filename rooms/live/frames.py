"""The frames of a live stream, and the audiences that get them."""

import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any


class Audience(IntEnum):
    """A kind of follower. Each gets the frames that the one before it gets, and more."""

    DRIVER = 0  # stored events
    PROGRAM = 1  # drafts, and what a seat is waiting for
    PAGE = 2  # drafts as HTML, how many are watching, and that the unread notices have changed


@dataclass(frozen=True)
class Frame:
    data: dict[str, Any]
    audience: Audience = Audience.DRIVER

    @property
    def type(self) -> str:
        return str(self.data["type"])

    @property
    def seq(self) -> int | None:
        return self.data.get("seq")

    @cached_property
    def text(self) -> str:
        """The frame as JSON, serialised once for all watchers. ASCII, since some clients split lines on U+2028."""
        return json.dumps(self.data, separators=(",", ":"))


Frames = AsyncGenerator[Frame, None]
