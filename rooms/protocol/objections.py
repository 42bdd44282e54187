"""Objections and how each has fared, worked out from the forms of the posted reviews."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rooms.protocol.forms import Defence, RaisedObjection, Resolution
from rooms.protocol.lines import one_line, quote
from rooms.protocol.transcript import Message, Overrule, Phase, Setup, Transcript

CHECKED_BEFORE = "checked in an earlier review"


@dataclass(frozen=True)
class Objection:
    """A numbered objection and its state: open, closed by its reviewer, or overruled."""

    number: int
    raised: RaisedObjection
    review: Message  # that raised it. One that was carried over has an empty one, with no number
    closed: Message | None = None
    resolution: Resolution | None = None
    overruled: Overrule | None = None
    defended: Message | None = None
    defence: Defence | None = None

    @property
    def id(self) -> str:
        return f"O{self.number}"

    @property
    def seat(self) -> int:
        return self.review.seat

    @property
    def is_carried(self) -> bool:
        return self.review.number is None

    @property
    def status(self) -> str:
        return "overruled" if self.overruled else "resolved" if self.closed else "open"

    @property
    def fate(self) -> str:
        """The resolution (fixed or withdrawn) if one was recorded, or else the status."""
        return self.resolution or self.status

    @property
    def stands(self) -> bool:
        """Whether it is still open."""
        return self.status == "open"

    @property
    def blocks(self) -> bool:
        return self.stands and self.raised.blocks


def list_objections(transcript: Transcript, *, through_round: int | None = None) -> list[Objection]:
    overrules, last = {entry.objection: entry for entry in transcript.entries(Overrule)}, transcript.handover.last
    found = {
        it.objection: Objection(
            it.objection, it.raised, Message(None, it.seat, Phase.REVIEW, 0, ""), overruled=overrules.get(it.objection)
        )
        for it in transcript.handover.findings
    }
    for message in transcript.posted.values():
        if message.phase is Phase.REVIEW:
            if through_round is not None and message.round > through_round:
                break
            for closing in message.review.closes:
                if (each := found.get(closing.objection)) and each.stands and each.seat == message.seat:
                    found[each.number] = replace(each, closed=message, resolution=closing.resolution)
            for number, raised in enumerate(message.review.objections, last + 1):
                found[last := number] = Objection(number, raised, message, overruled=overrules.get(number))
        elif message.phase is Phase.DEFENCE:  # it was asked about these, whether or not it answers them
            found |= {n: replace(it, defended=message) for n, it in found.items() if not (it.defended or it.is_carried)}
        for defence in message.marks.defences:
            if each := found.get(defence.objection):
                found[each.number] = replace(each, defended=message, defence=defence)
    return list(found.values())


def open_objections(transcript: Transcript, *, through_round: int | None = None) -> list[Objection]:
    """Returns the objections that are neither closed nor overruled, in the order in which they were raised.

    With `through_round`, the reviews of later rounds are ignored.
    """
    return [each for each in list_objections(transcript, through_round=through_round) if each.stands]


def gravest_first(objections: Iterable[Objection]) -> list[Objection]:
    return sorted(objections, key=lambda each: (not each.stands, not each.blocks))


def beyond_title(title: str, detail: str, fix: str) -> str:
    """Returns an objection's detail and fix as Markdown, without repeating its title."""
    count = len(title.split())
    opening = re.match(rf"\s*(?:\S+\s+){{{max(count - 1, 0)}}}\S+", detail)
    rest = detail[opening.end() :] if opening and opening[0].split() == title.split() else detail
    return "\n\n".join(filter(None, [rest.strip("\n "), fix_in_words(fix)]))


def fix_in_words(fix: str) -> str:
    """Formats a fix as Markdown under a "Fix:" label. Empty without one."""
    opens_a_block = re.match(r"[`~]{3}|[-+*>]\s|\d+[.)]\s", fix)
    return fix and "**Fix:**" + ("\n\n" if opens_a_block else " ") + fix


def list_item(heading: str, more: str) -> str:
    """Formats a list item with `more` quoted below it, so that its headings or open fences cannot swallow the next."""
    return "\n".join([f"- {heading}", *(f"  {line}" for line in quote(more).split("\n") if more)])


def section(heading: str, objections: Iterable[Objection], setup: Setup, *, whole: bool = True) -> str:
    """Formats objections as a Markdown section of a result. Empty without any."""

    def item(objection: Objection) -> str:
        raised, place = objection.raised, objection.raised.place
        remarks = [setup.author_of(objection.review).name, *[objection.fate] * (not objection.stands)]
        remarks += ["carried over"] * objection.is_carried
        remarks += [f"quote found at {place.label}"] if place and place.found else []
        remarks += [f"quote not found at {label}" for label in raised.unfound]
        remarks += [f"backed by {', '.join(raised.backed_by)}"] if raised.backed_by else []
        remarks += [CHECKED_BEFORE] * raised.checked_before
        more = beyond_title(raised.title, raised.detail, raised.fix) if whole else ""
        return list_item(f"**{objection.id}** ({', '.join(remarks)}): {one_line(raised.title)}", more)

    items = "\n".join(map(item, objections))
    return items and f"{heading}\n\n{items}"
