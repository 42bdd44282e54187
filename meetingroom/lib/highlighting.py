"""Colours code, in a process of its own: a lexer can take minutes over a short text, and no thread can be stopped."""

import json
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from meetingroom.lib.helper_process import HelperProcess

LONGEST = 100_000  # characters
MOST_SECONDS = 0.4  # of CPU, for the code of one text
# Over many texts it takes at most this share of a core, after a first second. The rest stay plain until next time.
SHARE, SECONDS_IN_HAND = 0.25, 1.0
MOST_CACHED = 20_000_000  # characters


class Code(NamedTuple):
    text: str
    language: str = ""
    path: str = ""  # tells the language, if that is not given


_helper = HelperProcess(__file__)


def highlighted(blocks: Sequence[Code]) -> list[str | None]:
    """Returns each block as coloured HTML, or None where the language is unknown or colour costs too much.

    It blocks, so do not call it on an event loop.
    """
    is_modest = blocks and sum(len(each.text) for each in blocks) <= LONGEST
    return list((is_modest and _helper.ask(blocks)) or [None] * len(blocks))


class _TimeUp(BaseException):
    pass


def _serve() -> None:
    """Answers requests in the child process until its standard input closes, so it outlives no parent."""
    cache: dict[str, str] = {}
    cached, cpu_budget, at = 0, SECONDS_IN_HAND, time.monotonic()
    for request in sys.stdin:
        cpu_budget, at = min(cpu_budget + (time.monotonic() - at) * SHARE, SECONDS_IN_HAND), time.monotonic()
        blocks = [Code(*each) for each in json.loads(request)]
        if request not in cache and cpu_budget >= MOST_SECONDS:
            if cached > MOST_CACHED:
                cache, cached = {}, 0
            began = time.process_time()
            cache[request] = json.dumps(_in_time(blocks))
            cached, cpu_budget = cached + len(request) + len(cache[request]), cpu_budget - (time.process_time() - began)
        print(cache.get(request) or json.dumps([None] * len(blocks)), flush=True)


def _in_time(blocks: Sequence[Code]) -> list[str | None]:
    done: list[str | None] = []
    with suppress(_TimeUp):
        _set_timer(MOST_SECONDS)
        done.extend(map(_coloured, blocks))
        _set_timer(0)
    return done + [None] * (len(blocks) - len(done))


def _set_timer(seconds: float) -> None:
    def time_up(*_: object) -> None:
        raise _TimeUp

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, time_up)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _coloured(code: Code) -> str | None:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename

    with suppress(Exception):  # the language is unknown, or its lexer has a fault
        find = get_lexer_for_filename if code.path else get_lexer_by_name
        return highlight(code.text, find(code.path or code.language, stripnl=False), HtmlFormatter(nowrap=True))
    return None


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _coloured(Code("", path="warm.up"))  # its imports are not to count against the first text
        _serve()
