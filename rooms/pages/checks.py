"""The view model of "What was checked", in a session's outcome."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rooms.evidence import steps_for_readers
from rooms.models import CSO, HUMAN, Seat, Session
from rooms.pages.calls import Call, calls_in
from rooms.protocol.defences import deliverable
from rooms.protocol.first_check import FOUND_NOTHING
from rooms.protocol.references import cited_numbers
from rooms.protocol.ways import FILE_TOOLS
from rooms.record import Record
from rooms.tools.choosing import tools_of

MOST_UNFOLDED = 8


@dataclass(frozen=True)
class Check:
    call: Call
    author: str
    cited_in: Sequence[int]  # messages' numbers
    in_result: bool


@dataclass(frozen=True)
class Unchecked:
    """A turn that was to begin with a check, and whose seat found nothing to check."""

    number: int
    author: str
    reason: str


class Checks:
    def __init__(self, session: Session, record: Record) -> None:
        self._session, self._record = session, record

    @cached_property
    def were_possible(self) -> bool:
        """Whether any seat had a tool that does more than read the room's files."""
        if self._session.imported_id:  # a bundle does not say which tools its seats had
            return bool(self.made) or any(seat.check_first for seat in self._record.seats.values())
        return any(set(self._tools(seat)) - set(FILE_TOOLS) for seat in self._record.seats.values())

    @cached_property
    def tools_by_seat(self) -> dict[int, str]:
        """Each seat's tools, in words."""
        seats = {} if self._session.imported_id else self._record.seats
        return {id_: ", ".join(self._tool_names(seat)) for id_, seat in seats.items()}

    @property
    def is_shown(self) -> bool:
        return bool(self.were_possible or self.made or self.unchecked)

    @cached_property
    def made(self) -> list[Check]:
        """The checks: those that the result cites, then those that any message does, then the rest."""
        posted, in_result = self._record.transcript.posted, self._cited_by_the_result()
        cited_in = defaultdict[int, list[int]](list)
        for number, message in posted.items():
            for each in message.cites:
                cited_in[each].append(number)
        checks = (
            Check(call, self._author(call), cited_in[call.number], call.number in in_result)
            for call in self._calls
            if not call.only_reads
        )
        return sorted(checks, key=lambda each: (not each.in_result, not each.cited_in))

    @property
    def first(self) -> list[Check]:
        return self.made[: max(MOST_UNFOLDED, sum(each.in_result for each in self.made))]

    @property
    def folded(self) -> list[Check]:
        return self.made[len(self.first) :]

    @property
    def reads(self) -> int:
        return len(self._calls) - len(self.made)

    @cached_property
    def quotes(self) -> Counter[str]:
        cited = (each for message in self._record.transcript.posted.values() for each in message.marks.all_citations)
        looked_up = {(each.path, each.quote): each.found for each in cited if each.found is not None}
        return Counter("found" if found else "unfound" for found in looked_up.values())

    @cached_property
    def unchecked(self) -> list[Unchecked]:
        rows = self._session.messages.exclude(number=None).order_by("number").values_list("number", "author", "notes")
        return [
            Unchecked(number or 0, author, note.removeprefix(FOUND_NOTHING).lstrip(":. "))
            for number, author, notes in rows
            for note in notes
            if note.startswith(FOUND_NOTHING)
        ]

    @cached_property
    def _calls(self) -> list[Call]:
        return calls_in(steps_for_readers(self._session)) if self._session.evidence_count else []

    def _author(self, call: Call) -> str:
        # A fork keeps the turns of whoever held the seat before.
        message = self._record.transcript.posted.get(call.message or 0)
        return message.author if message else self._record.seats[call.seat_id].name

    def _cited_by_the_result(self) -> set[int]:
        posted, outcome = self._record.transcript.posted, self._session.outcome
        parts = [posted[each] for each in (outcome.get("answer"), *outcome.get("positions", ())) if each in posted]
        cited = {each for part in parts for each in cited_numbers(deliverable(part).content) if each in part.cites}
        standing = (each for each in self._session.objections if each["status"] == "open")
        return cited | {int(ref["id"][1:]) for each in standing for ref in each.get("evidence", ()) if ref["found"]}

    def _tools(self, seat: Seat) -> list[str]:
        return [] if seat.kind == HUMAN or seat.role == CSO else tools_of(seat)

    def _tool_names(self, seat: Seat) -> list[str]:
        tools = self._tools(seat)
        others = [name for name in tools if name not in FILE_TOOLS]
        return others + ["the room's files"] * (self._session.has_files and len(others) < len(tools))
