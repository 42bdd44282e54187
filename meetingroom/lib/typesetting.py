"""Typesets formulas as MathML, in a process of its own: the library takes exponential time over unclosed brackets."""

import json
import re
import signal
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from math import inf

import nh3
from math_core import LatexError, LatexToMathML

from meetingroom.lib.formulas import has_words
from meetingroom.lib.helper_process import HelperProcess

MOST_SECONDS = 0.3  # of CPU, for the formulas of one text. Then the process is killed
REST_SECONDS = 1.5  # after that, so that such texts cannot take a whole core
MOST_FORMULAS, LONGEST = 1000, 100_000  # of one text, and their characters
# What these are given would not be seen, or would cost more than its length.
_UNSEEN = re.compile(r"\\(?:[hv]?phantom|[egx]?def|let|(?:re)?newcommand|label|href|url|[hm]space|m?kern|[hm]skip)\b")
_CLEANER = nh3.Cleaner(
    tags={
        *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mpadded", "mstyle", "menclose", "mfrac", "msqrt"),
        *("mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts"),
        *("mtable", "mtr", "mtd"),
    },
    attributes={
        "*": {"display", "displaystyle", "scriptlevel", "mathvariant", "accent", "accentunder", "notation", "class"},
        "mo": {"form", "stretchy", "symmetric", "largeop", "movablelimits", "lspace", "rspace", "minsize", "maxsize"},
        "mfrac": {"linethickness"},
        "mspace": {"width"},
    },
)
_CELL_STYLE = re.compile(r'<mtd style="([^"]*+)"')
_CLASSES = {"align: right": "right", "align: left": "left", "border-top": "ruled-top", "border-right": "ruled-right"}


_helper = HelperProcess(__file__)
_given_up: deque[tuple[int, float]] = deque([(0, -inf)], maxlen=1000)  # the hash of each such text, and when


def typeset(sources: Sequence[str]) -> list[str | None]:
    """Returns safe MathML for each formula with its delimiters, or None where that would not show all of it."""
    wanted, done = tuple(sources[:MOST_FORMULAS]), list[str | None]()
    is_due = time.monotonic() > _given_up[-1][1] + REST_SECONDS and hash(wanted) not in dict(_given_up.copy())
    if 0 < sum(map(len, wanted)) <= LONGEST and is_due and not (done := _helper.ask(wanted) or []):
        _given_up.append((hash(wanted), time.monotonic()))
    return [*done, *[None] * (len(sources) - len(done))]


def _mathml(source: str) -> str | None:
    width = 2 if source.startswith(("$$", "\\")) else 1
    latex, is_block = source[width:-width], source.startswith(("$$", "\\["))
    if _UNSEEN.search(latex) or has_words(latex):
        return None
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)  # it would begin a comment
    latex = re.sub(r"\{(align|equation|gather|multline)\}", r"{\1*}", latex)  # or it gets numbers that nobody wrote
    latex = re.sub(r"\\tag\*?\{([^{}]*+)\}", r"\\qquad\\text{(\1)}", latex)
    if "\\\\" in latex and "\\begin" not in latex:
        latex = f"\\begin{{aligned}}{latex}\\end{{aligned}}"
    try:
        mathml = LatexToMathML(fancy_error=False).convert_with_local_state(latex, displaystyle=is_block)
    except LatexError:
        return None
    return _CLEANER.clean(_CELL_STYLE.sub(_with_classes, mathml))


def _with_classes(cell: re.Match[str]) -> str:
    """The pages allow no inline styles."""
    return f'<mtd class="{" ".join(name for style, name in _CLASSES.items() if style in cell[1])}"'


def _serve() -> None:
    for request in sys.stdin:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # with no handler, which native code would not let run
        print(json.dumps(list(map(_mathml, json.loads(request)))), flush=True)


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve()
