"""The bridge between a session's rows and the pure protocol."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

from django.db.models import F, UUIDField
from pydantic import TypeAdapter

from meetingroom.lib.prepared import Argument, Prepared
from rooms import models
from rooms.protocol.formats import next_step
from rooms.protocol.steps import Speak, Step, Turn
from rooms.protocol.transcript import Control, Marks, Message, Reask, Replacement, Seat, Setup, Skip, Transcript

_MARKS = TypeAdapter(Marks)
_MESSAGES = TypeAdapter(tuple[Message, ...])
_MESSAGE_FIELDS = tuple(Message.__dataclass_fields__)
# The keys are stored, so they must not change.
_CONTROL_KINDS: dict[str, type[Control]] = {"skip": Skip, "replacement": Replacement, "reask": Reask}
_CONTROLS = {kind: TypeAdapter(shape) for kind, shape in _CONTROL_KINDS.items()}

_SESSION = Argument("session", UUIDField)
_SEAT_ROWS = Prepared(models.Seat.objects.filter(session=_SESSION))
_MESSAGE_ROWS = Prepared(
    models.Message.objects.filter(session=_SESSION)
    .order_by(F("number").asc(nulls_last=True), "seat__position")
    .values_list(*_MESSAGE_FIELDS)
)
_CONTROL_ROWS = Prepared(models.Control.objects.filter(session=_SESSION).order_by("pk").values_list("kind", "data"))


@dataclass(frozen=True)
class Record:
    seats: dict[int, models.Seat]
    setup: Setup
    transcript: Transcript

    @cached_property
    def step(self) -> Step:
        return next_step(self.setup, self.transcript)

    @property
    def due(self) -> tuple[Turn, ...]:
        return self.step.turns if isinstance(self.step, Speak) else ()

    def with_message(self, row: models.Message) -> "Record":
        """As `read_record` would give it after this row was added."""
        added = _MESSAGES.validate_python([{name: row.serializable_value(name) for name in _MESSAGE_FIELDS}])
        messages = sorted(
            self.transcript.messages + added, key=lambda each: (each.number or inf, self.seats[each.seat].position)
        )
        return Record(self.seats, self.setup, Transcript(tuple(messages), self.transcript.controls))


def read_record(session: models.Session) -> Record:
    seats = {seat.pk: seat for seat in _SEAT_ROWS.instances(session=session.pk)}
    setup = Setup(
        format=session.format,
        topic=session.topic,
        seats=tuple(Seat(seat.pk, seat.name, seat.role, seat.persona_prompt, seat.side) for seat in seats.values()),
        rounds=session.rounds,
        max_words=session.max_words,
        blind_first=session.blind_first,
        brief=session.brief,
        tone=session.tone,
    )
    rows = _MESSAGE_ROWS.rows(session=session.pk)
    messages = _MESSAGES.validate_python([dict(zip(_MESSAGE_FIELDS, row, strict=True)) for row in rows])
    controls = tuple(_CONTROLS[kind].validate_python(data) for kind, data in _CONTROL_ROWS.rows(session=session.pk))
    return Record(seats, setup, Transcript(messages, controls))


def stored_marks(marks: Marks) -> object:
    return _MARKS.dump_python(marks, mode="json", exclude_defaults=True)


def add_control(session: models.Session, control: Control) -> None:
    kind = next(kind for kind, shape in _CONTROL_KINDS.items() if isinstance(control, shape))
    session.controls.create(kind=kind, data=_CONTROLS[kind].dump_python(control, mode="json"))
