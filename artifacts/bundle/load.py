"""Imports a bundle into a new private room: all of it, or nothing."""

import json
import time
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from hashlib import sha256
from itertools import accumulate, groupby, pairwise
from pathlib import PurePosixPath
from typing import Any, TypeVar

from django.db import DataError, IntegrityError, transaction
from django.db.models import F
from django.utils import timezone
from pydantic import ValidationError

from artifacts import wiki
from artifacts.archive.index import index_decisions, message_entry, on_session_saved
from artifacts.bundle import shape
from artifacts.bundle.dump import MESSAGE_FIELDS, SEAT_FIELDS
from artifacts.bundle.files import ALWAYS, RECORD
from artifacts.decisions import copy_to_session
from artifacts.models import Artifact, Decision, Entry, Extraction, Page, TaskEdit
from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.errors import Invalid, TooLarge, Unreadable, unknown
from meetingroom.lib.jsons import refuse_too_many_values
from meetingroom.lib.sizes import LARGEST_FILE, MB, TOO_LARGE
from meetingroom.lib.validation import as_invalid
from meetingroom.lib.zips import ZipMember, members_of
from rooms.actions.log import emit, locked
from rooms.actions.progress import emit_message, store_standing
from rooms.actions.queue import lock_queue
from rooms.migrations._forms import give_forms
from rooms.models import CSO, Attempt, Message, Room, Seat, Session
from rooms.pages.session_view import SessionView
from rooms.planning.cast import check_roles
from rooms.protocol.formats import FORMATS, format_named
from rooms.record import add_control, read_control, read_record, stored_marks
from rooms.types import events
from rooms.types.requests import MOST_SEATS, SeatSpec
from rooms.types.states import Status

MOST_UNPACKED = 4 * LARGEST_FILE
BATCH, LET_OTHERS_WRITE_SECONDS = 200_000, 0.02  # characters
WithContent = TypeVar("WithContent", shape.Message, shape.ExportedArtifact, shape.ExportedEvidence)


def import_bundle(data: bytes, *, user: User) -> Session:
    """Imports a ZIP bundle, or its session.json alone. The same one again returns the session that it made before."""
    require_writer(user)
    if len(data) > LARGEST_FILE:
        raise TooLarge(TOO_LARGE)
    record = _read(_record_in(data) if data.startswith(b"PK") else data)
    key = f"bundle {sha256(record.model_dump_json().encode()).hexdigest()}"
    if earlier := Session.objects.filter(started_by=user, idempotency_key=key).first():
        return earlier
    # In short writes, so that no session waits for it. Until the last, no list has it.
    room = Room.objects.create(owner=user, title=record.topic)
    try:
        session = _store(record, room)
        view = SessionView(session)
        _ = view.entries, view.pending, view.answer, view.side_by_side, view.objections  # so that its page will open
        return _finish_import(session, record, key)
    except (LookupError, ValueError, StopIteration, OverflowError, AssertionError, IntegrityError, DataError):
        raise _damaged("Its seats, messages and outcome do not fit together.") from None
    finally:
        if not Session.objects.filter(room=room, idempotency_key=key).exists():
            room.delete()


def _damaged(cause: str) -> Invalid:
    return Invalid(f"The bundle cannot be used, and nothing was imported. {cause}")


def _record_in(data: bytes) -> bytes:
    try:
        paths = {PurePosixPath(each.name): each for each in members_of(data)}
    except Unreadable as why:
        raise _damaged(str(why)) from None
    if sum(each.size for each in paths.values()) > MOST_UNPACKED:
        raise TooLarge(f"Unpacked, it is larger than {MOST_UNPACKED // MB} MB.")
    contents = {path: _unpacked(member) for path, member in paths.items()}
    records = [path for path in paths if path.name == RECORD]  # people zip the folder, and not its files
    if len(records) != 1:
        raise _damaged(f"It should hold one {RECORD}, and holds {len(records)}.")
    if lacking := [name for name in ALWAYS if records[0].with_name(name) not in paths]:
        raise _damaged(f"It lacks {lacking[0]}.")
    return contents[records[0]]


def _unpacked(member: ZipMember) -> bytes:
    try:
        return member.read()
    except Unreadable as why:
        raise _damaged(f"{member.name[:200]}: {why}") from None


def _read(data: bytes) -> shape.Record:
    refuse_too_many_values(data)
    try:
        fields = json.loads(data)
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise _damaged(f"It is neither a ZIP file nor valid JSON ({str(error)[:100]}).") from None
    if b"\\u0000" in text.replace(b"\\\\", b""):
        raise _damaged("It holds a NUL character.")
    match fields:
        case {"version": int(version)} if version > shape.VERSION:
            raise _damaged("It comes from a later release. Upgrade Meeting Room.")
        case {"version": 1}:
            fields = _from_version_1(fields)
    try:
        record = shape.Record.model_validate(fields)
    except ValidationError as error:
        raise _damaged(f"{RECORD}: {as_invalid(error.errors()[0])}") from None
    if problem := _contradiction(record):
        raise _damaged(problem)
    return record


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    try:
        reasks = [each["data"] for each in fields["controls"] if each["kind"] == "reask"]
        give_forms(fields, fields["messages"], reasks)
        return fields | {"version": 2, "controls": [each for each in fields["controls"] if each["kind"] != "reask"]}
    except (LookupError, TypeError, ValueError, AttributeError):
        raise _damaged(f"{RECORD} lacks parts of a bundle of version 1, or has them in another shape.") from None


def _contradiction(record: shape.Record) -> str:
    if record.format not in FORMATS:
        return unknown("format", record.format, FORMATS)
    if record.status != Status.FINISHED or not (record.end_reason and record.finished_at):
        return "It was exported before its session had finished."
    check_roles(format_named(record.format), [SeatSpec(role=seat.role) for seat in record.seats if seat.role != CSO])
    numbers = [message.number for message in record.messages]
    if numbers != list(range(1, len(numbers) + 1)):
        return "A message is missing, or out of order."
    cited = [*record.artifacts, *(record.summary.changes if record.summary else ())]
    named = {record.outcome.answer, *record.outcome.positions, *(number for each in cited for number in each.sources)}
    if lacking := named - {None, *numbers}:
        return f"It cites message #{lacking.pop()}, which it does not hold."
    kept = [each.number for each in record.evidence]
    authors = {None: {seat.id for seat in record.seats}} | {each.number: {each.seat} for each in record.messages}
    if any(a >= b for a, b in pairwise(kept)) or any(
        each.seat not in authors.get(each.message, ()) for each in record.evidence
    ):
        return "Its evidence is out of order, or belongs to no turn."
    shared = {ref.number for each in record.messages for ref in each.marks.evidence if ref.found}
    if missing := shared.union(*(each.marks.checks for each in record.messages)) - {*kept}:
        return f"It cites the evidence E{missing.pop()}, which it does not hold."
    if any(each.seat is None and each.kind != "boss" for each in record.messages):
        return "A turn has no seat."
    return "A wiki page's title is too long." * any(len(each.title) > 200 for each in record.left(Artifact.Kind.WIKI))


def _store(record: shape.Record, room: Room) -> Session:
    session = Session.objects.create(
        **{name: getattr(record, name) for name in (*shape.SetUp.model_fields, "reason", "started_at", "finished_at")},
        **{name: getattr(record, name) or "" for name in ("end_reason", "verdict", "result")},
        **record.usage.columns(),
        room=room,
        position=1,
        started_by=room.owner,
        internal=True,
        imported_id=record.id,
        status=Status.FINISHED,
        seed=int(record.seed),
        pauses_on_failure=True,
        outcome=record.outcome.model_dump(),
        subjects=[vars(each) for each in shape.without_files(record.subjects)],
    )
    seats = {
        seat.id: session.seats.create(
            position=MOST_SEATS if seat.role == CSO else position, **{name: getattr(seat, name) for name in SEAT_FIELDS}
        )
        for position, seat in enumerate(record.seats)
    }
    ids = {number: seat.pk for number, seat in seats.items()}
    for batch in _batches(record.messages):
        with locked(session.pk) as session:
            for message in batch:
                emit_message(
                    session, _store_message(session, message, seats[message.seat] if message.seat else None, ids)
                )
        time.sleep(LET_OTHERS_WRITE_SECONDS)
    for pieces in _batches(record.evidence):
        with locked(session.pk) as session:
            for each in pieces:
                _store_evidence(session, each, seats[each.seat])
        time.sleep(LET_OTHERS_WRITE_SECONDS)
    with locked(session.pk) as session:
        allow_slow_transaction()
        session.created_at = record.created_at
        session.objections = [{**each.model_dump(), "seat": ids[each.seat]} for each in record.objections]
        for entry in record.controls:
            add_control(session, shape.reseated_control(read_control(entry.kind, entry.data), ids), entry.after)
        store_standing(session, read_record(session), has_a_result=bool(record.result))
        emit(session, events.SessionFinished(end_reason=record.end_reason, verdict=record.verdict))
    return session


def _finish_import(session: Session, record: shape.Record, key: str) -> Session:
    for messages in _batches(record.messages):
        Entry.objects.bulk_create([message_entry(session, each.number, each.content) for each in messages])
    for batch in _batches(record.artifacts):
        with locked(session.pk) as session:
            _store_artifacts(session, batch)
        time.sleep(LET_OTHERS_WRITE_SECONDS)
    with transaction.atomic():
        lock_queue()
        if earlier := Session.objects.filter(started_by=session.started_by_id, idempotency_key=key).first():
            return earlier
        with locked(session.pk) as session:
            session.internal, session.idempotency_key = False, key
            on_session_saved(instance=session, created=True)
            if record.summary:
                Extraction.objects.create(session=session, state=Extraction.State.DONE, **record.summary.model_dump())
            if decisions := [
                Decision(session=session, **dict(each), remind_on=_if_ahead(each.revisit_on))
                for each in record.decisions
            ]:
                copy_to_session(session, Decision.objects.bulk_create(decisions)[-1])
                index_decisions(session)
    return session


def _batches(items: Sequence[WithContent]) -> Iterator[list[WithContent]]:
    sizes = accumulate(len(each.content) + BATCH // 50 for each in items)
    for _, batch in groupby(zip(sizes, items, strict=True), lambda pair: pair[0] // BATCH):
        yield [each for _, each in batch]


def _store_message(session: Session, message: shape.Message, seat: Seat | None, ids: dict[int, int]) -> Message:
    attempt = None
    if seat:
        turn = {"phase": message.phase, "round": message.round, "take": message.take, "number": message.number}
        spent = message.usage.columns() if message.usage else {}
        attempt = session.attempts.create(seat=seat, model=message.model, state=Attempt.State.ANSWERED, **turn, **spent)
        attempt.started_at, attempt.ended_at = (
            message.created_at - timedelta(seconds=message.seconds),
            message.created_at,
        )
        attempt.save()
    marks = stored_marks(shape.reseated_marks(message.marks, ids))
    row = session.messages.create(
        seat=seat,
        attempt=attempt,
        marks=marks,
        holder=message.holder and vars(message.holder),
        **{name: getattr(message, name) for name in MESSAGE_FIELDS},
    )
    row.created_at = message.created_at
    row.save(update_fields=["created_at"])
    return row


def _store_evidence(session: Session, evidence: shape.ExportedEvidence, seat: Seat) -> None:
    if evidence.message:
        attempt = seat.attempts.get(message__number=evidence.message)
    else:
        turn: dict[str, Any] = {"phase": evidence.phase, "round": evidence.round, "number": 0}
        attempt, _ = session.attempts.get_or_create(seat=seat, state=Attempt.State.ABANDONED, **turn)
    attempt.steps.create(
        name=evidence.tool, **evidence.model_dump(include={"number", "arguments", "result", "failed", "source"})
    )
    Attempt.objects.filter(pk=attempt.pk).update(tool_calls=F("tool_calls") + 1)
    session.evidence_count = evidence.number


def _store_artifacts(session: Session, artifacts: Sequence[shape.ExportedArtifact]) -> None:
    for exported in artifacts:
        state = exported.state or Artifact.State.PROPOSED if exported.kind == Artifact.Kind.TASK else ""
        artifact = session.artifacts.create(
            **exported.model_dump(exclude={"state", "assignee", "history", "standing"}),
            state=state,
            extracted_title=exported.title,
            foreign_assignee=exported.assignee,
            revision=len(exported.history),
            remind_on=_if_ahead(exported.due_on) if state == Artifact.State.ACCEPTED else None,
        )
        TaskEdit.objects.bulk_create(
            TaskEdit(task=artifact, revision=number, **dict(each)) for number, each in enumerate(exported.history, 1)
        )
        if exported.kind == Artifact.Kind.WIKI:
            wiki.place(artifact)
            if exported.standing == "adopted" or (exported.touched and not exported.standing):
                Page.objects.filter(artifacts=artifact).update(adopted_at=timezone.now())


def _if_ahead(day: date | None) -> date | None:
    """Keeps a day for a reminder. Those of an old bundle would all come at once."""
    return day if day and day > timezone.localdate() else None
