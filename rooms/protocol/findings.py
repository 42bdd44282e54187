"""An objection as a finding of a code review: how grave it is, where it is, and what the defender said to it."""

import re
from dataclasses import dataclass

from rooms.protocol.markers import SEVERITY, split_lines
from rooms.protocol.objections import Objection, list_objections
from rooms.protocol.transcript import Citation, Message, Phase, Transcript

_OPENS_WITH_IDS = re.compile(
    r"[\W\d_]{0,10}(?:(?:on|re|finding)\W{1,3})?(O\d{1,4}\b(?:[\s,&/*]+(?:and\s+)?\**O\d{1,4}\b)*)", re.I
)
_LABELS = re.compile(rf"[\s*_:：]*(?:(?:{SEVERITY.pattern}|objection[*_]*[:：])[\s*_:：]*)*", re.I)


@dataclass(frozen=True)
class Finding:
    objection: Objection
    severity: str
    text: str  # without its severity
    citation: Citation | None
    defence: Message | None
    defence_text: str

    @property
    def stands(self) -> bool:
        return self.objection.status == "open"

    @property
    def blocks(self) -> bool:
        return self.stands and self.severity == "blocker"


def list_findings(transcript: Transcript) -> list[Finding]:
    defences = [(message, _by_objection(message.content)) for message in transcript.posted_in(Phase.DEFENCE)]
    findings = []
    for objection in list_objections(transcript):
        labels = _LABELS.match(objection.text)
        assert labels, "it matches the empty string"
        prose = re.sub(r"`[^`]*`", "", objection.text)  # a second finding may follow on the same line
        named = {each["severity"].lower() for each in SEVERITY.finditer(prose)}
        later = [each for each in defences if each[0].round >= objection.raised.round]
        answers = [(message, parts[objection.id]) for message, parts in later if objection.id in parts]
        defence, words = answers[-1] if answers else (later[0][0] if later else None, "")
        text = objection.text[labels.end() :]
        severity = "suggestion" if SEVERITY.search(labels[0]) and named == {"suggestion"} else "blocker"
        findings.append(Finding(objection, severity, text, _citation_in(text, objection.raised), defence, words))
    return findings


def _citation_in(text: str, review: Message) -> Citation | None:
    """Two findings can name one line, so the one whose quote is in the text comes first."""
    labels = {each: review.content[each.start : each.end] for each in review.marks.citations}
    places = {each: re.search(rf"(?<![\w/]){re.escape(label)}(?!\d)", text) for each, label in labels.items()}
    ranks = {each: (place.start(), each.quote not in text) for each, place in places.items() if place}
    return min(ranks, key=ranks.__getitem__, default=None)


def _by_objection(defence: str) -> dict[str, str]:
    """A line that opens with ids begins the answer to those."""
    parts: dict[str, str] = {}
    ids: list[str] = []
    for line in split_lines(defence):
        text = line.text
        if line.own and (opening := _OPENS_WITH_IDS.match(text)):
            ids = re.findall(r"O\d+", opening[1].upper())
            text = re.sub(r"^[\s*_:：.)—–-]+", "", text[opening.end() :])
        for id_ in ids:
            parts[id_] = f"{parts.get(id_, '')}\n{text}"
    return {id_: text.strip() for id_, text in parts.items()}
