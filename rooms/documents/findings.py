"""Sums up where a code review left off, for the one that goes on from it."""

from collections.abc import Iterable, Mapping, Sequence

from meetingroom.lib.text import cut_short
from personas.providers.types import LONGEST_MESSAGE
from rooms.documents.change import Change
from rooms.protocol.references import without_references
from rooms.protocol.transcript import Control, Handover, Overrule
from rooms.types.replies import ObjectionOut
from rooms.types.reviews import Finding, ReviewSoFar


def review_so_far(
    objections: Sequence[ObjectionOut], roles: Mapping[int, str], controls: Iterable[Control], changes: Sequence[Change]
) -> ReviewSoFar:
    controls = list(controls)
    overrules = {each.objection: each for each in controls if isinstance(each, Overrule)}
    numbers = [int(each.id[1:]) for each in objections] + [it.last for it in controls if isinstance(it, Handover)]

    def finding(objection: ObjectionOut) -> Finding:
        number, place = int(objection.id[1:]), (objection.path or "", objection.line or 0, objection.quote or "")
        spot, overrule = next(filter(None, (each.spot_at(*place) for each in changes)), None), overrules.get(number)
        return Finding.model_validate(
            {
                "number": number,
                "role": roles[objection.seat],
                "severity": objection.severity,
                "title": _kept(objection.text),
                "detail": _kept(objection.detail or objection.text),
                "fix": _kept(objection.fix or ""),
                **dict(zip(("path", "line", "quote"), place, strict=True)),
                "is_misquoted": bool(objection.quotes_not_found),
                "was_checked": objection.checked_before or any(each.found for each in objection.evidence),
                "anchor": spot and spot.anchor,
                "overruled_by": overrule and overrule.by,
                "overruled_because": overrule and overrule.reason,
            }
        )

    digests = [each.digests() for each in changes]
    return ReviewSoFar(
        last=max(numbers, default=0),
        findings=[finding(each) for each in objections if each.status != "resolved"],
        changes={path: it for each in digests for path, it in (each or {}).items()}
        if digests and all(digests)
        else None,
    )


def _kept(text: str) -> str:
    return cut_short(without_references(text), LONGEST_MESSAGE - 1)
