"""Turns a session's rows into its portable record."""

from dataclasses import asdict

from artifacts.access import decision_for_all_readers
from artifacts.bundle import shape
from artifacts.models import Artifact, Extraction
from artifacts.models.wiki import standing_of
from rooms.evidence import steps_for_readers
from rooms.models import Message, Session, ToolStep
from rooms.protocol.transcript import Marks, Subject
from rooms.record import read_control, read_record
from rooms.serialisers import evidence_out
from rooms.types.replies import StandingOut

SEAT_FIELDS = shape.Seat.model_fields.keys() - {"id"}
MESSAGE_FIELDS = ("number", "kind", "author", "phase", "round", "content", "notes", "take", "seen", "small_model")


def dump(session: Session) -> shape.Record:
    record = read_record(session)
    ids = {id_: number for number, id_ in enumerate(record.seats, 1)}
    posted = record.transcript.posted
    rows = session.messages.filter(number__lte=len(posted)).select_related("seat", "attempt").order_by("number")
    left = session.artifacts.select_related("assignee", "page").prefetch_related("edits")
    kept = left.exclude(kind=Artifact.Kind.WIKI, state=Artifact.State.DISMISSED)
    return shape.Record(
        **dict(shape.SetUp.model_validate(session)),
        **{name: getattr(session, name) or None for name in ("end_reason", "verdict", "result")},
        **{
            name: getattr(session, name)
            for name in ("status", "reason", "outcome", "created_at", "started_at", "finished_at")
        },
        **dict(_reseated(StandingOut.model_validate(session.standing), ids)),
        version=shape.VERSION,
        id=session.imported_id or session.pk,
        seed=str(session.seed),
        objections=[{**each, "seat": ids[each["seat"]]} for each in session.objections],
        usage=shape.Usage.model_validate(session),
        summary=Extraction.objects.filter(session=session).exclude(model="").first(),
        decisions=list(session.decisions.all()),
        superseded=bool((decision := decision_for_all_readers(session)) and decision.superseded_by),
        artifacts=[_exported_artifact(each) for each in kept.order_by("pk")],
        subjects=shape.without_files([Subject(**each) for each in session.subjects]),
        seats=[
            {"id": ids[id_], **{name: getattr(seat, name) for name in SEAT_FIELDS}}
            for id_, seat in record.seats.items()
        ],
        messages=[_message(row, posted[row.number or 0].marks, ids) for row in rows],
        evidence=[_evidence(each, ids) for each in steps_for_readers(session)],
        controls=[
            shape.ControlEntry(
                kind=each.kind,
                after=each.after,
                data=asdict(shape.reseated_control(read_control(each.kind, each.data), ids)),
            )
            for each in session.controls.order_by("pk")
        ],
    )


def _reseated(standing: StandingOut, ids: dict[int, int]) -> StandingOut:
    for position in (*standing.positions, *standing.abandoned_positions):
        position.seats = [ids[seat] for seat in position.seats]
        for holder in (*position.before, *position.after):
            holder.seat = ids[holder.seat]
    return standing


def _evidence(step: ToolStep, ids: dict[int, int]) -> shape.ExportedEvidence:
    shown, attempt = evidence_out(step), step.attempt
    return shape.ExportedEvidence(
        **shown.model_dump(include={"message", "tool", "arguments", "result", "failed"}),
        number=step.number,
        seat=ids[attempt.seat_id],
        phase=attempt.phase,
        round=attempt.round,
        source=step.source,
    )


def _message(row: Message, marks: Marks, ids: dict[int, int]) -> shape.Message:
    attempt = row.attempt
    return shape.Message(
        **{name: getattr(row, name) for name in (*MESSAGE_FIELDS, "created_at", "holder")},
        seat=ids[row.seat_id] if row.seat_id else None,
        role=row.seat.role if row.seat else row.kind,
        model=attempt.model if attempt else "",
        usage=shape.Usage.model_validate(attempt) if attempt else None,
        seconds=round(max(attempt.seconds, 0), 3) if attempt else 0,
        marks=shape.reseated_marks(marks, ids),
    )


def _exported_artifact(artifact: Artifact) -> shape.ExportedArtifact:
    """Exports an artifact.

    A wiki text gets no state: whether it is a page or a proposal depends on the importing wiki.
    """
    page = artifact.page if artifact.state == Artifact.State.ACCEPTED else None
    standing = page.standing if page else standing_of(artifact.session)
    return shape.ExportedArtifact(
        **{name: getattr(artifact, name) for name in ("kind", "title", "content", "sources", "touched", "due_on")},
        history=list(artifact.edits.all()),
        standing=standing if artifact.kind == Artifact.Kind.WIKI else None,
        state=artifact.state if artifact.kind == Artifact.Kind.TASK else None,
        assignee=artifact.assignee_name,
    )
