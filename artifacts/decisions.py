"""Records what a person decides about an outcome."""

from uuid import UUID

from artifacts.models import Decision
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid
from rooms.actions.log import emit, locked
from rooms.types import events
from rooms.types.artifacts import DecisionSpec


def decide(session_id: UUID, spec: DecisionSpec, *, by: User) -> Decision:
    if spec.choice == "amended" and not spec.note:
        raise Invalid("Say in the note what you change.")
    with locked(session_id) as session:
        if not session.result:
            raise Conflict("This session has no result to decide on.")
        last = session.decisions.last()
        if last and (last.choice, last.note, last.by) == (spec.choice, spec.note, by.username):
            return last
        emit(session, events.OutcomeDecided(choice=spec.choice, by=by.username))
        return session.decisions.create(choice=spec.choice, note=spec.note, by=by.username)
