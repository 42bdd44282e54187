"""Records what a person decides about an outcome, and finds the questions that were and were not decided."""

from typing import Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from pydantic import Field

from artifacts.access import holding_decisions, may_edit
from artifacts.models import Decision
from artifacts.notices import tell
from artifacts.outcomes import THE_RESULT, options_of
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Forbidden, Invalid, unknown
from meetingroom.lib.validation import Input
from rooms.access import readable_rooms, readable_sessions, readers_of
from rooms.actions.log import emit, locked
from rooms.actions.steering import name_of
from rooms.models import Notice, Session
from rooms.types import events
from rooms.types.artifacts import DecisionOut, DecisionSpec


class DecisionFilter(Input):
    state: Literal["decided", "undecided", "revisit", "superseded", "all"] = Field(
        "decided", description="`revisit` is due for one, and not superseded."
    )
    room: UUID | None = None


def decide(session_id: UUID, spec: DecisionSpec, *, by: User | None, replaces: str | None = None) -> Decision:
    """`replaces` is the id of the decision that a page showed, or 0 if it showed none."""
    if spec.choice == "amended" and not spec.note:
        raise Invalid("Say in the note what you change.")
    with locked(session_id) as session:
        if not session.result:
            raise Conflict("This session has no result to decide on.")
        fields = {
            **spec.model_dump(include={"choice", "note", "revisit_on"}),
            **_adopted(session, spec),
            "supersedes": _to_supersede(session, spec.supersedes, by) if spec.supersedes else None,
            "by": name_of(by),
        }
        last = session.decisions.last()
        if last and all(getattr(last, name) == value for name, value in fields.items()):
            return last
        if last and replaces not in (None, str(last.pk)):
            raise Conflict(f"{last.by} {last.choice} it while you had this open. Decide again to replace that.")
        decision = session.decisions.create(**fields, remind_on=spec.revisit_on)
        copy_to_session(session, decision)
        emit(session, events.OutcomeDecided(choice=spec.choice, by=name_of(by)))
        if decision.supersedes and decision.supersedes_id != (last and last.supersedes_id):
            _tell_of_superseding(decision, decision.supersedes)
        return decision


def copy_to_session(session: Session, decision: Decision) -> None:
    """Gives a locked session its copy of the decision that holds, by which it leads wherever the session is shown."""
    session.decision = DecisionOut.model_validate(decision).model_dump(mode="json")


def find_questions(user: User, wanted: DecisionFilter) -> QuerySet[Session]:
    """Returns sessions that have a result. A chat's replies are among them only once they are decided."""
    sessions = readable_sessions(user).filter(internal=False).exclude(result="")
    sessions = sessions.filter(room=wanted.room) if wanted.room else sessions
    decisions = holding_decisions(readable_rooms(user)).filter(session=OuterRef("pk"))
    undecided = sessions.filter(decision__isnull=True, room__is_chat=False)
    decided = sessions.filter(decision__isnull=False)
    found = {
        "decided": decided,
        "undecided": undecided,
        "all": decided | undecided,
        "revisit": decided.filter(Exists(decisions.filter(revisit_on__lte=timezone.localdate(), superseded_by=None))),
        "superseded": decided.filter(Exists(decisions.filter(superseded_by__isnull=False))),
    }[wanted.state]
    return found.select_related("room").defer("brief", "scenario_source", "result", "knows_of")


def _adopted(session: Session, spec: DecisionSpec) -> dict[str, str]:
    """Says which position a decision takes up. With none named, that is the result as a whole."""
    if spec.choice == "rejected":
        return {"position": "", "conclusion": ""}
    options = {each.id: each.conclusion for each in options_of(session)}
    if spec.position and spec.position not in options:
        raise Invalid(unknown("position", spec.position, options), "position")
    if spec.position not in ("", THE_RESULT):
        return {"position": spec.position, "conclusion": options[spec.position]}
    # An amendment may overturn the conclusion, which must then not be given as what was decided.
    return {"position": "", "conclusion": (spec.choice == "adopted" and session.standing.get("conclusion")) or ""}


def _to_supersede(session: Session, earlier_id: UUID, user: User | None) -> Decision:
    earlier: Decision | None = (
        holding_decisions(readable_rooms(user)).filter(session=earlier_id).exclude(session=session).first()
    )
    if earlier is None:
        raise Invalid("Name another session that you can read, and that has been decided.", "supersedes")
    if user and not may_edit(user, earlier.session.room):
        raise Forbidden("Only the steerers of a private room can supersede its decision.")
    return earlier


def _tell_of_superseding(decision: Decision, earlier: Decision) -> None:
    readers = readers_of(decision.session.room).filter(pk__in=readers_of(earlier.session.room))
    if earlier.by != decision.by and (user := readers.filter(username=earlier.by).first()):
        tell(
            user, Notice.Kind.SUPERSEDED, decision, f"{decision.by} replaced your decision on: {earlier.session.topic}"
        )
