"""Turns artifacts, decisions, deliveries, wiki revisions and search hits into the replies of the API."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from artifacts.access import decisions_of
from artifacts.archive.search import Hit
from artifacts.models import Artifact, Decision, Delivery, Extraction, TaskEdit
from artifacts.outcomes import options_of
from rooms.models import Room, Session
from rooms.types.artifacts import ArtifactOut, DeliveryOut, HitOut, OutcomeOut, QuestionOut, RevisionOut, TaskEditOut


def artifact_out(row: Artifact) -> ArtifactOut:
    own = {name: getattr(row, name) for name in ("id", "kind", "title", "content", "sources", "due_on", "revision")}
    return ArtifactOut(
        **own, session=row.session_id, state=row.state or None, assignee=row.assignee_name or None, page=row.page_id
    )


def edit_out(row: TaskEdit) -> TaskEditOut:
    return TaskEditOut(revision=row.revision, by=row.by or None, changes=row.changes, created_at=row.created_at)


def outcome_out(session: Session, rooms: QuerySet[Room]) -> OutcomeOut:
    """`rooms` are those that its reader may see."""
    return OutcomeOut.model_validate(
        {
            "extraction": Extraction.objects.filter(session=session).first(),
            "decisions": list(session.decisions.all()),
            "options": options_of(session),
            **_succession(decisions_of([session.pk], rooms).get(session.pk)),
        }
    )


def question_out(session: Session, decision: Decision | None, server_url: str) -> QuestionOut:
    place = {"session": session.pk, "room": session.room_id, "url": server_url + session.get_absolute_url()}
    return QuestionOut.model_validate({"topic": session.topic, "decision": decision, **place, **_succession(decision)})


def _succession(decision: Decision | None) -> dict[str, UUID | None]:
    return {"supersedes": decision.superseded, "superseded_by": decision.superseded_by} if decision else {}


def delivery_out(row: Delivery) -> DeliveryOut:
    next_try = None if row.token else row.due_at
    return DeliveryOut(
        id=row.pk,
        event=row.event,
        sink=row.sink_name,
        state=row.state,
        replies=row.replies,
        next_try=next_try,
        created_at=row.created_at,
    )


def revision_out(row: Any) -> RevisionOut:
    """Takes one of `revisions_within`."""
    return RevisionOut(
        page=row.page_id,
        title=row.page.title,
        room=row.page.room_id,
        standing=row.page.standing,
        revision=row.pk,
        content=row.content,
        session=row.session_id if row.shows_source else None,
        sources=row.sources if row.shows_source else [],
        author=row.author or None,
        created_at=row.created_at,
    )


def hit_out(hit: Hit, server_url: str) -> HitOut:
    place: dict[str, Any] = {
        "session": hit.session and hit.session.pk,
        "number": hit.number,
        "url": server_url + hit.path,
    }
    place |= {"decision": hit.decision, "superseded_by": hit.decision and hit.decision.superseded_by}
    return HitOut.model_validate(
        {"kind": hit.kind, "title": hit.title, "snippet": hit.snippet.text, "marks": hit.snippet.marks, **place}
    )
