"""The models of scenarios, rooms and their memberships."""

import secrets
import time
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db import models, transaction
from django.urls import reverse

from meetingroom.accounts.models import User
from meetingroom.lib.db.file_backed import FileBacked
from rooms.types.states import Visibility


def new_id() -> UUID:
    """Returns a UUID that sorts by age, and cannot be guessed."""
    return UUID(int=time.time_ns() << 64 | secrets.randbits(64))


def path_of_room(room_id: UUID) -> str:
    """With `reverse`, a command would import every page and route, only to print a link."""
    return f"/rooms/{room_id}/"


class Scenario(FileBacked):
    FILE_FIELDS = ("source",)

    source = models.TextField(help_text="Markdown with YAML frontmatter. Sessions keep their own copy.")
    owner = models.ForeignKey(User, models.PROTECT, null=True, editable=False, related_name="scenarios")
    private = models.BooleanField(default=False, editable=False)  # it may hold the brief of a private room

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Keeps the text that it replaces. That is done here, so that the admin's form and an upgrade do it too."""
        before = Scenario.objects.select_for_update().filter(pk=self.pk).first() if self.pk else None
        if before and before.source.strip() != self.source.strip():
            before.earlier.create(number=before.earlier.count() + 1, source=before.source, private=before.private)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("scenario", args=[self.slug])


class ScenarioVersion(models.Model):
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="earlier")
    number = models.PositiveIntegerField()
    source = models.TextField()
    private = models.BooleanField()  # it was never shared, so sharing the scenario does not show it
    replaced_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"Version {self.number}"


def choices_of(states: type[StrEnum]) -> list[tuple[str, str]]:
    return [(each.value, each.name.title()) for each in states]


class Room(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    # A room made from the command line has no owner until there is an admin.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="rooms")
    title = models.CharField(max_length=500)
    visibility = models.CharField(max_length=10, choices=choices_of(Visibility), default=Visibility.PRIVATE.value)
    # What it goes back to when nothing in it is published any more.
    unpublished_visibility = models.CharField(
        max_length=10, choices=choices_of(Visibility), default=Visibility.PRIVATE.value
    )
    is_chat = models.BooleanField(default=False)  # begun on the Ask page
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return path_of_room(self.pk)


class Membership(models.Model):
    room = models.ForeignKey(Room, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    steers = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "user"], name="one_membership_per_room")]

    def __str__(self) -> str:
        return str(self.user)
