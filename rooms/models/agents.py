"""The models of agents, and of the members' computers that launch them."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from meetingroom.accounts.models import User
from rooms.models.sessions import Seat

COMPUTER_REMEMBERED = timedelta(seconds=20)


class Computer(models.Model):
    """A member's own computer, on which `agent serve` runs."""

    user = models.ForeignKey(User, models.CASCADE, related_name="computers")
    name = models.CharField(max_length=60)
    process = models.UUIDField()  # of the latest `agent serve`, which is the only one to be given seats
    versions = models.JSONField(default=dict)  # by CLI
    ticked = models.JSONField(default=list)
    folder = models.CharField(max_length=500, blank=True)  # that its agents may read
    heard_at = models.DateTimeField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_computer_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def connected(self) -> bool:
        return self.heard_at > timezone.now() - COMPUTER_REMEMBERED

    @property
    def offered(self) -> list[str]:
        """The CLIs that it has and that its owner has enabled. Empty while it is not connected."""
        return [cli for cli in self.versions if cli in self.ticked] if self.connected else []


class Agent(models.Model):
    """The program that holds an agent seat's token just now, and what it has been shown."""

    seat = models.OneToOneField(Seat, models.CASCADE, primary_key=True)
    computer = models.ForeignKey(Computer, models.SET_NULL, null=True, related_name="agents")  # which starts it
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # the token lasts while they steer
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    generation = models.PositiveIntegerField(default=0)  # counts the tokens; a code is good for one generation
    connected_until = models.DateTimeField(null=True)  # null until it first calls

    # What has reached it.
    handed = models.BigIntegerField(null=True)  # the attempt that it was last told to answer
    shown = models.PositiveIntegerField(default=0)  # the last message by then
    brief_read = models.PositiveIntegerField(default=0)  # characters
    lines_read = models.JSONField(default=list)  # of the files under review
    last_sent = models.CharField(max_length=64, blank=True)  # a digest

    def __str__(self) -> str:
        return str(self.seat)

    @property
    def connected(self) -> bool:
        return self.connected_until is not None and self.connected_until > timezone.now()
