"""A review's verdict lines. What is not plainly one is a doubt, which only the seat can settle."""

import re
from collections.abc import Sequence

from rooms.protocol.lines import Line
from rooms.protocol.markers import says_nothing

_WORD = r"(?<![a-z]){}(?![a-z])"
_AGREED = re.compile(_WORD.format("agreed"), re.I)
_NOT_AGREED = re.compile(_WORD.format(r"(?:not[\W_]{1,6}|dis)agreed"), re.I)
_TAGS = re.compile(r"</?(?:b|i|em|strong|verdict)>", re.I)
_DECORATION = re.compile(r"(?:\d{1,3}[.)]|[\W_])*+")
_DENIAL = re.compile(r"[❌❎✗✘✖×⛔🚫🛑👎🔴⚠❓☐¬≠~?]|\[ \]|^[\W_]*!")
# "Verdict:" in any language: a word or two, or a few characters of a script without spaces.
_LABEL = re.compile(
    r"(?!.*\b(?:no|not|never|if|once)\b)(?:[^\W\d_\u2e80-\U0010ffff]{2,20} ?){1,2}+|[^\W\d_]{1,4}", re.I
)
_LEADS_ON = re.compile(r"(?:[:,…]|\.\.\.|\b(?:not|never|be|write|say))[*_\s]*$", re.I)
_ANNOUNCES = re.compile(r"^\W*(?:\w+,? ){0,2}verdict(?: is)?\W*$", re.I)
# These decide nothing. Beside an AGREED they only make us ask.
_MISGIVING = re.compile(
    r"\b(?:(?:do|should|must|can|will|would) ?(?:not|n[’']t)|can[’']t|won[’']t) (?:yet )?(?:be )?"
    r"(?:merge|approve|accept|agree|ship)|\brequest(?:ing)? changes|\bchanges (?:are )?(?:requested|required)"
    r"|\bI (?:reject|object|disagree)\b|\b(?:must|needs? to|has to) be (?:fixed|mended|addressed)"
    r"|\bnot (?:ready|safe) (?:to|for) merg|(?-i:\bREJECT)",
    re.I,
)
_FAULT = re.compile(r"\bblockers?\b|(?-i:OBJECTION)|^\W*objections?\W*(?::|$)", re.I)
_NO_FAULT = re.compile(
    r"\b(?:no|not|non|none|nothing|zero|0|without|resolved|fixed|addressed|withdr\w+)\b|n[’']t", re.I
)
_CODE = re.compile(r"`[^`]*`")


def without_code(text: str) -> str:
    return _CODE.sub("``", text)


def verdict_in(line: Line) -> bool | None:
    """True for AGREED and False for NOT AGREED, where it is the line or its last sentence."""
    text = _TAGS.sub("", line.narrow)
    if rejections := list(_NOT_AGREED.finditer(text)):
        first, last = rejections[0], rejections[-1]
        ends_it = last[0].isupper() and not re.search(r"[^\W_]|`", text[last.end() :])
        return False if ends_it or _is_only_a_label(text[: first.start()]) else None
    if not (word := _AGREED.search(text)):
        return None
    before, after = text[: word.start()], text[word.end() :]
    sentences = re.split(r"(?<=[.!])[*_]*\s|(?<=[^\x00-\x7f]\.)|\s[—–-]\s", before) if word[0].isupper() else [before]
    opening, is_bare = sentences[-1], _DECORATION.fullmatch(after)
    if _is_only_a_label(opening) and (is_bare or says_nothing(after)):
        return None if _DENIAL.search(f"{opening}AGREED{after}") else True
    return None


def is_only_a_verdict(line: Line) -> bool:
    text = _TAGS.sub("", line.narrow)
    if not (word := _NOT_AGREED.search(text) or _AGREED.search(text)):
        return bool(re.fullmatch(r"[\W_]*(?:final )?verdict[\W_]*", text, re.I))
    return _is_only_a_label(text[: word.start()]) and verdict_in(line) is not None


def leads_on(line: Line) -> bool:
    """Whether the next line completes it, as after "Once that is mended I will write:"."""
    text = re.split(r"[.!?]\s", line.narrow[-200:])[-1]
    return bool(_LEADS_ON.search(text)) and not (_is_only_a_label(text) or _ANNOUNCES.search(text))


def has_misgivings(lines: Sequence[Line]) -> bool:
    for line in lines:
        text = without_code(line.narrow) if line.own else ""
        if _MISGIVING.search(text) or _NOT_AGREED.search(text) or (not line.own and verdict_in(line) is False):
            return True
        if any(_FAULT.search(each) and not _NO_FAULT.search(each) for each in re.split(r"[.;!?]\s", text)):
            return True
    return False


def _is_only_a_label(text: str) -> bool:
    start = _DECORATION.match(text)
    assert start, "it matches the empty string"
    label, colon, rest = text[start.end() :].replace("]", ":").partition(":")
    return not label or bool(colon and _LABEL.fullmatch(label.strip("*_ ")) and _DECORATION.fullmatch(rest))
