"""Adds and changes tasks. Each change goes into the task's history, by which an outdated form is known."""

from datetime import date
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from artifacts.models import Artifact
from artifacts.notices import tell
from artifacts.outcomes import emit_artifact
from meetingroom.accounts.actions import user_named
from meetingroom.accounts.models import Role, User
from meetingroom.lib.errors import Conflict, Invalid, NotFound
from meetingroom.lib.text import folded
from meetingroom.lib.validation import Input, Line, Text
from meetingroom.lib.wording import day
from rooms.access import readers_of
from rooms.actions.log import locked
from rooms.models import Notice, Room
from rooms.types.artifacts import Day

LONGEST_TITLE, LONGEST_TEXT = 200, 50_000
FIELDS = {"title": "title", "content": "details", "state": "state", "assignee": "assignee", "due_on": "due date"}


class NewTask(Input):
    title: Line = Field(min_length=1, max_length=LONGEST_TITLE)
    content: Text = Field("", max_length=LONGEST_TEXT)
    assignee: Line = Field("", max_length=150, description="A member's name. Empty is nobody.")
    due_on: Day | Literal[""] = Field("", description="Empty is none.")


class TaskChange(NewTask):
    """What it leaves out stays."""

    title: Line = Field("", min_length=1, max_length=LONGEST_TITLE)
    state: Artifact.State = Artifact.State.ACCEPTED
    base: int | None = Field(
        None, ge=0, description="The `revision` that you read. Only what differs from that one is then stored."
    )


def assignable(room: Room) -> QuerySet[User]:
    return readers_of(room).exclude(role=Role.VIEWER)


def values_of(task: Artifact) -> dict[str, str]:
    """Returns a task's fields as its form and its history have them."""
    own = {"title": task.title, "content": task.content, "state": str(task.state)}
    return own | {"assignee": task.assignee_name, "due_on": str(task.due_on or "")}


def values_at(task: Artifact, revision: int) -> dict[str, str]:
    values = values_of(task)
    for edit in task.edits.filter(revision__gt=revision).reverse():
        values |= {name: before for name, (before, _) in edit.changes.items()}
    return values


def add_task(session_id: UUID, spec: NewTask, *, by: User) -> Artifact:
    with locked(session_id) as session:
        task = session.artifacts.create(kind=Artifact.Kind.TASK, title=spec.title, content=spec.content)
        fields = spec.model_dump(mode="json", include={"assignee", "due_on"}) | {"state": Artifact.State.ACCEPTED}
        _apply(task, fields, by)
        emit_artifact(session, task)
        return task


def change_task(task: Artifact, change: TaskChange, *, by: User) -> Artifact:
    with locked(task.session_id) as session:  # as extraction does, which may be about to replace it
        if (current := session.artifacts.filter(pk=task.pk).first()) is None:
            raise NotFound
        fields = change.model_dump(mode="json", exclude_unset=True, exclude={"base"})
        if change.base is not None:
            fields = _without_the_unchanged(current, fields, change.base)
        if fields.get("assignee") and current.state == Artifact.State.PROPOSED:
            fields.setdefault("state", Artifact.State.ACCEPTED)
        if fields:
            _apply(current, fields, by)
        return current


def save_edit(task: Artifact, before: dict[str, str], by: str = "") -> dict[str, tuple[str, str]]:
    """Saves a task, and notes in its history how it differs from `before`. Returns that difference."""
    changes = {name: (before[name], value) for name, value in values_of(task).items() if value != before[name]}
    if changes:
        task.revision += 1
        task.edits.create(revision=task.revision, by=by, changes=changes)
    if changes.keys() & {"state", "assignee", "due_on"}:
        task.remind_on = task.due_on if task.state == Artifact.State.ACCEPTED else None
    task.save()
    return changes


def fold_words(*, instance: Artifact, **_: object) -> None:
    if instance.kind == Artifact.Kind.TASK:
        instance.folded = folded(f"{instance.title}\n{instance.content}")


def _without_the_unchanged(task: Artifact, fields: dict[str, Any], base: int) -> dict[str, Any]:
    """Keeps the fields that differ from revision `base`, and refuses if someone else has changed one of those too."""
    if base > task.revision:
        raise Invalid(f"The task's latest revision is {task.revision}.", "base")
    then, now = values_at(task, base), values_of(task)
    own = {name: value for name, value in fields.items() if value != then[name]}
    if clashes := [name for name, value in own.items() if now[name] not in (then[name], value)]:
        others = (
            each.by or "Extraction" for each in task.edits.filter(revision__gt=base) if each.changes.keys() & clashes
        )
        what = " and ".join(FIELDS[name] + f" (now {now[name] or 'none'})" * (name != "content") for name in clashes)
        raise Conflict(f"{', '.join(dict.fromkeys(others))} changed its {what} meanwhile, so nothing was saved.")
    return own


def _apply(task: Artifact, fields: dict[str, Any], by: User) -> None:
    before = values_of(task)
    if "assignee" in fields:
        fields |= {"assignee": _assignee(fields["assignee"], task.session.room), "foreign_assignee": ""}
    if "due_on" in fields:
        fields["due_on"] = date.fromisoformat(fields["due_on"]) if fields["due_on"] else None
    for name, value in {**fields, "touched": True}.items():
        setattr(task, name, value)
    changes = save_edit(task, before, by.username)
    is_news = task.state == Artifact.State.ACCEPTED and changes.keys() & {"state", "assignee", "due_on"}
    if is_news and task.assignee and task.assignee != by:
        due = f" (due {day(task.due_on)})" if task.due_on else ""
        tell(task.assignee, Notice.Kind.ASSIGNED, task, f"{task.title}{due}, from {by}")


def _assignee(name: str, room: Room) -> User | None:
    if not name:
        return None
    user = user_named(name)
    if not assignable(room).filter(pk=user.pk).exists():
        raise Invalid(f"{user.username} is a viewer, or cannot see this room. Its owner can share it.", "assignee")
    return user
