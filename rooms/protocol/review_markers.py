"""Parses a review's marker lines: its verdict, its objections with their details, and those that it closes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rooms.protocol.forms import RaisedObjection, Resolution, Severity
from rooms.protocol.lines import BULLET, Line, after_label, ascii_width, joined, one_line, split_lines
from rooms.protocol.markers import EMPHASIS, START, is_marker, says_nothing
from rooms.protocol.verdict_markers import (
    has_misgivings,
    is_only_a_verdict,
    keeps_it_open,
    leads_on,
    verdict_in,
    without_code,
)

NO_REASON = "(no reason given)"
SHORTEST_MARKER = 3  # characters; a reply can have 25,000 lines that are shorter
SEVERITIES = {
    **dict.fromkeys(("blocker", "critical", "major"), Severity.BLOCKER),
    **dict.fromkeys(("suggestion", "nitpick", "nit", "minor", "optional", "non-blocking"), Severity.SUGGESTION),
}

_GRADE = "|".join(SEVERITIES)
_TAG = rf"[\[(]{EMPHASIS}(?:severity:\s*)?(?:{_GRADE}){EMPHASIS}[\])]"
_LABEL = (
    rf"\[?objection(?:\s*[(#]?O?\d{{1,4}}\)?)?(?:\]|(?={EMPHASIS}(?::|{_TAG}|[—–-]\s|$)))|{_TAG}"
    rf"|(?:blocker|suggestions?|nitpicks?|nits?|minor|optional|non-blocking)(?={EMPHASIS}(?::|$))"
)
_GAP = r"(?:[*_]+(?=[\s:]|$)|[\s:]|[—–-](?=\s))*+"
# A severity makes a line an objection wherever it stands: in the marker's place, or after that word in any language.
_OBJECTION = re.compile(
    rf"{START}(?:(?!(?:{_GRADE}|severity)\b)[^\W\d_]{{2,20}}{EMPHASIS}:{_GAP}(?=[*_]*{_TAG}))?"
    rf"(?:[*_]*+(?:{_LABEL}){_GAP}){{1,4}}",
    re.I,
)
_BLOCKER_TAG = re.compile(r"[\[(]\W{0,4}blocker\W{0,4}[\])]", re.I)
_CLOSED = "resolved|fixed|withdrawn"
# Only the list that opens the line: in "RESOLVED: O1, but O2 stands", O2 stands.
_ID = r"O(?P<number>\d{1,4})(?!\d)(?:\s*\((?P<remark>[^()]*)\))?"
_CLOSING = re.compile(
    rf"{START}\[?(?P<how>{_CLOSED})(?:\]:?|{EMPHASIS}:)(?P<ids>(?:[*_`\s,;&]*+(?:and\s+)?{_ID})+)", re.I
)
_CLOSING_BY_ID = re.compile(rf"{START}(?P<ids>O\d{{1,4}})[*_\s:—–-]++(?P<how>{_CLOSED})[*_]*(?:[.,;]|$)", re.I)
_FIX = re.compile(rf"(?:^{START}|(?<=[.!?] )[*_]*+)(?:(?:suggested|proposed|the) )?fix{EMPHASIS}(?::|$){_GAP}", re.I)
_HEADING = re.compile(r"\s{0,3}(#{1,6})\s")
_SUBHEADING = re.compile(r"\b(?:fix|repro|case|impact|why|evidence|example|detail)", re.I)
_RULE = re.compile(r"\s*([-*_])\1{2,}\s*")
_OPENS_A_PART = re.compile(rf"\s*(?:#|{BULLET}|[*_]*\w+(?: \w+){{0,2}}[*_]*:(?!\d|//))")  # an item, or "Reproduce:"
_PLACE_OR_CODE = re.compile(r"`[^`]*`|(?<!\S)\S+:\d+")
_INDENT = re.compile(rf"\s*{BULLET}?")
_HAS_AGREED = re.compile(r"(?:^[\W_]*+|:[*_\s]{0,6})agreed\b", re.I)  # "AGREED, provided that…", "Style: AGREED"
_TRAILING_VERDICT = re.compile(r"(?<=\s)[*_]{0,2}(?:Verdict:[*_ ]{1,3})?(?:NOT )?AGREED[*_.]{0,3}$")


@dataclass
class MarkedReview:
    agrees: bool = False
    rejects: bool = False
    qualified: bool = False  # something beside its AGREED could change what that means
    objections: list[RaisedObjection] = field(default_factory=list)
    ungraded: set[RaisedObjection] = field(default_factory=set)  # those that block, though no severity plainly says so
    closes: dict[int, Resolution | None] = field(default_factory=dict)
    prose: str = ""  # what belongs to no marker


def read_markers(lines: Sequence[Line]) -> MarkedReview:
    marked, lines = MarkedReview(), _without_empty_findings(lines)
    prose: dict[int, Line] = {}
    for start, end in _parts(lines):
        if (marker := objection_marker(lines[start])) is not None:
            severity = _severity(lines[start].narrow[:marker], lines[start:end])
            marked.objections.append(raised := _objection(lines[start:end], marker, severity, start))
            # A bare "Blocker:" or an empty one may as well head a part that says there is none.
            is_firm = raised.title != NO_REASON and re.search(r"[\[(]|objection", lines[start].narrow[:marker], re.I)
            marked.ungraded |= {raised} if raised.blocks and not (severity and is_firm) else set()
        else:
            is_marked = _closes(lines[start]) or is_only_a_verdict(lines[start]) or is_marker(lines[start])
            prose |= {at: lines[at] for at in range(start + bool(is_marked), end) if re.search(r"\w", lines[at].text)}
    for line in lines:
        marked.closes |= _closes(line) if line.own else {}
    marked.rejects, marked.prose = says_not_agreed(lines), joined(prose.values())
    if agreements := [at for at, line in enumerate(lines) if line.own and verdict_in(line)]:
        last = agreements[-1]
        before = next((lines[at] for at in reversed(range(last)) if lines[at].text.strip()), Line("", own=True))
        marked.agrees = True
        marked.qualified = (
            any(at > last for at in prose) or leads_on(before) or has_misgivings(list(map(_after_marker, lines)))
        )
    elif any(line.own and _HAS_AGREED.search(line.narrow) for line in lines):
        marked.agrees = marked.qualified = True
    return marked


def says_not_agreed(lines: Sequence[Line]) -> bool:
    return any(verdict_in(line) is False for line in lines if line.own or line.stray)


def objection_marker(line: Line) -> int | None:
    """Returns the index at which the line's objection marker ends, or None if it opens no objection."""
    marker = _OBJECTION.match(line.narrow) if line.own and len(line.text) >= SHORTEST_MARKER else None
    return marker.end() if marker else None


def holds_an_objection(lines: Sequence[Line]) -> bool:
    return any(objection_marker(line) is not None for line in _without_empty_findings(lines))


def is_review_marker(line: Line) -> bool:
    if len(line.text) < SHORTEST_MARKER:
        return False
    return objection_marker(line) is not None or is_only_a_verdict(line) or bool(_closes(line))


def title_of(detail: str) -> str:
    """Returns an objection's title: its first paragraph, and the next too if the first is only a place."""
    words: list[str] = []
    has_words = False
    for line in split_lines(detail):
        if line.own and line.text.strip() and not (has_words and _OPENS_A_PART.match(line.narrow)):
            words.append(re.sub(r"^(?:#+|[-+*•])\s", "", line.text))
            has_words = has_words or bool(re.search(r"[^\W\d_]", _PLACE_OR_CODE.sub("", line.narrow)))
        elif has_words:
            break
    return one_line(" ".join(words) or detail)


def _without_empty_findings(lines: Sequence[Line]) -> list[Line]:
    """Blanks each "Blockers: none", on one line or two. What is added after "None." stays, as prose."""
    kept, said = list(lines), [at for at, line in enumerate(lines) if line.text.strip()]
    for at, below in zip(said, [*said[1:], None], strict=False):
        if not (line := kept[at]).own or (len(line.text) < SHORTEST_MARKER and not line.text.isalpha()):
            continue
        marker = objection_marker(line)
        first, *rest = re.split(r"[.;(]|\s[—–-]\s", line.narrow[marker:], maxsplit=1)
        if says_nothing(line.text) or (marker and says_nothing(first)):
            kept[at] = Line("".join(rest) if marker else "", own=True)
        elif below and lines[below].own and len(line.text) < 60 and says_nothing(f"{line.text} none"):
            is_a_label = marker == len(line.text) or re.search(r"(?:^#.*\w|:|\*\*)\s*$", line.narrow)
            if is_a_label and says_nothing(re.split(r"[.;]", lines[below].narrow)[0]):
                kept[at] = Line("", own=True)
    return kept


def _parts(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Splits a review into line ranges.

    An objection runs on, through its lists and code, to the next marker, rule or heading that is not its own.
    """
    start, depth = 0, _depth(lines[0]) if lines else 0
    for at, line in enumerate(lines):
        if not (at and line.own and line.text):
            continue
        is_new_section = 0 < _depth(line) <= (depth or 6) and not _SUBHEADING.search(line.text)
        if is_new_section or is_review_marker(line) or is_marker(line) or _RULE.fullmatch(line.text):
            yield start, at
            start, depth = at, _depth(line)
    if lines:
        yield start, len(lines)


def _depth(line: Line) -> int:
    return len(heading[1]) if (heading := _HEADING.match(line.text)) else 0


def _severity(label: str, lines: Sequence[Line]) -> Severity | None:
    named = {SEVERITIES[word.casefold()] for word in re.findall(_GRADE, label, re.I | re.A)}
    # A second finding may follow on the same line.
    if Severity.BLOCKER in named or any(_BLOCKER_TAG.search(without_code(each.narrow)) for each in lines if each.own):
        return Severity.BLOCKER
    return next(iter(named), None)


def _objection(lines: Sequence[Line], marker: int, severity: Severity | None, at: int) -> RaisedObjection:
    bullet = _INDENT.match(lines[0].text)
    indent = re.compile(rf"^ {{0,{bullet.end() if bullet else 0}}}")
    texts = [after_label(lines[0].text, marker), *(indent.sub("", line.text) for line in lines[1:])]
    detail, fix = texts, []
    for index, text in enumerate(texts):
        label = _FIX.search(ascii_width(text)) if lines[index].own else None
        if label and not text.count("`", 0, label.start()) % 2 and "".join([*texts[:index], text[: label.start()]]):
            detail = [*texts[:index], text[: label.start()]]
            fix = [after_label(text[label.start() :], len(label[0])), *texts[index + 1 :]]
            break
    whole, fix_text = (_TRAILING_VERDICT.sub("", "\n".join(part).strip()).strip() for part in (detail, fix))
    return RaisedObjection(
        title_of(whole) or NO_REASON, whole or NO_REASON, severity or Severity.BLOCKER, fix_text, line=at
    )


def _after_marker(line: Line) -> Line:
    return Line(line.text[objection_marker(line) :], line.own)


def _closes(line: Line) -> dict[int, Resolution | None]:
    if "O" not in line.narrow.upper() or not (
        closing := _CLOSING.match(line.narrow) or _CLOSING_BY_ID.match(line.narrow)
    ):
        return {}

    if keeps_it_open(line.narrow.partition(",")[0]):
        return {}

    def resolution(said: str) -> Resolution | None:
        return next((each for each in Resolution if each[:6] in said.casefold()), None)

    ids = re.finditer(_ID, closing["ids"], re.I)
    return {int(each["number"]): resolution(each["remark"] or "") or resolution(closing["how"]) for each in ids}
