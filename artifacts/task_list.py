"""Finds tasks across rooms, and writes them as CSV."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime
from io import StringIO
from typing import Literal
from uuid import UUID

from django.db.models import F, Q, QuerySet
from pydantic import Field

from artifacts.access import readable_artifacts
from artifacts.models import Artifact, TaskEdit
from meetingroom.accounts.models import User
from meetingroom.lib.text import folded
from meetingroom.lib.validation import Input, Line

CSV = "text/csv; charset=utf-8"
OPEN = (Artifact.State.PROPOSED, Artifact.State.ACCEPTED)
MOST_WORDS = 20


class TaskFilter(Input):
    state: Literal["open", "all", "proposed", "accepted", "done", "dismissed"] = Field(
        "open", description="`open` is proposed or accepted."
    )
    assignee: Line = Field("", max_length=150)
    mine: bool = Field(False, description="Only those that are assigned to you.")
    room: UUID | None = None
    q: Line = Field("", max_length=500, description="Words, or parts of them, in its title, details or assignee.")


def find_tasks(user: User | None, wanted: TaskFilter, *, keeping_since: datetime | None = None) -> QuerySet[Artifact]:
    """Returns the tasks that match. Those that were changed after `keeping_since` match in any state."""
    tasks = readable = readable_artifacts(user, Artifact.Kind.TASK)
    if wanted.state != "all":
        states = OPEN if wanted.state == "open" else [wanted.state]
        tasks = tasks.filter(Q(state__in=states) | changed_since(keeping_since))
    names = assignee_names(readable) if wanted.assignee or wanted.q else []
    if wanted.assignee:
        tasks = tasks.filter(_assigned_to(names, folded(wanted.assignee).__eq__))
    for word in folded(wanted.q).split()[:MOST_WORDS]:
        tasks = tasks.filter(Q(folded__contains=word) | _assigned_to(names, re.compile(re.escape(word)).search))
    if wanted.room:
        tasks = tasks.filter(session__room=wanted.room)
    if wanted.mine:
        return tasks.filter(assignee=user.pk if user else 0).order_by(
            F("due_on").asc(nulls_last=True), "-session", "pk"
        )
    return tasks.order_by("-session", "pk")


def changed_since(moment: datetime | None) -> Q:
    return Q(pk__in=TaskEdit.objects.filter(created_at__gte=moment).values("task") if moment else ())


def assignee_names(tasks: QuerySet[Artifact]) -> list[str]:
    """Names all who have one of these tasks: members, and those whose names came in a bundle."""
    pairs = tasks.order_by().values_list("assignee__username", "foreign_assignee").distinct()
    return sorted({name for pair in pairs for name in pair if name}, key=folded)


def _assigned_to(names: Iterable[str], matches: Callable[[str], object]) -> Q:
    found = [name for name in names if matches(folded(name))]
    return Q(assignee__username__in=found) | Q(foreign_assignee__in=found)


def as_csv(tasks: Iterable[Artifact], server_url: str) -> bytes:
    text = StringIO()
    rows = csv.writer(text)
    rows.writerow(["id", "title", "state", "assignee", "details", "topic", "sources", "url", "due"])
    for task in tasks:
        words = (task.title, task.state, task.assignee_name, task.content, task.session.topic)
        sources = " ".join(f"#{number}" for number in task.sources)
        url = server_url + task.get_absolute_url()
        rows.writerow([task.pk, *map(_escape_formulas, words), sources, url, task.due_on])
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
