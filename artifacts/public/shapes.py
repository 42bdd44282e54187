"""The allow-list of public fields. Public templates are given these dataclasses, and never a database row."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID

from django.utils.safestring import SafeString

from artifacts.public.masking import Mask
from rooms.models import Session
from rooms.pages.calls import LOADED, in_short, result_in_short
from rooms.pages.evidence import call_html
from rooms.protocol.references import Reference
from rooms.types.states import Status


@dataclass(frozen=True)
class Headline:
    id: UUID
    topic: str
    scenario: str
    status: str
    end_reason: str
    verdict: str
    firmness: str
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, session: Session, mask: Mask) -> Self:
        return cls(
            session.pk,
            mask(session.topic),
            mask(session.scenario_title or session.scenario),
            session.status,
            session.end_reason,
            session.verdict,
            session.firmness,
            session.created_at,
            session.finished_at,
        )

    @property
    def finished(self) -> bool:
        return self.status == Status.FINISHED


@dataclass(frozen=True)
class Speaker:
    name: str
    position: int | None = None  # the Boss has none
    role: str = ""
    side: str = ""
    played_by: str = ""
    avatar: str = ""  # its digest


@dataclass(frozen=True)
class Exhibit:
    """A tool call and its result."""

    number: int
    by: str
    tool: str
    call: str
    result: str
    failed: bool

    @property
    def call_html(self) -> SafeString:
        return call_html(self.tool, self.call)

    @property
    def call_in_short(self) -> str:
        return in_short(self.call[:LOADED])

    @property
    def result_in_short(self) -> str:
        return result_in_short(self.result[:LOADED], self.result[-LOADED:], failed=self.failed)


@dataclass(frozen=True)
class Check:
    """That a check was made, which is public even where its call and result are not."""

    chip: SafeString
    tool: str
    exhibit: Exhibit | None  # if it is public
    cited_in: list[int]  # messages' numbers


@dataclass(frozen=True)
class Point:
    """An objection."""

    id: str
    text: str  # its title
    more: str  # the rest of it, in Markdown
    gist: SafeString
    html: SafeString
    unfound: list[str]  # the places whose quotes are not in the files
    references: tuple[Reference, ...]
    backing: SafeString
    by: Speaker
    status: str
    fate: str  # fixed or withdrawn, or else the status
    severity: str
    raised: int  # the numbers of the messages with which it opened and closed
    closed: int | None
    is_final: bool  # the session has finished

    @property
    def state(self) -> str:
        return "stands" if self.status == "open" and self.is_final else self.fate

    @property
    def tone(self) -> str:
        if self.status == "open":
            return "bad" if self.is_final and self.severity == "blocker" else "warn"
        return "good" if self.status == "resolved" else ""


@dataclass(frozen=True)
class Line:
    number: int
    kind: str
    speaker: Speaker
    text: str
    html: SafeString
    flaws: list[str]
    is_cut_off: bool
    part: str  # the round or phase, if it opens one
    divider: str
    to: str  # the seat that a Boss message is for
    agrees: bool | None
    opens: list[Point]
    closes: list[Point]

    @property
    def has_turnout(self) -> bool:
        """Whether it gives a verdict, or opens or closes an objection."""
        return self.agrees is not None or bool(self.opens or self.closes)


@dataclass(frozen=True)
class Ending:
    notices: tuple[str, ...]
    answer: Line | None
    positions: list[Line]
    manifestos: list[Line]
    appendix: str  # Markdown that code wrote, such as a tally
    lead: str  # likewise, before the answer

    @property
    def is_empty(self) -> bool:
        return not (self.answer or self.positions or self.appendix)
