"""Objections and agreement, worked out from the posted reviews."""

from dataclasses import dataclass, replace

from rooms.protocol.transcript import Message, Overrule, Phase, Signal, Stance, Transcript


@dataclass(frozen=True)
class Objection:
    number: int
    text: str
    raised: Message
    closed: Message | None = None
    overruled: Overrule | None = None

    @property
    def id(self) -> str:
        return f"O{self.number}"

    @property
    def seat(self) -> int:
        return self.raised.seat

    @property
    def status(self) -> str:
        return "overruled" if self.overruled else "resolved" if self.closed else "open"


def agrees(review: Message, transcript: Transcript) -> bool:
    reask = transcript.reasks.get((review.seat, review.round))
    return (reask or review.marks).stance is Stance.AGREED


def list_objections(transcript: Transcript, *, through_round: int | None = None) -> list[Objection]:
    objections: list[Objection] = []
    overrules = {entry.objection: entry for entry in transcript.entries(Overrule)}
    for review in transcript.posted_in(Phase.REVIEW):
        if through_round is not None and review.round > through_round:
            break
        agreed = agrees(review, transcript)
        known = set()
        for objection in [each for each in objections if each.seat == review.seat and not each.closed]:
            if not objection.overruled and (agreed or objection.number in review.marks.resolved):
                objections[objection.number - 1] = replace(objection, closed=review)
            else:
                known.add(objection.text)
        for text in () if agreed else _raised_by(review):
            if text not in known:
                number = len(objections) + 1
                objections.append(Objection(number, text, review, overruled=overrules.get(number)))
    return objections


def open_objections(transcript: Transcript, *, through_round: int | None = None) -> list[Objection]:
    return [each for each in list_objections(transcript, through_round=through_round) if each.status == "open"]


def _raised_by(review: Message) -> tuple[str, ...]:
    # A review in plain prose must not vanish from the record just because it lacks our markers.
    marks = review.marks
    is_prose = marks.stance is Stance.UNCLEAR and not (marks.resolved or marks.signal is Signal.BLOCKED)
    return (review.content,) if is_prose else marks.objections
