"""Keeps a tool's result, one JSON object, small enough for the strictest client to pass it on whole."""

import json
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from meetingroom.lib.text import cut_short
from rooms.types.agents import MOST_BYTES
from rooms.types.artifacts import DecisionOut

Result = dict[str, Any]


class WithPictures(NamedTuple):
    result: Result
    pictures: list[tuple[str, bytes]]  # each after its media type


def as_text(result: object) -> str:
    return json.dumps(result, ensure_ascii=False)


def size_of(result: object) -> int:
    return len(as_text(result).encode())


def truncated_to_fit(
    result: Result, texts: Sequence[str], reads_on: Callable[[str, int], str], *, room: int = MOST_BYTES
) -> Result:
    """Truncates the longest of the fields `texts` until the result fits in `room` bytes.

    `reads_on` gives the call that reads the rest of a field from an offset.
    """

    def cut_at(length: int) -> Result:
        cut = {name: result[name][:length] for name in texts if len(result[name] or "") > length}
        return {**result, **cut, "truncated": True, "rest": [reads_on(name, length) for name in cut]} if cut else result

    if size_of(result) <= room:
        return result
    return cut_at(max(bisect_right(range(room), room, key=lambda length: size_of(cut_at(length))) - 1, 0))


def piece_of(
    text: str, offset: int, reads_on: Callable[[int], str], at_the_end: str, about: Result | None = None
) -> Result:
    """Returns as much of `text` from `offset` as fits in a result, with the call that reads the rest."""
    whole = {**(about or {}), "text": text[offset:], "next": at_the_end}
    piece = truncated_to_fit(whole, ["text"], lambda _, cut: reads_on(offset + cut))
    return {**piece, "next": "Read the rest."} if "truncated" in piece else piece


def first_that_fit(items: Sequence[Mapping[str, Any]], room: int) -> list[Mapping[str, Any]]:
    taken = []
    for item in items:
        if (room := room - size_of(item) - 2) < 0:
            break
        taken.append(item)
    return taken


def page_of(name: str, items: Sequence[Result], offset: int, at_the_end: str) -> Result:
    page = first_that_fit(items[offset:], MOST_BYTES - 200)
    end = offset + len(page)
    return {name: page, "next": f"Call list_{name}(offset={end}) for more." if end < len(items) else at_the_end}


def decision_result(decision: DecisionOut, longest_note: int = 1000) -> Result:
    return decision.model_dump(mode="json", exclude_defaults=True) | {"note": cut_short(decision.note, longest_note)}
