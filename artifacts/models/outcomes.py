"""The models of a session's artifacts, and of people's decisions about its outcome."""

from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils import timezone

from artifacts.models.wiki import Page
from meetingroom.accounts.models import User
from rooms.models import Session


class Artifact(models.Model):
    class Kind(models.TextChoices):
        OUTCOME = "outcome"
        MANIFESTOS = "manifestos"
        TASK = "task"
        WIKI = "wiki"  # what this session has to say on a page

    class State(models.TextChoices):
        PROPOSED = "proposed"
        ACCEPTED = "accepted"
        DONE = "done"
        DISMISSED = "dismissed"

    session = models.ForeignKey(Session, models.CASCADE, related_name="artifacts")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=500)
    content = models.TextField(blank=True)
    sources = models.JSONField(default=list)  # message numbers
    created_at = models.DateTimeField(auto_now_add=True)

    # Of tasks and wiki texts.
    state = models.CharField(max_length=10, choices=State, blank=True)
    extracted_title = models.CharField(max_length=500, blank=True)  # by which another extraction knows it again
    touched = models.BooleanField(default=False)  # by a person, so no extraction changes it
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    foreign_assignee = models.CharField(max_length=150, blank=True)  # a name from another installation
    page = models.ForeignKey(Page, models.SET_NULL, null=True, related_name="artifacts")

    # Of tasks.
    due_on = models.DateField(null=True)
    remind_on = models.DateField(null=True, db_index=True)  # null once its reminder has gone out
    revision = models.PositiveIntegerField(default=0)  # that of its last edit
    folded = models.TextField(blank=True)  # its words, as the filter matches them: SQLite folds only ASCII

    class Meta:
        indexes = [models.Index(fields=["kind", "state"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        if self.kind in (self.Kind.TASK, self.Kind.WIKI):
            return reverse("task" if self.kind == self.Kind.TASK else "proposal", args=[self.pk])
        return f"{self.session.get_absolute_url()}#{self.kind}"

    @property
    def assignee_name(self) -> str:
        return self.assignee.username if self.assignee else self.foreign_assignee

    @property
    def former_state(self) -> str:
        edit = self.edits.filter(changes__has_key="state").last()
        return (edit.changes["state"][0] if edit else "") or self.State.PROPOSED

    @property
    def is_overdue(self) -> bool:
        is_open = self.state in (self.State.PROPOSED, self.State.ACCEPTED)
        return is_open and self.due_on is not None and self.due_on < timezone.localdate()


class TaskEdit(models.Model):
    """One entry of a task's history."""

    task = models.ForeignKey(Artifact, models.CASCADE, related_name="edits")
    revision = models.PositiveIntegerField()
    by = models.CharField(max_length=150, blank=True)  # empty for extraction
    changes = models.JSONField()  # for each field, its text before and after
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["revision"]

    def __str__(self) -> str:
        return ", ".join(self.changes)


class Decision(models.Model):
    """What a person made of an outcome. The latest one holds, and the earlier ones stay on the record."""

    class Choice(models.TextChoices):
        ADOPTED = "adopted"
        AMENDED = "amended", "Adopted with changes"
        REJECTED = "rejected"

    session = models.ForeignKey(Session, models.CASCADE, related_name="decisions")
    choice = models.CharField(max_length=10, choices=Choice)
    note = models.TextField(blank=True)
    by = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)
    position = models.CharField(max_length=20, blank=True)
    conclusion = models.TextField(blank=True)
    revisit_on = models.DateField(null=True)
    remind_on = models.DateField(null=True, db_index=True)  # null once its reminder has gone out
    supersedes = models.ForeignKey("self", models.SET_NULL, null=True, related_name="successors")

    # Sessions' ids. They depend on the reader, so `access.holding_decisions` fills them in.
    superseded: UUID | None
    superseded_by: UUID | None

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.choice

    def get_absolute_url(self) -> str:
        return f"{self.session.get_absolute_url()}#outcome"

    @property
    def gist(self) -> str:
        return " ".join(filter(None, [self.conclusion, "—" * bool(self.conclusion and self.note), self.note]))

    @property
    def is_imported(self) -> bool:
        return self.created_at < self.session.room.created_at

    @property
    def is_due(self) -> bool:
        return self.revisit_on is not None and self.revisit_on <= timezone.localdate()
