"""Finds the sides of a debate in its topic."""

import re

FOR_AND_AGAINST = ("For", "Against")
LONGEST_OPTION = 6  # words; past that, "or" is joining clauses, not naming options

_OR = re.compile(r",?\s+(?:or|vs\.?|versus|oder|ou|или|або)\s+|还是|還是|或者|それとも", re.IGNORECASE)
_LEAD_IN = re.compile(r"[:：]\s+|：|(?<!\bvs)[?？.!]\s+|\s[—–-]\s", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:(?:should|shall|do|would)\s+(?:we|i|you|they|our\s+\w+|the\s+team)\s+"
    r"(?:rather\s+)?(?:(?:use|choose|pick|adopt|prefer|go\s+with|(?:move|switch|migrate)\s+to)\s+)?"
    r"|(?:which|what)(?:\s+is|'s)\s+(?:better|best),?\s+)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:(?:for|in|on|as|at|with|without|when|if|given|since|after|before|assuming|considering|so|well|overall|today"
    r"|für|pour|для|если)\b(?!-)[^,]*,\s+(?!(?:or|vs)\b)(?=.*\s(?:or|vs\.?|versus|oder|ou|или)\s))+"
    r"|.*,\s+(?=(?:should|shall|do|would|is|are|which|what)\s)",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(r"(?:,|\s+(?:for|in|on|as|when|at|with|für|pour|для)\s).*", re.IGNORECASE)


def sides_in(topic: str) -> tuple[str, ...]:
    """The options that the topic names ("Tabs or spaces?"), else for and against."""
    clause = next((part for part in _LEAD_IN.split(topic) if _OR.search(part)), "").strip("¿?？.!。 ")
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
    if options[-1].casefold() in ("not", "no", "nicht", "pas", "non", "нет"):
        return FOR_AND_AGAINST
    return tuple(option[0].upper() + option[1:] if option.islower() else option for option in options)
