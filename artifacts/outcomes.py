"""Stores a finished session's outcome and manifestos as artifacts."""

from collections.abc import Iterable

from artifacts.models import Artifact
from rooms.actions.log import emit
from rooms.models import Session
from rooms.protocol.outcome import signed
from rooms.protocol.transcript import Phase
from rooms.record import Record
from rooms.types import events


def store_outcome(*, session: Session, record: Record, **_: object) -> None:
    """Stores the outcome and the manifestos in the transaction that finishes the session, so all commit together."""
    if session.internal:
        return
    if session.result:
        sources = [session.outcome["answer"], *session.outcome["positions"]]
        _create(session, Artifact.Kind.OUTCOME, session.result, sources)
    if manifestos := record.transcript.last_words(Phase.MANIFESTO):
        content = "\n\n".join(signed(record.setup, manifesto) for manifesto in manifestos)
        _create(session, Artifact.Kind.MANIFESTOS, content, (manifesto.number for manifesto in manifestos))


def emit_artifact(session: Session, artifact: Artifact) -> None:
    emit(
        session,
        events.ArtifactCreated(artifact=events.NewArtifact(id=artifact.pk, kind=artifact.kind, title=artifact.title)),
    )


def _create(session: Session, kind: Artifact.Kind, content: str, sources: Iterable[int | None]) -> None:
    numbers = [number for number in sources if number]
    emit_artifact(session, session.artifacts.create(kind=kind, title=session.topic, content=content, sources=numbers))
