"""Queues, plans and stores extractions. Running one again replaces only what nobody has touched or built on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models.functions import Now

from artifacts import jobs, tasks, wiki
from artifacts.extraction.dates import due_date
from artifacts.extraction.merging import Merged, is_the_same
from artifacts.extraction.prompts import Material, Passage
from artifacts.extraction.shapes import Item, Task
from artifacts.models import Artifact, Extraction
from artifacts.outcomes import emit_artifact
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid, NotFound
from meetingroom.lib.text import folded
from personas.directory import check_model
from personas.providers.limits import PLAIN_LIMIT
from personas.providers.types import Effort
from rooms.actions.log import emit, locked
from rooms.models import CSO, Defaults, Seat, Session
from rooms.planning import reasoning
from rooms.protocol.transcript import Phase
from rooms.record import Record, read_record
from rooms.types import events

MOST_PAGES_NAMED = 200
_head_start = timedelta(0)


@dataclass(frozen=True)
class ExtractionPlan:
    model: str
    seat: int  # in whose name it waits for the provider
    member: int | None
    material: Material
    effort: Effort | None
    output_limit: int | None  # the lead seat's own
    reasoning: int  # the tokens of it that are expected


def claim_extractions_first() -> None:
    """Delays the extractions that this process queues for other runners, so that its own gets them first.

    `run` needs that, since a server on the same data may lack the command's key.
    """
    global _head_start
    _head_start = jobs.LEASE_TIME


def queue_extraction(*, session: Session, record: Record, **_: object) -> None:
    if session.extracts and session.result and record.transcript.posted and not session.room.is_chat:
        defaults = Defaults.current()
        if defaults.extract and (defaults.extraction_model or _lead_model(record)):
            Extraction.objects.create(session=session, due_at=Now() + _head_start)
            jobs.wake_runner()


def extract_again(session_id: UUID, model: str, *, by: User) -> None:
    try:
        model = model and check_model(model, user=by)
    except Invalid as error:
        raise Invalid(error.problem, "model") from None
    with locked(session_id) as session:
        if not session.result:
            raise Conflict("This session has no result to extract from.")
        if not Extraction.objects.filter(session=session, state=Extraction.State.PENDING).exists():
            again = {"state": Extraction.State.PENDING, "notice": "", "chosen_model": model, "due_at": Now()}
            Extraction.objects.update_or_create(session=session, defaults=again)
            jobs.wake_runner()


def plan(job: Extraction) -> ExtractionPlan:
    session = Session.objects.filter(pk=job.session_id).select_related("room").first()
    if session is None:
        raise NotFound
    record = read_record(session)
    if not (model := job.chosen_model or Defaults.current().extraction_model or _lead_model(record)):
        raise Invalid("No seat of this session has a model. Name one.")
    said = (each for each in record.transcript.posted.values() if each.phase is not Phase.BALLOT)
    pages = (each.exclude(session=session).reverse() for each in wiki.pages_to_add_to(session.room))
    material = Material(
        topic=session.topic,
        brief=f"{session.long_question}\n\n{session.brief}".strip(),
        date=f"{session.created_at:%A, %Y-%m-%d}",
        result=session.result,
        passages=tuple(Passage(each.number or 0, f"{each.author} ({each.phase})", each.content) for each in said),
        pages=tuple(title for each in pages for title in each.values_list("title", flat=True)[:MOST_PAGES_NAMED]),
        kept=tuple(session.artifacts.filter(touched=True).values_list("title", flat=True)),
    )
    seat = next((each for each in record.seats.values() if each.model == model), Seat(model=model))
    # Taking minutes needs little thought. And a limit that suits a turn may be too low for them.
    effort = (Effort.NONE if seat.effort == Effort.NONE else Effort.LOW) if seat.effort else None
    limit = seat.max_output_tokens if (seat.max_output_tokens or 0) > PLAIN_LIMIT else None
    thinks = reasoning.expected(session, seat)
    thinks = min(thinks, reasoning.ASSUMED[effort]) if effort is Effort.LOW else thinks
    return ExtractionPlan(model, next(iter(record.seats)), session.started_by_id, material, effort, limit, thinks)


def store(job: Extraction, model: str, found: Merged) -> None:
    with suppress(NotFound), locked(job.session_id) as session:
        is_an_echo = is_the_same(found.headline, session.topic)  # as a small model's often is
        summary = {
            "headline": "" if is_an_echo else found.headline,
            "changes": [each.model_dump() for each in found.changes],
        }
        if jobs.held(job).update(state=Extraction.State.DONE, model=model, dropped=found.dropped, **summary):
            wiki.lock_wiki()
            _replace(session, Artifact.Kind.TASK, found.tasks)
            _replace(session, Artifact.Kind.WIKI, found.pages)
            _end(session, job, Extraction.State.DONE)


def give_up(job: Extraction, state: Extraction.State, notice: str) -> None:
    """Ends an extraction as failed or skipped. What an earlier run found stays."""
    with suppress(NotFound), locked(job.session_id) as session:
        if jobs.held(job).update(state=state, notice=notice):
            _end(session, job, state)


def _end(session: Session, job: Extraction, state: Extraction.State) -> None:
    jobs.held(job).update(token=None, due_at=None)
    emit(session, events.ExtractionEnded(state=state))


def _replace(session: Session, kind: Artifact.Kind, items: Sequence[Item]) -> None:
    earlier = list(session.artifacts.filter(kind=kind).order_by("-touched", "pk"))
    kept = [each for each in earlier if each.touched or wiki.is_built_on(each)]
    stale = [each for each in earlier if each not in kept]
    for item in items:
        if any(is_the_same(item.title, title) for each in kept for title in (each.title, each.extracted_title)):
            continue
        fields: dict[str, Any] = {"content": item.content, "sources": item.sources}
        fields |= _proposed_for(item, session) if isinstance(item, Task) else {}
        if previous := next((each for each in stale if is_the_same(item.title, each.title)), None):
            stale.remove(previous)
            _update(previous, fields)
            continue
        new = session.artifacts.create(
            kind=kind, state=Artifact.State.PROPOSED, title=item.title, extracted_title=item.title, **fields
        )
        if kind == Artifact.Kind.WIKI:
            wiki.place(new)
        emit_artifact(session, new)
    for each in stale:
        wiki.withdraw(each)
        each.delete()


def _proposed_for(task: Task, session: Session) -> dict[str, Any]:
    """Returns a task's due date and assignee. A name counts only if it is that of someone who could be assigned."""
    name = folded(task.assignee).lstrip("@")
    members = tasks.assignable(session.room) if name else ()
    return {
        "assignee": next((each for each in members if folded(each.username) == name), None),
        "due_on": due_date(task.due, f"{task.title}\n{task.content}", session.created_at.date()),
    }


def _update(artifact: Artifact, fields: dict[str, Any]) -> None:
    if all(getattr(artifact, name) == value for name, value in fields.items()):
        return
    before = tasks.values_of(artifact)
    for name, value in fields.items():
        setattr(artifact, name, value)
    if artifact.kind == Artifact.Kind.TASK:
        tasks.save_edit(artifact, before)
    else:
        artifact.save()
        wiki.rewrite(artifact)


def _lead_model(record: Record) -> str:
    """Returns the model of the first seat that has one. Skipped seats come last, since they most likely failed."""
    seats = [seat for seat in record.seats.values() if seat.model]
    return min(seats, key=lambda seat: (seat.pk in record.transcript.skipped, seat.role == CSO)).model if seats else ""
