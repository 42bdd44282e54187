"""Asks the job runner to look at a pull request again."""

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from artifacts import jobs, models
from rooms.models import Session


@transaction.atomic
def call_for_a_look(rows: QuerySet[models.PullRequest]) -> None:
    if rows.update(calls=F("calls") + 1, failures=0):
        rows.filter(token=None).update(due_at=Now())
        jobs.wake_runner()


def on_session_finishing(*, session: Session, **_: object) -> None:
    if session.subjects:
        call_for_a_look(models.PullRequest.objects.filter(session=session.pk))
