"""Parses a review's verdict lines. What is not plainly one is a doubt, which only the seat can settle."""

import re
from collections.abc import Sequence

from rooms.protocol.lines import Line
from rooms.protocol.markers import says_nothing

# Any other label may narrow an AGREED, as in "Style: AGREED" or "After the fix: AGREED".
VERDICT_WORDS = (
    *("verdict", "decision", "conclusion", "result", "status", "recommendation", "outcome", "assessment", "overall"),
    *("urteil", "fazit", "ergebnis", "entscheidung", "oordeel", "conclusie", "décision", "résultat", "avis"),
    *("veredicto", "conclusión", "decisión", "resultado", "veredito", "conclusão", "verdetto", "conclusione", "esito"),
    *("werdykt", "wniosek", "вердикт", "итог", "вывод", "решение", "заключение", "висновок", "karar", "sonuç"),
    *(
        "结论",
        "結論",
        "结果",
        "結果",
        "裁决",
        "裁定",
        "判定",
        "評決",
        "결론",
        "판정",
        "평결",
        "الحكم",
        "القرار",
        "kesimpulan",
    ),
)
_ITS_OWN = "final|finale|my|overall|review|mein|mi|mon|мой|итоговый|окончательный|最终|最終|我的|评审|审查|최종"
_VERDICT_LABEL = re.compile(rf"(?:(?:{_ITS_OWN}) ?){{0,2}}(?:{'|'.join(VERDICT_WORDS)})(?: (?:{_ITS_OWN}))?", re.I)
_ANY_LABEL = re.compile(r"[\w ]{1,30}")

_WORD = r"(?<![a-z]){}(?![a-z])"
_AGREED = re.compile(_WORD.format("agreed"), re.I)
_NOT_AGREED = re.compile(_WORD.format(r"(?:not[\W_]{1,6}|dis)agreed"), re.I)
_MARKUP = re.compile(r"</?(?:b|i|em|strong|verdict)>|\\(?:boxed|text|textbf)\b", re.I)
_DECORATION = re.compile(r"(?:\d{1,3}[.)]|[\W_])*+")
_WITH_NOTES = re.compile(r"[\W_]*with (?:\w+ ){0,2}(?:nit|suggestion|note|comment)s?[\W_]*", re.I)
_DENIAL = re.compile(r"[❌❎✗✘✖×⛔🚫🛑👎🔴⚠❓☐¬≠~?]|\[ \]|^[\W_]*!")
_LEADS_ON = re.compile(r"(?:[:,…]|\.\.\.|\b(?:not|never|be|write|say))[*_\s]*$", re.I)
_ANNOUNCES = re.compile(r"^\W*(?:\w+,? ){0,2}verdict(?: is)?\W*$", re.I)

# These decide nothing. Beside an AGREED they only make us ask.
_REFUSAL = re.compile(
    r"\b(?:(?:do|should|must|can|will|would) ?(?:not|n[’']t)|can[’']t|won[’']t) (?:yet )?(?:be )?"
    r"(?:merge|approve|accept|agree|ship)|\bI (?:reject|object|disagree)\b|\bnot (?:ready|safe) (?:to|for) merg"
    r"|(?-i:\b(?:REJECT(?:ED)?|FAIL)\b)",
    re.I,
)
_DEMAND = re.compile(  # unless a "no" comes before it
    r"\brequest(?:ing)? changes|\bchanges (?:are )?(?:requested|required)"
    r"|\b(?:must|needs? to|has to) be (?:fixed|mended|addressed)",
    re.I,
)
_NO = re.compile(r"\b(?:no|none|nothing)\b[^,]*$", re.I)
_FAULT = re.compile(r"\bblockers?\b|(?-i:OBJECTION)|^\W*(?:objections?|critical|major)\W*(?::|$)", re.I)
_NO_FAULT = re.compile(r"\b(?:no|not|non|none|nothing|zero|0|without|resolved|fixed|addressed|withdr\w+)\b|n't", re.I)
_STANDS = re.compile(
    r"\bstill (?:stands|open|applies)|\bremains open|\bun(?:resolved|addressed)"
    r"|(?:\bnot|n[’']t) (?:yet |been |fully ){0,2}(?:fixed|met|resolved|addressed)",
    re.I,
)
_APPROVAL = re.compile(
    r"agreed|approv|accept|lgtm|pass|ship|merge|good|sound|safe|fine|correct|ok|通过|通過|同意", re.I
)
_NEGATION = re.compile(r"\b(?:no|not|un|in)|[不未]", re.I)
_CODE = re.compile(r"`[^`]*`")


def without_code(text: str) -> str:
    return _CODE.sub("``", text)


def verdict_in(line: Line) -> bool | None:
    """Returns True for AGREED and False for NOT AGREED, where it is the line or its last sentence; or else None."""
    text = _MARKUP.sub("", line.narrow)
    if rejections := list(_NOT_AGREED.finditer(text)):
        first, last = rejections[0], rejections[-1]
        ends_it = last[0].isupper() and not re.search(r"[^\W_]|`", text[last.end() :])
        return False if ends_it or _is_only_a_label(text[: first.start()], _ANY_LABEL) else None
    if not (word := _AGREED.search(text)):
        return None
    before, after = text[: word.start()], text[word.end() :]
    opening = _sentences(before)[-1] if word[0].isupper() else before
    is_bare = _DECORATION.fullmatch(after) or _WITH_NOTES.fullmatch(after) or says_nothing(after)
    is_plain = is_bare and (_is_only_a_label(opening) or says_nothing(opening))
    return True if is_plain and not _DENIAL.search(f"{opening}AGREED{after}") else None


def is_only_a_verdict(line: Line) -> bool:
    """Whether the line holds only a verdict, or the heading of one."""
    text = _MARKUP.sub("", line.narrow)
    if not (word := _NOT_AGREED.search(text) or _AGREED.search(text)):
        return bool(re.fullmatch(r"[\W_]*(?:final )?verdict[\W_]*", text, re.I))
    return _is_only_a_label(text[: word.start()], _ANY_LABEL) and verdict_in(line) is not None


def leads_on(line: Line) -> bool:
    """Whether the next line completes it, as after "Once that is mended I will write:"."""
    text = _sentences(line.narrow[-200:].rstrip())[-1]
    return bool(_LEADS_ON.search(text)) and not (_is_only_a_label(text) or _ANNOUNCES.search(text))


def keeps_it_open(text: str) -> bool:
    """Whether the text says that an objection still stands, as in "O1 is not fixed"."""
    return any(re.search(r"\bO\d", each) and _STANDS.search(each) for each in re.split(r"[.;,]\s", text))


def has_misgivings(lines: Sequence[Line]) -> bool:
    """Whether any line refuses, demands a change or names a blocker, which puts an AGREED in doubt."""
    return any(_has_misgivings(without_code(each.narrow)) if each.own else verdict_in(each) is False for each in lines)


def _has_misgivings(text: str) -> bool:
    if _REFUSAL.search(text) or _NOT_AGREED.search(text) or keeps_it_open(text) or _is_another_verdict(text):
        return True
    for sentence in re.split(r"[.;!?]\s", text.replace("’", "'")):
        if _FAULT.search(sentence) and not _NO_FAULT.search(sentence):
            return True
        if (demand := _DEMAND.search(sentence)) and not _NO.search(sentence[: demand.start()][-100:]):
            return True
    return False


def _is_another_verdict(text: str) -> bool:
    """Whether the line gives a verdict in other words that do not approve, as in "Decision: rejected"."""
    label, colon, value = text.partition(":")
    words = re.findall(r"[^\W_]+", value)
    if not (colon and 0 < len(words) <= 2 and len("".join(words)) < 20 and _is_only_a_label(f"{label}:")):
        return False
    return not says_nothing(value) and (not _APPROVAL.search(value) or bool(_NEGATION.search(value)))


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])[*_]*\s|(?<=[^\x00-\x7f]\.)", text)


def _is_only_a_label(text: str, labels: re.Pattern[str] = _VERDICT_LABEL) -> bool:
    """Whether the text is only a label, such as "Verdict:", or only decoration."""
    start = _DECORATION.match(text)
    assert start, "it matches the empty string"
    label, colon, rest = re.sub(r"\]|\s[—–-]\s", ":", text[start.end() :]).partition(":")
    return not label or bool(colon and labels.fullmatch(label.strip("*_ ")) and _DECORATION.fullmatch(rest))
