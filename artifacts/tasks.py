"""The task list across rooms."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from io import StringIO
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from artifacts.access import readable_artifacts
from artifacts.models import Artifact
from artifacts.outcomes import emit_artifact
from meetingroom.accounts.actions import user_named
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.lib.validation import Input, Line, Text
from rooms.access import readable_rooms
from rooms.actions.log import locked
from rooms.models import Room

LONGEST_TITLE, LONGEST_TEXT = 200, 50_000
CSV = "text/csv; charset=utf-8"
OPEN = (Artifact.State.PROPOSED, Artifact.State.ACCEPTED)


class NewTask(Input):
    title: Line = Field(min_length=1, max_length=LONGEST_TITLE)
    content: Text = Field("", max_length=LONGEST_TEXT)


class TaskChange(Input):
    """What it leaves out stays."""

    title: Line = Field("", min_length=1, max_length=LONGEST_TITLE)
    content: Text = Field("", max_length=LONGEST_TEXT)
    state: Artifact.State = Artifact.State.ACCEPTED
    assignee: Line = Field("", max_length=150, description="A member's name. Empty is nobody.")


class TaskFilter(Input):
    state: Literal["open", "all", "proposed", "accepted", "done", "dismissed"] = Field(
        "open", description="`open` is proposed or accepted."
    )
    assignee: Line = Field("", max_length=150)
    room: UUID | None = None
    q: Line = Field("", max_length=500)


def find_tasks(user: User, wanted: TaskFilter) -> QuerySet[Artifact]:
    tasks = readable_artifacts(user, Artifact.Kind.TASK)
    if wanted.state != "all":
        tasks = tasks.filter(state__in=OPEN if wanted.state == "open" else [wanted.state])
    if wanted.assignee:
        tasks = tasks.filter(assignee__username__iexact=wanted.assignee)
    if wanted.room:
        tasks = tasks.filter(session__room=wanted.room)
    if wanted.q:
        tasks = tasks.filter(Q(title__icontains=wanted.q) | Q(content__icontains=wanted.q))
    return tasks.order_by("-session", "pk")


def add_task(session_id: UUID, spec: NewTask) -> Artifact:
    with locked(session_id) as session:
        fields = {"state": Artifact.State.ACCEPTED, "touched": True, **spec.model_dump()}
        emit_artifact(session, task := session.artifacts.create(kind=Artifact.Kind.TASK, **fields))
        return task


def change_task(task: Artifact, change: TaskChange) -> Artifact:
    fields = change.model_dump(exclude_unset=True)
    if "assignee" in fields:
        fields |= {"assignee": _assignee(change.assignee, task.session.room), "foreign_assignee": ""}
    with locked(task.session_id) as session:  # as extraction does, which may be about to replace it
        if (current := session.artifacts.filter(pk=task.pk).first()) is None:
            raise NotFound
        if fields.get("assignee") and current.state == Artifact.State.PROPOSED:
            fields.setdefault("state", Artifact.State.ACCEPTED)
        for name, value in {**fields, "touched": True}.items():
            setattr(current, name, value)
        current.save()
        return current


def as_csv(tasks: Iterable[Artifact], server_url: str) -> bytes:
    text = StringIO()
    rows = csv.writer(text)
    rows.writerow(["id", "title", "state", "assignee", "details", "topic", "sources", "url"])
    for task in tasks:
        words = (task.title, task.state, task.assignee_name, task.content, task.session.topic)
        sources = " ".join(f"#{number}" for number in task.sources)
        rows.writerow([task.pk, *map(_escape_formulas, words), sources, server_url + task.get_absolute_url()])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads it in the system's code page


def _escape_formulas(cell: str) -> str:
    """Escapes a CSV cell, so that a spreadsheet does not run it as a formula.

    It also does so after a semicolon, a tab or a line break, where a spreadsheet with another list separator begins a
    cell.
    """
    pieces = re.split(r"(?<=[;\t\r\n])", cell)
    return "".join("'" * _is_a_formula(piece, first=not index) + piece for index, piece in enumerate(pieces))


def _is_a_formula(text: str, *, first: bool) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "\t\r\n' if first else ' "').startswith(tuple("=+-@"))


def _assignee(name: str, room: Room) -> User | None:
    if not name:
        return None
    user = user_named(name)
    if not (user.can_write and readable_rooms(user).filter(pk=room.pk).exists()):
        raise Invalid(f"{user.username} is a viewer, or cannot see this room. Its owner can share it.", "assignee")
    return user
