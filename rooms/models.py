import secrets
import time
from decimal import Decimal
from uuid import UUID

from django.db import models
from django.urls import reverse

from meetingroom.accounts.models import User
from meetingroom.lib.shipped import Shipped


def new_id() -> UUID:
    """Sorts by age, and cannot be guessed."""
    return UUID(int=time.time_ns() << 64 | secrets.randbits(64))


class Scenario(Shipped):
    SHIPPED_FIELDS = ("source",)

    source = models.TextField(help_text="Markdown with YAML frontmatter. Sessions keep their own copy.")

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug


class Visibility(models.TextChoices):
    PRIVATE = "private"
    TEAM = "team"
    PUBLIC = "public"


class Room(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    # A room made from the command line has no owner until there is an admin.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="rooms")
    title = models.CharField(max_length=500)
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("room", args=[self.pk])


class Membership(models.Model):
    room = models.ForeignKey(Room, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    steers = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "user"], name="one_membership_per_room")]

    def __str__(self) -> str:
        return str(self.user)


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"


class Spending(models.Model):
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    usd = models.DecimalField(max_digits=15, decimal_places=8, null=True, default=Decimal(0))  # null: price unknown
    estimated = models.BooleanField(default=False)  # the provider gave no counts

    class Meta:
        abstract = True

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Session(Spending):
    id = models.UUIDField(primary_key=True, default=new_id)
    room = models.ForeignKey(Room, models.CASCADE, related_name="sessions")
    position = models.PositiveIntegerField()  # in the room, from 1
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    idempotency_key = models.CharField(max_length=255, blank=True)
    request_digest = models.CharField(max_length=64)
    published = models.BooleanField(default=False)

    # The set-up, fixed at the start.
    scenario = models.CharField(max_length=80)
    scenario_title = models.CharField(max_length=100, blank=True)
    scenario_source = models.TextField()
    format = models.CharField(max_length=40)
    topic = models.CharField(max_length=500)
    brief = models.TextField(blank=True)
    tone = models.TextField(blank=True)
    rounds = models.PositiveSmallIntegerField()
    max_words = models.PositiveIntegerField()
    blind_first = models.BooleanField()
    pauses_on_failure = models.BooleanField()

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    reason = models.TextField(blank=True)  # why it is paused, or failed, or who stopped it
    end_reason = models.CharField(max_length=20, blank=True)
    verdict = models.CharField(max_length=20, blank=True)
    result = models.TextField(blank=True)
    outcome = models.JSONField(default=dict)  # the messages and notices that the result is made of
    objections = models.JSONField(default=list)  # follows from the transcript; kept here so that lists need not read it

    revision = models.PositiveIntegerField(default=0)  # counts the writes to the session and to all that it holds
    last_seq = models.PositiveIntegerField(default=0)
    wake_at = models.DateTimeField(null=True, db_index=True)
    lease_token = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["status", "started_by"])]
        constraints = [
            models.UniqueConstraint(fields=["room", "position"], name="one_session_per_position"),
            models.UniqueConstraint(
                fields=["started_by", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_session_per_key",
            ),
        ]

    def __str__(self) -> str:
        return self.topic

    def get_absolute_url(self) -> str:
        room = reverse("room", args=[self.room_id])
        return room if self.position == 1 else f"{room}?session={self.position}"


class Seat(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="seats")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=80)
    role = models.CharField(max_length=40)
    kind = models.CharField(max_length=10, default="model")
    side = models.CharField(max_length=500, blank=True)
    persona = models.CharField(max_length=80, blank=True)
    persona_version = models.PositiveIntegerField(null=True)
    persona_prompt = models.TextField(blank=True)
    model = models.CharField(max_length=500)
    fallback = models.CharField(max_length=500, blank=True)

    # How its model is faring.
    window = models.PositiveIntegerField(null=True)  # learnt from an overflow
    failures = models.PositiveSmallIntegerField(default=0)  # in a row
    problem = models.TextField(blank=True)
    retry_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name

    @property
    def stuck(self) -> bool:
        """It has failed, and will not be tried again until someone resumes the session."""
        return bool(self.problem) and self.retry_at is None


class Attempt(Spending):
    """One model call for a turn."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        FAILED = "failed"
        ABANDONED = "abandoned"

    session = models.ForeignKey(Session, models.CASCADE, related_name="attempts")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="attempts")
    phase = models.CharField(max_length=20)
    round = models.PositiveSmallIntegerField()
    number = models.PositiveIntegerField()
    reask = models.BooleanField(default=False)
    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=500)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["provider"], condition=models.Q(state="open"), name="open_attempts")]
        constraints = [models.UniqueConstraint(fields=["seat", "phase", "round", "number"], name="one_of_each_attempt")]

    def __str__(self) -> str:
        return f"{self.phase} {self.round}, attempt {self.number}"

    @property
    def seconds(self) -> float:
        return (self.ended_at - self.started_at).total_seconds() if self.ended_at else 0


class Waiter(models.Model):
    """A seat's place in the line for a provider's slots. It lapses unless the seat keeps asking."""

    seat = models.OneToOneField(Seat, models.CASCADE, related_name="+")
    provider = models.CharField(max_length=40)
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.provider


class Message(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages")
    number = models.PositiveIntegerField(null=True)  # null while a blind round withholds it
    kind = models.CharField(max_length=10, default="turn")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="messages")
    phase = models.CharField(max_length=20)
    round = models.PositiveSmallIntegerField()
    attempt = models.OneToOneField(Attempt, models.CASCADE)
    content = models.TextField()
    marks = models.JSONField()
    task = models.TextField()
    seen = models.PositiveIntegerField()
    small_model = models.BooleanField()
    reasoning = models.TextField(blank=True)
    cut = models.TextField(blank=True)
    notes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "number"], name="one_message_per_number"),
            models.UniqueConstraint(fields=["seat", "phase", "round"], name="one_message_per_turn"),
        ]

    def __str__(self) -> str:
        return f"#{self.number}"


class Control(models.Model):
    """An unnumbered entry of the transcript, such as a skip."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="controls")
    kind = models.CharField(max_length=20)
    data = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.kind


class Event(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="events")
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=40)
    data = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_event_per_seq")]

    def __str__(self) -> str:
        return self.type

    def as_frame(self) -> dict[str, object]:
        return {"type": self.type, "seq": self.seq, "at": self.created_at.isoformat(), **self.data}
