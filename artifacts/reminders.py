"""Tells people, once, when a task falls due or a decision is to be revisited."""

from django.db import transaction
from django.utils import timezone

from artifacts.access import holding_decisions
from artifacts.models import Artifact, Decision
from artifacts.notices import tell
from meetingroom.accounts.models import User
from meetingroom.lib.wording import day
from rooms.access import readable_rooms, readers_of
from rooms.models import Notice, Room

AT_ONCE = 50  # the next sweep takes the rest


def send_reminders() -> None:
    for model in (Artifact, Decision):
        due = model.objects.filter(remind_on__lte=timezone.localdate())
        for id_ in due.order_by().values_list("pk", flat=True)[:AT_ONCE]:
            with transaction.atomic():
                if due.filter(pk=id_).update(remind_on=None):  # one node wins
                    (_remind_of_task if model is Artifact else _remind_of_decision)(id_)


def _remind_of_task(id_: int) -> None:
    task = Artifact.objects.get(pk=id_)
    if task.due_on and (user := _responsible(task.session.room, task.assignee.username if task.assignee else "")):
        tell(user, Notice.Kind.DUE, task, f"{task.title} (due {day(task.due_on)})")


def _remind_of_decision(id_: int) -> None:
    decision = Decision.objects.get(pk=id_)
    user = _responsible(decision.session.room, decision.by)
    if user and any(not each.superseded_by for each in holding_decisions(readable_rooms(user)).filter(pk=id_)):
        tell(user, Notice.Kind.REVISIT, decision, decision.session.topic)


def _responsible(room: Room, name: str) -> User | None:
    """Returns the named member, or the room's owner if nobody of that name can read it."""
    return readers_of(room).filter(username=name).first() or room.owner
