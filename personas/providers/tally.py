"""Counts this process's calls to models, until they are taken to be stored."""

from bisect import bisect_left
from collections import Counter
from threading import Lock
from typing import NamedTuple

CALLS, FIRST_TOKENS, FIRST_TOKEN_SECONDS = "calls", "first tokens", "first token seconds"
BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, float("inf"))  # in seconds


class Key(NamedTuple):
    name: str
    provider: str
    label: str = ""  # an outcome, or a bucket's upper bound


_counts, _lock = Counter[Key](), Lock()


def count_call(provider: str, outcome: str, first_token: float | None) -> None:
    counts: dict[Key, float] = {Key(CALLS, provider, outcome): 1}
    if first_token is not None:
        counts[Key(FIRST_TOKENS, provider, str(BOUNDS[bisect_left(BOUNDS, first_token)]))] = 1
        counts[Key(FIRST_TOKEN_SECONDS, provider)] = first_token
    add(counts)


def add(counts: dict[Key, float]) -> None:
    with _lock:
        _counts.update(counts)


def take() -> dict[Key, float]:
    with _lock:
        taken: dict[Key, float] = dict(_counts)
        _counts.clear()
    return taken
