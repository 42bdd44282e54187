"""Turns artifacts, deliveries, wiki revisions and search hits into the replies of the API."""

from artifacts.archive.search import Hit
from artifacts.models import Artifact, Delivery, Extraction, Revision
from rooms.models import Session
from rooms.types.artifacts import ArtifactOut, DeliveryOut, HitOut, OutcomeOut, RevisionOut


def artifact_out(row: Artifact) -> ArtifactOut:
    own = {name: getattr(row, name) for name in ("id", "kind", "title", "content", "sources")}
    return ArtifactOut(
        **own, session=row.session_id, state=row.state or None, assignee=row.assignee_name or None, page=row.page_id
    )


def outcome_out(session: Session) -> OutcomeOut:
    extraction = Extraction.objects.filter(session=session).first()
    return OutcomeOut.model_validate({"extraction": extraction, "decisions": list(session.decisions.all())})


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


def revision_out(row: Revision) -> RevisionOut:
    own = {name: getattr(row, name) for name in ("content", "sources", "created_at")}
    return RevisionOut(
        **own,
        page=row.page_id,
        title=row.page.title,
        revision=row.pk,
        session=row.session_id,
        author=row.author or None,
    )


def hit_out(hit: Hit, server_url: str) -> HitOut:
    place = {"session": hit.session.pk, "number": hit.number, "url": server_url + hit.path}
    return HitOut.model_validate(
        {"kind": hit.kind, "title": hit.title, "snippet": hit.snippet.text, "marks": hit.snippet.marks, **place}
    )
