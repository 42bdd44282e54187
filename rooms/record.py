"""Converts between a session's rows and the values that the pure protocol works on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from uuid import UUID
from weakref import WeakValueDictionary

from django.db.models import F, IntegerField, Q, UUIDField
from django.utils import timezone
from pydantic import TypeAdapter

from meetingroom.lib.db.prepared import Argument, Prepared
from personas.directory import is_small
from rooms import models
from rooms.protocol.formats import next_step
from rooms.protocol.steps import Speak, Step, Turn
from rooms.protocol.transcript import (
    Control,
    CsoCall,
    CsoPass,
    Doubt,
    Earlier,
    Exhausted,
    Handover,
    Marks,
    Message,
    Overrule,
    Replacement,
    Seat,
    Setup,
    Skip,
    Subject,
    Transcript,
    TurnKey,
    WrapUp,
)
from rooms.protocol.ways import FILE_TOOLS

MOST_EARLIER = 100
_MARKS = TypeAdapter(Marks)
_MESSAGES = TypeAdapter(tuple[Message, ...])
_MESSAGE_FIELDS = tuple(name for name in Message.__dataclass_fields__ if name != "model")
# The keys are stored, so they must not change.
_CONTROL_KINDS: dict[str, type[Control]] = {
    "skip": Skip,
    "replacement": Replacement,
    "overrule": Overrule,
    "wrap_up": WrapUp,
    "exhausted": Exhausted,
    "cso_call": CsoCall,
    "cso_pass": CsoPass,
    "doubt": Doubt,
    "handover": Handover,
}
_CONTROLS = {kind: TypeAdapter(shape) for kind, shape in _CONTROL_KINDS.items()}

_SESSION = Argument("session", UUIDField)
_SEAT_ROWS = Prepared(models.Seat.objects.filter(session=_SESSION))
_MESSAGE_ROWS = Prepared(
    models.Message.objects.filter(Q(number=None) | Q(number__gt=Argument("after", IntegerField)), session=_SESSION)
    .order_by(F("number").asc(nulls_last=True), "seat__position")
    .values_list(*_MESSAGE_FIELDS, "attempt__model")
)
_CONTROL_ROWS = Prepared(models.Control.objects.filter(session=_SESSION).order_by("pk").values_list("kind", "data"))


@dataclass(frozen=True)
class Record:
    """A session's seats, set-up and transcript, with the next step that follows from them."""

    seats: dict[int, models.Seat]
    setup: Setup
    transcript: Transcript
    files_of: UUID | None  # its room, if that has files

    @cached_property
    def step(self) -> Step:
        return next_step(self.setup, self.transcript)

    @property
    def due(self) -> tuple[Turn, ...]:
        return self.step.turns if isinstance(self.step, Speak) else ()

    @property
    def problem(self) -> str:
        """Why the session cannot go on, if its format is missing or has failed."""
        return self.step.problem if isinstance(self.step, Speak) else ""

    @property
    def is_ending(self) -> bool:
        """Whether the turns that are due are the session's final ones."""
        return isinstance(self.step, Speak) and self.step.final

    def turn_named(self, name: tuple[TurnKey, bool]) -> Turn | None:
        return next((turn for turn in self.due if turn.name == name), None)

    def with_message(self, row: models.Message) -> "Record":
        """Returns the record as `read_record` would give it after this row was added."""
        added = _messages([[*map(row.serializable_value, _MESSAGE_FIELDS), row.attempt and row.attempt.model]])
        messages = sorted(
            self.transcript.messages + added,
            key=lambda each: (each.number, 0) if each.number else (inf, self.seats[each.seat].position),
        )
        return replace(self, transcript=Transcript(tuple(messages), self.transcript.controls))


_shared = WeakValueDictionary[tuple[UUID, int], Record]()


def read_record(session: models.Session, earlier: Record | None = None) -> Record:
    """Reads a session's record. A posted message never changes, so those of an `earlier` record are not read again."""
    posted = tuple(earlier.transcript.posted.values()) if earlier else ()
    seats = {seat.pk: seat for seat in _SEAT_ROWS.instances(session=session.pk)}
    messages = posted + _messages(_MESSAGE_ROWS.rows(session=session.pk, after=len(posted)))
    controls = tuple(read_control(kind, data) for kind, data in _CONTROL_ROWS.rows(session=session.pk))
    return Record(
        seats, setup_of(session, seats), Transcript(messages, controls), session.room_id if session.has_files else None
    )


def read_message(session: models.Session, number: int) -> Message:
    return _messages(session.messages.filter(number=number).values_list(*_MESSAGE_FIELDS, "attempt__model"))[0]


def share_record(session: models.Session, record: Record) -> None:
    """Offers a committed record to `latest_record`, for as long as its caller keeps it."""
    _shared[session.pk, session.revision] = record


def latest_record(session: models.Session, earlier: Record | None) -> Record:
    """Returns the record of a session that is only being read: its driver's, if that is in this process."""
    return _shared.get((session.pk, session.revision)) or read_record(session, earlier)


def setup_of(session: models.Session, rows: dict[int, models.Seat]) -> Setup:
    seats = [
        Seat(id_, row.name, row.role, row.persona_prompt, row.side, row.kind, row.cli, _usable_tools(row, session))
        for id_, row in rows.items()
    ]
    earlier, unrecalled = _earlier(session)
    return Setup(
        format=session.format,
        topic=session.question,
        seats=tuple(seat for seat in seats if seat.role != models.CSO),
        rounds=session.rounds,
        max_words=session.max_words,
        blind_first=session.blind_first,
        brief=session.brief,
        tone=session.tone,
        sections=tuple(session.sections),
        seed=session.seed,
        earlier=earlier,
        unrecalled=unrecalled,
        decided=tuple(each["text"] for each in session.knows_of),
        cso=next((seat for seat in seats if seat.role == models.CSO), None),
        cso_each_round=session.cso_each_round,
        subjects=tuple(Subject(**each) for each in session.subjects),
        as_a_model=session.as_a_model,
        today=f"{timezone.localdate():%A, %Y-%m-%d}",
    )


def stored_marks(marks: Marks) -> object:
    return _MARKS.dump_python(marks, mode="json", exclude_defaults=True)


def marks_of(message: models.Message) -> Marks:
    return _MARKS.validate_python(message.marks)


def read_control(kind: str, data: object) -> Control:
    return _CONTROLS[kind].validate_python(data)


def add_control(session: models.Session, control: Control, after: int | None = None) -> None:
    kind = next(kind for kind, shape in _CONTROL_KINDS.items() if isinstance(control, shape))
    after = session.messages.exclude(number=None).count() if after is None else after
    session.controls.create(kind=kind, after=after, data=_CONTROLS[kind].dump_python(control, mode="json"))


def _usable_tools(seat: models.Seat, session: models.Session) -> tuple[str, ...]:
    if seat.kind == models.HUMAN or is_small(seat.model):
        return ()
    tools = FILE_TOOLS if seat.tools is None else seat.tools
    return tuple(name for name in tools if session.has_files or name not in FILE_TOOLS)


def _messages(rows: Iterable[Sequence[object]]) -> tuple[Message, ...]:
    fields = (dict(zip((*_MESSAGE_FIELDS, "model"), row, strict=True)) for row in rows)
    return _MESSAGES.validate_python(
        [{**each, "seat": each["seat"] or 0, "model": each["model"] or ""} for each in fields]
    )


def _earlier(session: models.Session) -> tuple[tuple[Earlier, ...], int]:
    """Reads the room's latest results that the session is told of, and counts the older ones.

    They never change, so it keeps no copy.
    """
    if session.knows_until is None:
        return (), 0
    finished = models.Session.objects.filter(room=session.room_id, finished_at__lte=session.knows_until)
    results = finished.exclude(result="").order_by("-position")
    rows = list(results.values_list("long_question", "topic", "brief", "result", "position")[:MOST_EARLIER])
    decided = {each["position"]: (each["choice"], each["instead"]) for each in session.knows_of}
    earlier = tuple(
        Earlier(whole or title, brief, result, *decided.get(at, ()))
        for whole, title, brief, result, at in reversed(rows)
    )
    return earlier, results.count() - MOST_EARLIER if len(rows) == MOST_EARLIER else 0
