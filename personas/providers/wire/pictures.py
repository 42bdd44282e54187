"""Adds a request's pictures to its first message, for the protocols whose messages are lists of blocks."""

from collections.abc import Callable, Sequence
from typing import Any

from personas.providers.types import SentPicture

Block = dict[str, Any]


def add_pictures(
    message: Block, pictures: Sequence[SentPicture], block_of: Callable[[SentPicture], Block], text_type: str = "text"
) -> None:
    """Puts each picture after its name, and all before the text, in place."""
    if pictures:
        blocks = [
            block for each in pictures for block in ({"type": text_type, "text": f"{each.name}:"}, block_of(each))
        ]
        said = message["content"]
        message["content"] = blocks + ([{"type": text_type, "text": said}] if isinstance(said, str) else said)
