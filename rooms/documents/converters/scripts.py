"""Keeps raised and lowered text apart, so that 10⁶ does not become 106.

Each such run is first put between stand-ins, since one power may be split over several runs.
"""

import re

_RAISED, _LOWERED, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_RUNS = re.compile(f"([{_RAISED}{_LOWERED}])([^{_END}]*+)((?:{_END}\\1[^{_END}]*+)*+){_END}")
_STAND_INS = dict.fromkeys(map(ord, (_RAISED, _LOWERED, _END)))
_ONE_TERM = re.compile(r"[-−–+]?\d+|.")
_NO_POWER = re.compile(r"st|nd|rd|th|[®™©*†‡°]+|")


def shifted(text: str, shift: float) -> str:
    """Marks the text as raised if `shift` is above zero, or as lowered if it is below."""
    return f"{_RAISED if shift > 0 else _LOWERED}{text}{_END}" if shift and text else text


def spelled_out(text: str) -> str:
    """Writes what was marked as in 10^6, 2^(n+1) and H_2O."""
    return _RUNS.sub(_spelled, text).translate(_STAND_INS)


def _spelled(runs: re.Match[str]) -> str:
    whole = (runs[2] + runs[3]).translate(_STAND_INS)
    if _NO_POWER.fullmatch(term := whole.strip()):
        return whole
    runs_on = whole[-1].isdigit() and runs.string[runs.end() : runs.end() + 1].isdigit()
    written = term if _ONE_TERM.fullmatch(term) and not runs_on else f"({term})"
    return whole.replace(term, ("^" if runs[1] == _RAISED else "_") + written)
