"""The models of what happens in a session: attempts, tool steps, requests, messages, controls and events."""

from decimal import Decimal

from django.db import models

from rooms.models.sessions import Seat, Session, Spending, dollars
from rooms.protocol.transcript import Phase, TurnKey


class Attempt(Spending):
    """One try at a turn: a model's call and those that follow its use of tools, or a wait for a person or an agent."""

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
    take = models.PositiveIntegerField(default=0)
    reask = models.BooleanField(default=False)
    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=500)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    tool_calls = models.PositiveSmallIntegerField(default=0)
    reserved_input = models.PositiveIntegerField(default=0)
    reserved_output = models.PositiveIntegerField(default=0)
    reserved_input_usd = dollars(default=Decimal(0))
    reserved_output_usd = dollars(default=Decimal(0))
    reserved_priced = models.BooleanField(default=True)
    reserved_pace = models.PositiveIntegerField(null=True)
    reserved_since = models.DateTimeField(null=True)
    reasoning_tokens = models.PositiveIntegerField(null=True)  # the most of any of its calls, if that can be told
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["provider"], condition=models.Q(state="open"), name="open_attempts"),
            models.Index(fields=["model", "id"], name="attempts_by_model"),
        ]
        constraints = [models.UniqueConstraint(fields=["seat", "phase", "round", "number"], name="one_of_each_attempt")]

    def __str__(self) -> str:
        return f"{self.phase} {self.round}, attempt {self.number}"

    @property
    def key(self) -> TurnKey:
        return self.seat_id, Phase(self.phase), self.round, self.take

    @property
    def seconds(self) -> float:
        return (self.ended_at - self.started_at).total_seconds() if self.ended_at else 0


class ToolStep(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="steps")
    number = models.PositiveIntegerField(default=0)  # in its session: E1, E2…
    source = models.CharField(max_length=2083, blank=True)  # what ran it, or where it was fetched from
    said = models.TextField(blank=True)  # by the model, before the call
    name = models.CharField(max_length=100)
    arguments = models.TextField()
    failed = models.BooleanField()
    result = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Sent(models.Model):
    """One request to a model. Its text is in the room's pieces, since it mostly repeats other requests."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="requests")
    window = models.PositiveIntegerField()
    output_limit = models.PositiveIntegerField()
    top = models.BinaryField()  # the digests from which its pieces are reached

    def __str__(self) -> str:
        return str(self.attempt)


class Waiter(models.Model):
    """A seat's place in the line for a provider's slots. It lapses unless the seat keeps asking."""

    seat = models.OneToOneField(Seat, models.CASCADE, related_name="+")
    provider = models.CharField(max_length=40)
    member = models.BigIntegerField(null=True)  # who pays
    holds = models.BooleanField(default=False)  # it has a slot, for a call that is no turn
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.provider


class Message(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages")
    number = models.PositiveIntegerField(null=True)  # null while a blind round withholds it
    kind = models.CharField(max_length=10, default="turn")
    seat = models.ForeignKey(Seat, models.CASCADE, null=True, related_name="messages")  # the Boss has none
    author = models.CharField(max_length=150, blank=True)
    holder = models.JSONField(null=True)  # of one that a fork has kept: its seat's side, kind and CLI then
    phase = models.CharField(max_length=20)
    round = models.PositiveSmallIntegerField()
    take = models.PositiveIntegerField(default=0)
    attempt = models.OneToOneField(Attempt, models.CASCADE, null=True)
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
            models.UniqueConstraint(fields=["seat", "phase", "round", "take"], name="one_message_per_turn"),
        ]

    def __str__(self) -> str:
        return f"#{self.number}"

    @property
    def key(self) -> TurnKey:
        return self.seat_id or 0, Phase(self.phase), self.round, self.take

    @property
    def side(self) -> str:
        return str(self.holder["side"]) if self.holder else self.seat.side if self.seat else ""


class Control(models.Model):
    """An unnumbered entry of the transcript, such as a skip."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="controls")
    kind = models.CharField(max_length=20)
    after = models.PositiveIntegerField(default=0)  # how many messages had been posted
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
