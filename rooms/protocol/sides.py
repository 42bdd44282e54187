"""Finds the sides of a debate in its topic."""

import re
from collections.abc import Collection

from rooms.protocol.titles import CUT, title_of

FOR_AND_AGAINST = ("For", "Against")
LONGEST_OPTION = 6  # words; past that, "or" is joining clauses, not naming options

_OR_WORDS = (
    r"or|vs\.?|versus|oder|ou|или|або|чи|czy|albo|lub|oppure|eller|vai|nebo|vagy|sau|veya|yoksa|atau|hoặc|ή"
    "|או|أم|أو|아니면"
)
_OR = re.compile(rf",?\s+(?:{_OR_WORDS})\s+|还是|還是|或者|それとも", re.IGNORECASE)
# Also an article or a preposition in other languages, so it counts only in Spanish, or between single words.
_SHORT_OR = re.compile(r"¿[^?]*?\s([ou])\s|^(?:[^\s,]+, )*\S+ (o|tai) \S+$")
_YES_OR_NO = re.compile(r"[吗嗎][?？]?\s*$")  # where 还是 means "still"
_LEAD_IN = re.compile(r"[:：]\s+|：|(?<!\bvs)[?？.!]\s+|\s[—–-]\s", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:(?:should|shall|do|would)\s+(?:we|i|you|they|our\s+\w+|the\s+team)\s+"
    r"(?:rather\s+)?(?:(?:use|choose|pick|adopt|prefer|go\s+with|(?:move|switch|migrate)\s+to)\s+)?"
    r"|(?:which|what)(?:\s+is|'s)\s+(?:better|best),?\s+|(?:我们)?(?:应该|该)?(?:使用|选择|用|选)(?=\s?[a-z]))",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:(?:for|in|on|as|at|with|without|when|if|given|since|after|before|assuming|considering|so|well|overall|today"
    r"|für|pour|для|если)\b(?!-)[^,]*,\s+(?!(?:or|vs)\b)(?=.*\s(?:or|vs\.?|versus|oder|ou|или)\s))+"
    r"|.*,\s+(?=(?:should|shall|do|would|is|are|which|what)\s)",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(r"(?:,|\s+(?:for|in|on|as|when|at|with|für|pour|для|para|per|dla)\s).*", re.IGNORECASE)


def sides_in(topic: str) -> tuple[str, ...]:
    """The options that the topic names ("Tabs or spaces?"), else for and against."""
    if (topic := title_of(topic)).endswith(CUT) or _YES_OR_NO.search(topic):
        return FOR_AND_AGAINST
    if (short := _SHORT_OR.search(topic)) and short.lastindex:
        topic = f"{topic[: short.start(short.lastindex)]}or{topic[short.end(short.lastindex) :]}"
    clause = next((part for part in _LEAD_IN.split(topic) if _OR.search(part)), "").strip("¿?？؟.!。 ")
    if preamble := _PREAMBLE.match(clause):
        clause = clause[preamble.end() :]
    if question := _QUESTION.match(clause):
        clause = clause[question.end() :]
    elif re.match(r"(?:is|are|should|can|does|do|will|would)\s", clause, re.IGNORECASE):
        return FOR_AND_AGAINST  # "Is Go or Rust faster?": no rule can tell where its options begin and end
    *leading, last = _OR.split(clause)
    options = [option.strip() for part in leading for option in re.split(r",\s|[，、]", part)]
    options.append(_CIRCUMSTANCE.sub("", last).strip())
    if len(options) < 2 or not all(0 < len(option.split()) <= LONGEST_OPTION for option in options):
        return FOR_AND_AGAINST
    if options[-1].casefold() in ("not", "no", "nicht", "pas", "non", "нет", "nie", "não", "ні"):
        return FOR_AND_AGAINST
    return tuple(option[0].upper() + option[1:] if option.islower() else option for option in options)


def unargued(topic: str, sides: Collection[str]) -> str:
    """Returns a notice of the topic's options that no side holds. Empty if all the sides are in words of their own."""
    options, held = {each.casefold(): each for each in sides_in(topic)}, {side.casefold() for side in sides}
    reworded = " ".join(held - options.keys())
    lacking = [option for key, option in options.items() if key not in held and key not in reworded]
    if not lacking or sides_in(topic) == FOR_AND_AGAINST or not held & options.keys():
        return ""
    return f"The topic also names {', '.join(lacking)}, which no seat argues."
