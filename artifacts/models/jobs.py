"""The models of background jobs and webhooks. A job is written in its event's transaction, and run later."""

from django.db import models

from meetingroom.lib.secrets import EncryptedField
from rooms.models import Notice, Session, new_id


class Job(models.Model):
    due_at = models.DateTimeField(null=True, db_index=True)  # null once it is over; while it is held, the lease's end
    token = models.UUIDField(null=True)  # of whoever holds it

    class Meta:
        abstract = True


class Extraction(Job):
    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"
        SKIPPED = "skipped"

    session = models.OneToOneField(Session, models.CASCADE, related_name="extraction")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    notice = models.TextField(blank=True)  # why it failed, or was skipped
    chosen_model = models.CharField(max_length=500, blank=True)  # by whoever ran it again
    model = models.CharField(max_length=500, blank=True)  # that wrote what follows
    headline = models.TextField(blank=True)
    changes = models.JSONField(default=list)
    dropped = models.PositiveIntegerField(default=0)  # items with no valid source

    def __str__(self) -> str:
        return self.state


class Delivery(Job):
    class State(models.TextChoices):
        HELD = "held", "Waits for extraction"
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=10)
    details = models.JSONField(default=dict)  # of the event, such as whom a stalled session waits for
    sink = models.CharField(max_length=64)
    sink_name = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    body = models.TextField(blank=True)  # fixed at the first try, so that one id always means one body
    failures = models.PositiveSmallIntegerField(default=0)  # in a row
    replies = models.JSONField(default=list)  # the latest few, each with `at`, `ok` and `text`
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.event} to {self.sink_name}"


class Webhook(models.Model):
    """A sink that an admin added in the page."""

    class Form(models.TextChoices):
        JSON = "json", "JSON, signed"
        SLACK = "slack", "Plain text for Slack"
        DISCORD = "discord", "Plain text for Discord"

    name = models.CharField(max_length=80, unique=True, help_text="Members see it when they opt in.")
    form = models.CharField(max_length=10, choices=Form, default=Form.JSON)
    events = models.JSONField(default=list)
    active = models.BooleanField(default=True)
    encrypted_url = EncryptedField(editable=False, blank=True)  # Slack's and Discord's are secrets themselves
    encrypted_secret = EncryptedField(editable=False, blank=True)

    def __str__(self) -> str:
        return self.name


class Mail(Job):
    """A notice that is still to be sent to its member's address."""

    notice = models.OneToOneField(Notice, models.CASCADE, related_name="+")
    failures = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.notice)


class Erasure(Job):
    """The one job that clears deleted text from the database's files.

    It is due once rooms or wiki texts were deleted and its rest after the last run is over.
    """

    rooms = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"of {self.rooms} rooms"
