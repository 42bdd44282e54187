"""A finished review, as it is posted. It is hidden in the summary too, so that the next run needs no other memory."""

import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from pydantic import BaseModel

from artifacts.bundle.shape import Record
from artifacts.forges.forge import MARK
from artifacts.public.redaction import model_name
from meetingroom.lib.text import cut_short
from rooms.documents.change import Change
from rooms.documents.findings import review_so_far
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.flaws import flaws_of
from rooms.protocol.references import without_references
from rooms.protocol.transcript import Phase
from rooms.record import read_control
from rooms.types.replies import ObjectionOut
from rooms.types.reviews import ReviewSoFar

SUMMARY_MARK = f"{MARK}summary "
LONGEST_HIDDEN, LARGEST_UNPACKED = 30_000, 20_000_000  # of the 65,536 characters that a comment on GitHub may have
LONGEST_TEXTS = (6000, 2000, 600, 200, 80)  # each is tried until all fits
MOST_EXHIBITS, MOST_CLOSED, LONGEST_TITLE = 2, 50, 200
# Their results come from the repository alone. Another tool's may hold what its readers are not to see.
_SHOWN_TOOLS = ("run_python", "run_command")
_HIDDEN = re.compile(rf"{SUMMARY_MARK}([A-Za-z0-9+/=]+) -->")


class Exhibit(BaseModel):
    tool: str
    call: str = ""
    result: str = ""


class Backing(BaseModel):
    exhibits: list[Exhibit] = []
    defence: str = ""


class Report(BaseModel):
    """Its fields are stored on forges, so a later release must be able to read them."""

    head: str
    diff: str  # a digest
    is_approved: bool
    so_far: ReviewSoFar = ReviewSoFar()
    backings: dict[int, Backing] = {}
    closed: dict[int, str] = {}  # fixed or withdrawn
    fixed_titles: dict[int, str] = {}
    write_up: str = ""
    notices: list[str] = []
    reviewers: list[str] = []
    heard: str = ""  # a digest of the replies that the reviewers had
    unplaced: list[int] = []  # the forge would not take them at their lines
    url: str = ""

    @classmethod
    def of(
        cls, record: Record, change: Change, earlier: "Report | None", before: Iterable[ObjectionOut], **facts: str
    ) -> Self:
        """`before` are the findings of the sessions before it, of which one that was stopped has left no report."""
        roles = {seat.id: seat.role for seat in record.seats}
        controls = [read_control(each.kind, each.data) for each in record.controls]
        backings = {int(each.id[1:]): _backing(each, record) for each in record.objections if each.raised_in}
        resolved = {int(it.id[1:]): it for it in (*before, *record.objections) if it.status == "resolved"}
        closed = {number: it.resolution or "closed" for number, it in resolved.items()}
        fixed = {
            number: cut_short(without_references(it.text), LONGEST_TITLE)
            for number, it in resolved.items()
            if it.resolution == "fixed" and not it.quotes_not_found
        }
        reviewers = {model_name(each.model) for each in record.messages if each.phase is Phase.REVIEW}
        so_far = review_so_far(record.objections, roles, controls, [change])
        kept = (earlier.backings if earlier else {}) | backings
        return cls.model_validate(
            {
                "is_approved": record.verdict == "approve",
                "so_far": so_far,
                "backings": {each.number: kept[each.number] for each in so_far.findings if each.number in kept},
                "closed": (earlier.closed if earlier else {}) | closed,
                "fixed_titles": dict([*((earlier.fixed_titles if earlier else {}) | fixed).items()][-MOST_CLOSED:]),
                "write_up": "".join(
                    without_references(it.content) for it in record.messages if it.number == record.outcome.answer
                ),
                "notices": list(_notices(record)),
                "reviewers": sorted(filter(None, reviewers)),
                "unplaced": earlier.unplaced if earlier else [],
                **facts,
            }
        ).fitted()

    @classmethod
    def hidden_in(cls, summary: str) -> Self | None:
        with suppress(ValueError, zlib.error):
            if found := _HIDDEN.match(summary):
                return cls.model_validate_json(zlib.decompressobj().decompress(b64decode(found[1]), LARGEST_UNPACKED))
        return None

    @property
    def hidden(self) -> str:
        packed = zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9)
        return f"{SUMMARY_MARK}{b64encode(packed).decode()} -->"

    def fitted(self) -> Self:
        """Shortens its texts until it fits in a comment. It never drops a finding."""
        for longest in LONGEST_TEXTS:
            if len((report := self._shortened(longest)).hidden) <= LONGEST_HIDDEN:
                break
        return report

    def _shortened(self, longest: int) -> Self:
        def cut(value: object, name: str = "") -> object:
            if isinstance(value, dict):
                return {key: cut(each, key) for key, each in value.items()}
            if isinstance(value, list):
                return [cut(each, name) for each in value]
            if name == "fix" and isinstance(value, str) and len(value) > longest:
                return ""  # half of one could be applied
            is_long = name in ("title", "detail", "call", "result", "defence", "write_up", "overruled_because")
            return cut_short(value, longest) if is_long and isinstance(value, str) else value

        fields = self.model_dump()
        if longest < LONGEST_TEXTS[1]:
            fields["so_far"]["changes"], fields["fixed_titles"] = None, {}
        return self.model_validate(cut(fields))


def _backing(objection: ObjectionOut, record: Record) -> Backing:
    cited = {each.id for each in objection.evidence if each.found}
    exhibits = [
        Exhibit(tool=it.tool, call=readable_arguments(it.arguments), result=it.result)
        if it.tool in _SHOWN_TOOLS
        else Exhibit(tool=it.tool)
        for it in record.evidence
        if f"E{it.number}" in cited
    ]
    return Backing(exhibits=exhibits[:MOST_EXHIBITS], defence=without_references(objection.checked_defence).strip())


def _notices(record: Record) -> Iterator[str]:
    """Yields the outcome's notices, but for the team's own affairs: its providers' errors and its budget."""
    for notice in record.outcome.notices:
        if notice.startswith(("This cannot be approved", "Set aside")) or " ran on " in notice:
            yield notice
    for write_up in (each for each in record.messages if each.number == record.outcome.answer):
        flaws = flaws_of(without_references(write_up.content), write_up.marks)  # as it is posted
        yield from (f"The write-up {flaw}." for flaw in flaws)
    if record.end_reason == "budget":
        yield "The review reached its budget, and ended early."
