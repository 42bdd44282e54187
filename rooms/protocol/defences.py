"""Parses a defender's or an answerer's responses to objections, and strips them from an answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from rooms.protocol.forms import Defence
from rooms.protocol.lines import Line, after_label, joined
from rooms.protocol.transcript import Message

RESPONSES = "RESPONSES:"
MOST_IN_A_RANGE = 50
_OPENS_WITH_IDS = re.compile(
    r"(?P<announced>\W{0,4}RESPONSES:)?[\W\d_]{0,10}(?:(?:on|re|finding|objection|regarding)\W{1,3})?"
    r"(?P<ids>O\d{1,4}(?!\d)(?:(?:[\s,&/*]+(?:and\s+|to\s+)?|[–-])\**O\d{1,4}(?!\d))*)"
    r"(?P<gap>(?:[*_]+(?=[\s:]|$)|[\s:.)\]|—–]|-(?=\s))*+)",
    re.I,
)
_IDS = re.compile(r"(\d+)(?:(?:[–-]| to )\**O(\d+))?", re.I)
_RULE = re.compile(r"[-*_]{3,}")
_HEADING = re.compile(
    rf"#.*|\*\*[^.]{{0,60}}\*\*:?|[^.]{{0,60}}:|{_RULE.pattern}"
)  # it would be left with nothing below
_OF_RESPONSES = re.compile(r"respons|repl(?:y|ies)|objection|rebut", re.I)


def read_defence(lines: Sequence[Line], known: Collection[int]) -> tuple[Defence, ...]:
    """Parses a defence into a response for each objection. A line that opens with ids begins the response to those."""
    starts = _openings(lines, known)
    return _defences(lines, dict(zip(starts, [*starts[1:], len(lines)], strict=False)), known)


def read_rebuttals(
    lines: Sequence[Line], known: Collection[int]
) -> tuple[tuple[Defence, ...], tuple[tuple[int, int], ...]]:
    """Returns a revised answer's responses to objections, and their character ranges.

    In doubt, a paragraph stays in the answer.
    """
    starts = [at for at in _openings(lines, known) if _is_set_off(lines[at])]
    if not starts:
        return (), ()
    nexts = dict(zip(starts, [*starts[1:], len(lines)], strict=True))
    parts = {at: next((end for end in range(at, to) if not lines[end].text.strip()), to) for at, to in nexts.items()}
    top = starts[0]
    for at in reversed(range(top)):
        text = lines[at].narrow.strip()
        has_its_heading = re.search(r"\w", joined(lines[top : starts[0]]))
        if text and not (lines[at].own and (_RULE if has_its_heading else _HEADING).fullmatch(text)):
            break
        top = at
    is_announced = _OF_RESPONSES.search(joined(lines[top : starts[0]])) or RESPONSES in lines[starts[0]].narrow
    if is_announced and len(joined(lines[:top])) > len(joined(lines[parts[starts[-1]] :])):
        parts = nexts
    spans = [(top if at == starts[0] else at, end) for at, end in parts.items()]
    offsets = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    return _defences(lines, parts, known), tuple((offsets[start], offsets[end]) for start, end in spans)


def current_answer(answers: Sequence[Message]) -> Message:
    """Returns the latest answer, without its responses to objections. A revision with only responses is skipped."""
    return next((each for each in map(_without_rebuttals, reversed(answers)) if each.content), answers[-1])


def deliverable(answer: Message) -> Message:
    """Returns the answer without its responses to objections, unless that would leave nothing."""
    return current_answer([answer])


def _without_rebuttals(answer: Message) -> Message:
    content, citations = answer.content, answer.marks.citations
    for start, end in reversed(answer.marks.rebuttals):
        end += content.startswith("\n", end)
        content = content[:start] + content[end:]
        citations = tuple(
            each if each.end <= start else replace(each, start=each.start - end + start, end=each.end - end + start)
            for each in citations
            if not start <= each.start < end
        )
    if not answer.marks.rebuttals:
        return answer
    return replace(answer, content=content.rstrip(), marks=replace(answer.marks, citations=citations, rebuttals=()))


def _openings(lines: Sequence[Line], known: Collection[int]) -> list[int]:
    return [at for at, line in enumerate(lines) if line.own and any(number in known for number in _ids(line))]


def _ids(line: Line) -> list[int]:
    opening = _OPENS_WITH_IDS.match(line.narrow)
    ranges = _IDS.findall(opening["ids"]) if opening else ()
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)[:MOST_IN_A_RANGE]]


def _is_set_off(line: Line) -> bool:
    """Whether the line's opening ids are a label, as in "O2: …", and not a part of it, as in "O2 sensors fail"."""
    opening = _OPENS_WITH_IDS.match(line.narrow)
    return bool(
        opening and (opening["announced"] or opening["gap"].strip() or line.narrow[opening.end() :][:1] in ("", "("))
    )


def _defences(lines: Sequence[Line], parts: dict[int, int], known: Collection[int]) -> tuple[Defence, ...]:
    texts: dict[int, list[str]] = {}
    for start, end in parts.items():
        first, opening = lines[start], _OPENS_WITH_IDS.match(lines[start].narrow)
        words = after_label(first.text, opening.end()) if opening and _is_set_off(first) else first.text
        below = lines[start + 1 : end]
        if first.text.startswith("|"):
            words, below = words.rstrip("| "), []
        elif end < len(lines) and lines[end].text.startswith("|"):  # the head of a table with a row for each id
            below = [line for line in below if not line.text.startswith("|")]
        for number in _ids(first):
            texts.setdefault(number, []).append(joined([Line(words, own=True), *below]))
    return tuple(Defence(number, "\n\n".join(parts)) for number, parts in texts.items() if number in known)
