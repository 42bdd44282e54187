"""What a session starts from, and what has happened in it since."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, TypeVar

from rooms.protocol.citations import Citation, unlinked
from rooms.protocol.forms import AnswerForm, Defence, Form, RaisedObjection, ReviewForm, SecondCall, Source
from rooms.protocol.references import Reference
from rooms.protocol.sights import Sight


class Phase(StrEnum):
    """The part of a discussion that a turn or a message belongs to."""

    OPENING = "opening"
    DISCUSSION = "discussion"
    MODERATION = "moderation"
    ANSWER = "answer"
    CHECK = "check"  # a second answer, after checking the point on which the first ones differ
    REVIEW = "review"
    DEFENCE = "defence"
    IDEAS = "ideas"
    MERGE = "merge"
    BALLOT = "ballot"
    MANIFESTO = "manifesto"
    CLOSING = "closing"
    # Outside the rotation:
    BOSS = "boss"
    REPLY = "reply"  # to a Boss message
    CSO = "cso"


TurnKey = tuple[int, Phase, int, int]  # the seat, the phase, the round and the take


class Signal(StrEnum):
    DONE = "done"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Seat:
    """A participant in a session, as a format sees it: a name, a role, a persona's prompt and, in a debate, a side."""

    id: int
    name: str
    role: str
    persona: str = ""  # the persona's prompt
    side: str = ""
    kind: str = "model"
    cli: str = ""  # of an agent
    tools: tuple[str, ...] = ()  # those that it can use in this session

    @property
    def title(self) -> str:
        return self.role.replace("_", " ")


@dataclass(frozen=True)
class Earlier:
    """A finished session of the same room."""

    topic: str
    brief: str
    result: str
    choice: str = ""  # what a person made of it
    instead: str = ""  # in short, what they decided in its place


@dataclass(frozen=True)
class Subject:
    """A file under review."""

    file: int  # 0 if it could not be attached
    path: str
    lines: int
    problem: str = ""  # why no seat can read all of it


@dataclass(frozen=True, order=True)
class Span:
    """A range of lines in a stored file, with both ends included."""

    file: int
    first: int
    last: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1


@dataclass(frozen=True)
class Evidence:
    """A tool call and its real result, as code recorded them."""

    number: int
    turn: TurnKey  # in which it was made
    tool: str
    arguments: str  # as the seat wrote them
    result: str
    failed: bool = False
    source: str = ""  # what ran it, or where it was fetched from
    is_quoted: bool = False  # its tool has marked each line as quoted

    @property
    def id(self) -> str:
        return f"E{self.number}"


@dataclass(frozen=True)
class Setup:
    """All that is fixed about a session for its format: the topic, the seats, the limits and the brief."""

    format: str
    topic: str  # the whole question
    seats: tuple[Seat, ...]
    rounds: int
    max_words: int
    blind_first: bool
    brief: str = ""
    tone: str = ""
    sections: tuple[str, ...] = ()  # the headings that a deliverable must have
    seed: int = 0  # shuffles the ballots
    earlier: tuple[Earlier, ...] = ()  # oldest first
    unrecalled: int = 0  # how many results before those are left out
    decided: tuple[str, ...] = ()  # the team's decisions and tasks in this room, oldest first
    cso: Seat | None = None  # not one of `seats`
    cso_each_round: bool = False
    subjects: tuple[Subject, ...] = ()
    files: str = ""  # what the seat at hand is told of the room's files
    today: str = ""
    as_a_model: bool = False
    checks: tuple[str, ...] = ()  # the tools with which the seat at hand can check a claim
    evidence: tuple[Evidence, ...] = ()  # its own, and what posted messages share

    def seat(self, seat_id: int) -> Seat:
        return next(seat for seat in (*self.seats, self.cso) if seat and seat.id == seat_id)

    def author_of(self, message: "Message") -> Seat:
        """Returns a message's seat as it was when it wrote that. Use it wherever someone is credited."""
        seat = self.seat(message.seat)
        return replace(seat, name=message.author or seat.name, **(vars(message.holder) if message.holder else {}))

    def having(self, *roles: str) -> list[Seat]:
        """Returns the seats that have any of these roles."""
        return [seat for seat in self.seats if seat.role in roles]


@dataclass(frozen=True)
class BossRouting:
    """Whom a Boss message addresses, and which turns may finish before the reply to it."""

    to: int | None = None  # the seat that is to speak next
    waits_for: tuple[TurnKey, ...] = ()  # the turns that were in progress, and may finish first


@dataclass(frozen=True)
class Marks:
    """What code read in a reply. It is stored with the reply, so a later parser cannot change an old verdict."""

    form: Form | None = None
    second_call: SecondCall | None = None
    defences: tuple[Defence, ...] = ()
    rebuttals: tuple[tuple[int, int], ...] = ()  # the characters of an answer that are for its reviewers alone
    signal: Signal | None = None
    blocked_because: str = ""
    echo: bool = False  # a near copy of an earlier message
    ideas: tuple[str, ...] = ()
    merges: tuple[tuple[int, ...], ...] = ()  # the numbers of ideas, or of positions, that are the same
    order: BossRouting = BossRouting()
    citations: tuple[Citation, ...] = ()
    evidence: tuple[Reference, ...] = ()
    checks: tuple[int, ...] = ()  # of an answer: the evidence that ran, and that it made or cites
    read: tuple[Span, ...] = ()  # what reached the seat in this turn, of the files under review
    sights: tuple[Sight, ...] = ()
    incomplete: bool = False  # it may lack objections, since it was cut short or its brief was
    truncated: bool = False  # by the output limit, or where it began to repeat itself

    @property
    def all_citations(self) -> list[Citation]:
        objections = self.form.objections if isinstance(self.form, ReviewForm) else ()
        groups = [self.citations, *(each.citations for each in objections), *(each.citations for each in self.defences)]
        return [citation for group in groups for citation in group]

    def without_files(self, files: Container[int] | None = None) -> "Marks":
        """Returns a copy whose citations link to none of those stored files or, by default, to none at all."""
        if isinstance(form := self.form, ReviewForm):
            form = replace(form, objections=tuple(each.without_files(files) for each in form.objections))
        defences = tuple(replace(each, citations=unlinked(each.citations, files)) for each in self.defences)
        return replace(self, form=form, defences=defences, citations=unlinked(self.citations, files))


@dataclass(frozen=True)
class Holder:
    """What a seat was when it wrote a message that a fork has kept. The fork may have given it to another."""

    side: str = ""
    kind: str = "model"
    cli: str = ""


@dataclass(frozen=True)
class Message:
    """One entry of the transcript: who wrote it, in which phase and round, its text, and what code read in it."""

    number: int | None  # None while a blind round withholds it
    seat: int  # 0 for the Boss
    phase: Phase
    round: int
    content: str
    marks: Marks = field(default_factory=Marks)
    task: str = ""  # what the seat was asked
    seen: int = 0  # the last message that it had been shown
    small_model: bool = False
    take: int = 0  # tells apart a seat's turns in one phase of one round
    author: str = ""
    holder: Holder | None = None
    model: str = ""  # that wrote it

    @property
    def key(self) -> TurnKey:
        return self.seat, self.phase, self.round, self.take

    @property
    def review(self) -> ReviewForm:
        """Its review form, or one that does not accept if it has none."""
        return self.marks.form if isinstance(self.marks.form, ReviewForm) else ReviewForm(accepts=False)

    @property
    def answer(self) -> AnswerForm:
        """Its answer form, or one with no conclusion if it has none."""
        return self.marks.form if isinstance(self.marks.form, AnswerForm) else AnswerForm("", Source.NONE)

    @property
    def shares(self) -> list[int]:
        """The numbers of the evidence that other seats are shown with it."""
        return list(dict.fromkeys([*self.cites, *self.marks.checks]))

    @property
    def cites(self) -> list[int]:
        """The numbers of the evidence that its text or its objections cite, and that exists."""
        references = (*self.marks.evidence, *(each for raised in self.review.objections for each in raised.evidence))
        return list(dict.fromkeys(each.number for each in references if each.found))

    @property
    def awaits_its_form(self) -> bool:
        """Whether its second call is still due. Only a withheld message's is: a form cannot change once it is seen."""
        return self.number is None and self.marks.second_call is not None and self.marks.second_call.reply is None


@dataclass(frozen=True)
class Skip:
    """A control entry: the seat takes no more turns."""

    seat: int
    reason: str = ""


@dataclass(frozen=True)
class Replacement:
    """A control entry: the seat goes on with another model."""

    seat: int
    old: str
    new: str
    reason: str = ""


@dataclass(frozen=True)
class Overrule:
    """A control entry: a person has set an objection aside."""

    objection: int
    by: str
    reason: str = ""


@dataclass(frozen=True)
class WrapUp:
    """A control entry: nothing more is said but the turns that write the result."""

    reason: str
    waits_for: tuple[TurnKey, ...] = ()
    for_budget: bool = False


@dataclass(frozen=True)
class Exhausted:
    """A control entry: the budget does not even cover the turns that write the result."""

    reason: str


@dataclass(frozen=True)
class CsoCall:
    """A control entry: the CSO is asked to take a turn."""

    take: int  # from 1; the call after each round is take 0
    round: int
    waits_for: tuple[TurnKey, ...] = ()


@dataclass(frozen=True)
class CsoPass:
    """A control entry: the CSO had nothing to say in its turn, or failed."""

    take: int
    round: int
    problem: str = ""  # if it failed


@dataclass(frozen=True)
class Doubt:
    """A control entry: why a reviewer's agreement counts for less."""

    seat: int
    reason: Literal["failed_the_check", "same_model"]


@dataclass(frozen=True)
class Carried:
    """A finding of an earlier review, under its own number."""

    objection: int
    seat: int  # that may close it
    raised: RaisedObjection
    replies: tuple[tuple[str, str], ...] = ()  # each person's name, and what they said of it


@dataclass(frozen=True)
class Handover:
    """A control entry: what a code review begins with, apart from its diff."""

    last: int = 0  # the highest number that a finding has had
    findings: tuple[Carried, ...] = ()
    news: tuple[str, ...] | None = None  # where the diff differs from that of the last review, if that is known
    set_aside: tuple[str, ...] = ()


Control = Handover | Skip | Replacement | Overrule | WrapUp | Exhausted | CsoCall | CsoPass | Doubt
ControlT = TypeVar("ControlT", bound=Control)


@dataclass(frozen=True)
class Transcript:
    """A session's messages and control entries so far."""

    messages: tuple[Message, ...] = ()  # the numbered ones in order, then the withheld ones in seat order
    controls: tuple[Control, ...] = ()

    @cached_property
    def posted(self) -> dict[int, Message]:
        return {message.number: message for message in self.messages if message.number is not None}

    @cached_property
    def by_turn(self) -> dict[TurnKey, Message]:
        return {message.key: message for message in self.messages}

    @cached_property
    def skipped(self) -> frozenset[int]:
        return frozenset(entry.seat for entry in self.controls if isinstance(entry, Skip))

    @cached_property
    def last_round(self) -> int:
        return max((message.round for message in self.messages), default=0)

    @cached_property
    def from_boss(self) -> dict[int, Message]:
        return {number: message for number, message in self.posted.items() if message.phase is Phase.BOSS}

    @property
    def shared(self) -> set[int]:
        """The numbers of the evidence that posted messages share."""
        return {number for message in self.posted.values() for number in message.shares}

    @property
    def withholds(self) -> bool:
        """Whether a blind round is holding back any message."""
        return len(self.messages) > len(self.posted)

    @cached_property
    def handover(self) -> Handover:
        return next(iter(self.entries(Handover)), Handover())

    def entries(self, kind: type[ControlT]) -> list[ControlT]:
        """Returns the control entries of that type."""
        return [entry for entry in self.controls if isinstance(entry, kind)]

    def unheard_by(self, replies: Iterable[Message]) -> list[int]:
        """Returns the numbers of the Boss messages that none of these replies had seen."""
        seen = max((reply.seen for reply in replies), default=0)
        return [number for number in self.from_boss if number > seen]

    def posted_in(self, phase: Phase, round_: int | None = None) -> list[Message]:
        return [each for each in self.posted.values() if each.phase is phase and round_ in (None, each.round)]

    def last_words(self, phase: Phase) -> tuple[Message, ...]:
        """Each seat's latest message in that phase."""
        return tuple({message.seat: message for message in self.posted_in(phase)}.values())
