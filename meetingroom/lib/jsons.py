"""Limits the values in JSON from outside, before it is parsed: a few megabytes of `[],` would take a gigabyte."""

import re

from meetingroom.lib.errors import TooLarge

MOST_VALUES = 500_000
_UP_TO_A_SIGN = re.compile(rb'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"){0,100}+[,\[{]?', re.DOTALL)


def refuse_too_many_values(data: bytes) -> None:
    if sum(map(data.count, (b",", b"[", b"{"))) <= MOST_VALUES:
        return
    at = 0
    for _ in range(MOST_VALUES):  # most of them may be within texts
        step = _UP_TO_A_SIGN.match(data, at)
        if step is None or step.end() == at:
            return
        at = step.end()
    raise TooLarge(f"It has too many values: the limit is {MOST_VALUES:,}.")
