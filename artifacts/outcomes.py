"""Stores a finished session's outcome and manifestos as artifacts, and lists the outcome's positions."""

from collections.abc import Iterable

from artifacts.models import Artifact
from meetingroom.lib.text import cut_short, plain
from rooms.actions.log import emit
from rooms.models import Session
from rooms.protocol.outcome import signed
from rooms.protocol.transcript import Phase
from rooms.record import Record
from rooms.types import events
from rooms.types.artifacts import OptionOut
from rooms.types.replies import StandingOut

THE_RESULT = "result"
LONGEST_GIST = 200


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


def options_of(session: Session) -> list[OptionOut]:
    """Lists the positions among which a decision can choose. It is empty if the outcome has only one."""
    standing, answer = StandingOut.model_validate(session.standing), session.outcome.get("answer")
    options = [
        OptionOut(
            id=each.id,
            conclusion=each.conclusion,
            holders=[f"{holder.author} ({holder.model})" for holder in each.after],
            message=each.after[0].message,
        )
        for each in standing.positions
    ]
    if not options:
        for message in session.messages.filter(number__in=session.outcome.get("positions", ())).order_by("number"):
            side = f" ({message.side})" if message.side else ""
            words = cut_short(plain(message.content[: 5 * LONGEST_GIST]), LONGEST_GIST)
            gist = f"{message.author}{side}: {words}"
            options.append(OptionOut(id=f"#{message.number}", conclusion=gist, holders=[], message=message.number))
    if options[1:] and answer and all(each.conclusion != standing.conclusion for each in options):
        conclusion = standing.conclusion or "The room's answer, as it was written"
        options.insert(0, OptionOut(id=THE_RESULT, conclusion=conclusion, holders=[], message=answer))
    return options if options[1:] else []
