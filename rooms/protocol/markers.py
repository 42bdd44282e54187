"""Parses the marker lines of a reply, apart from a review's: ideas, a ranking, an answer, and a closing signal."""

import re
from collections.abc import Iterator, Sequence

from rooms.protocol.lines import BULLET, Line, after_label, ascii_width, one_line
from rooms.protocol.transcript import Signal

EMPHASIS = r"[*_\s]*+"
# Bullets, numbers, headings, emphasis and symbols, but not what opens a quotation, code or a bracket.
START = r"(?:\(?\d{1,3}[.)]|[^\w\[(`>\"'“]|_)*+"
_COLON = rf"{EMPHASIS}:(?:[*_]+(?=\s|$))?\s*"

_IDEA = re.compile(rf"{START}idea(?:\s*[#I]?\d{{1,3}})?{_COLON}", re.I)
_LIST_ITEM = re.compile(BULLET)
_MERGE = re.compile(rf"{START}merged?{EMPHASIS}:(?P<ids>(?:[*_`\s,;&+=]*+(?:and\s+)?[IP]\d{{1,3}}(?!\d))+)", re.I)
RANKING = re.compile(rf"{START}\[?(?:(?:final|my)\s+)?ranking(?:\]:?|{_COLON})", re.I)
_NO_ORDER = re.compile(r"[=<]|worst (?:first|to)", re.I)  # a tie, or perhaps the wrong way round
_ANSWER = re.compile(rf"{START}\[?(?:(?:final|my)\s+)?answer(?:\]:?|:\]|{_COLON})", re.I)
# Capitals only: "Done." and "Blocked: legal" also end ordinary replies, and must not end a session.
_DONE = re.compile(rf"{EMPHASIS}DONE{EMPHASIS}\.?{EMPHASIS}")
_BLOCKED = re.compile(rf"{EMPHASIS}BLOCKED{_COLON}")

_NONE = {"none", "nothing", "na", "无", "没有", "なし", "нет", "keine", "aucun", "aucune", "ninguno", "ninguna"}
_FAULTS = {"blocker", "objection", "issue", "finding", "concern", "problem", "fault", "suggestion", "nit", "critical"}
_FILLERS = {
    *("i", "we", "my", "me", "from", "have", "see", "find", "found", "identified", "noted", "there", "is", "are"),
    *("were", "new", "further", "other", "more", "open", "remaining", "remain", "left", "blocking", "major", "any"),
    *("serious", "to", "report", "raise", "add", "here", "at", "all", "in", "for", "with", "this", "the", "change"),
    *("diff", "version", "time", "or", "of", "note", "that", "could", "security", "minor", "should", "would"),
    *("hold", "up", "block", "blocks", "merge", "merging", "before", "worth"),
}


def says_nothing(text: str) -> bool:
    """Whether the text only says that there is nothing to report, as "no blockers" does."""
    words = set(
        re.findall(r"[^\W_]+|`", ascii_width(text).casefold().replace("n/a", "na").replace("all clear", "none"))
    )
    faults, no = {word for word in words if word.removesuffix("s") in _FAULTS}, words & {"no", "zero", "0"}
    return bool(words & _NONE or (no and faults)) and not words - _NONE - _FILLERS - faults - no


def is_marker(line: Line) -> bool:
    text = line.narrow
    return any(marker.match(text) for marker in (_BLOCKED, _IDEA, RANKING)) or bool(_DONE.fullmatch(text))


def find_signal(lines: Sequence[Line]) -> tuple[Signal | None, str]:
    """Returns the DONE or BLOCKED signal on the last line, if any, and the reason given for BLOCKED."""
    last = next((line for line in reversed(lines) if line.text.strip()), Line("", own=False))
    if last.own and (blocked := _BLOCKED.match(last.narrow)):
        reason = last.text[blocked.end() :].strip("*_ ")
        return (None, "") if says_nothing(reason) else (Signal.BLOCKED, reason)
    return Signal.DONE if last.own and _DONE.fullmatch(last.narrow) else None, ""


def find_ideas(lines: Sequence[Line]) -> tuple[str, ...]:
    """Returns a reply's ideas: its IDEA: paragraphs, or else its list items, or else the whole reply."""
    own = [line.text for line in lines if line.own and not is_marker(line)]
    items = [text[bullet.end() :].strip() for text in own if (bullet := _LIST_ITEM.match(text))]
    found = list(_marked_paragraphs(lines, _IDEA)) or items or [one_line(" ".join(own))]
    return tuple(dict.fromkeys(filter(None, found)))


def find_merges(lines: Sequence[Line]) -> tuple[tuple[int, ...], ...]:
    """Returns the numbers of the ideas or positions in each MERGE: line."""
    merges = (_MERGE.match(line.narrow) for line in lines if line.own)
    return tuple(tuple(map(int, re.findall(r"\d+", merge["ids"]))) for merge in merges if merge)


def find_rankings(lines: Sequence[Line]) -> list[tuple[str, ...]]:
    """Returns the letters of each distinct RANKING: line, not yet validated."""
    written = (line.narrow[marker.end() :] for line in lines if line.own and (marker := RANKING.match(line.narrow)))
    return list(dict.fromkeys(map(letters_in, written)))


def letters_in(ranking: str) -> tuple[str, ...]:
    """Splits a ranking into upper-case labels. Empty if it has a tie, or may run from worst to best."""
    if _NO_ORDER.search(ranking):
        return ()
    words = re.findall(r"[^\W_]+", re.sub(r"\([^()]{3,}\)", "", ranking).upper())
    return tuple(word for word in words if word not in ("CANDIDATE", "AND", "THEN") and not word.isdecimal())


def find_answers(lines: Sequence[Line]) -> list[str]:
    return list(dict.fromkeys(filter(None, _marked_paragraphs(lines, _ANSWER, runs_on=False))))


def _marked_paragraphs(lines: Sequence[Line], pattern: re.Pattern[str], *, runs_on: bool = True) -> Iterator[str]:
    for index, line in enumerate(lines):
        if not (line.own and (marker := pattern.match(line.narrow))):
            continue
        text = after_label(line.text, marker.end())
        for following in map(lines.__getitem__, range(index + 1, len(lines))):
            is_next = not following.own or is_marker(following) or pattern.match(following.narrow)
            if is_next or (text and not (runs_on and following.text.strip())):
                break
            text = f"{text} {following.text.strip()}".strip()
        yield text
