"""The models of sessions and their seats."""

import secrets
from decimal import Decimal
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from meetingroom.accounts.models import User
from rooms.models.rooms import Room, choices_of, new_id, path_of_room
from rooms.types.states import Status

CSO = "cso"  # the role of the one seat that is outside the cast
MODEL, AGENT, HUMAN = "model", "agent", "human"


def new_seed() -> int:
    return secrets.randbits(63)


def dollars(**options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(max_digits=15, decimal_places=8, **options)


class Spending(models.Model):
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    usd = dollars(null=True, default=Decimal(0))  # null: price unknown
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
    published_evidence = models.JSONField(default=list)  # the numbers that its owner ticked in the preview
    published_pictures = models.JSONField(default=list)  # likewise, their ids
    delivers = models.BooleanField(default=False)  # its owner lets it go to the sinks, though its room is private
    # It serves a draft, a check or an evaluation: no list or inbox has it.
    internal = models.BooleanField(default=False, db_column="backstage")
    as_a_model = models.BooleanField(default=False)  # a chat client asked it, and sent the whole conversation
    extracts = models.BooleanField(default=True)
    imported_id = models.UUIDField(null=True)  # the id that it had where it ran, if it came in a bundle

    # The set-up, fixed at the start.
    scenario = models.CharField(max_length=80)
    scenario_title = models.CharField(max_length=100, blank=True)
    scenario_source = models.TextField()
    format = models.CharField(max_length=40)
    topic = models.CharField(max_length=500)  # its title
    long_question = models.TextField(blank=True)  # if the title is not all of it
    brief = models.TextField(blank=True)
    tone = models.TextField(blank=True)
    rounds = models.PositiveSmallIntegerField()
    max_words = models.PositiveIntegerField()
    sections = models.JSONField(default=list)
    blind_first = models.BooleanField()
    pauses_on_failure = models.BooleanField()
    cso_each_round = models.BooleanField(default=False)
    seed = models.BigIntegerField(default=new_seed)
    knows_until = models.DateTimeField(null=True)  # it is told the results that its room had by then
    knows_of = models.JSONField(default=list)  # and for each of them, the decision and the tasks by then
    forked_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="forks")
    forked_after = models.PositiveIntegerField(null=True)
    has_files = models.BooleanField(default=False)
    subjects = models.JSONField(default=list)  # the files under review
    left_out = models.JSONField(default=list)  # what came with its request, and could not be attached

    # The budget. `usd` is unknown once one price is; the cap goes on counting the others.
    max_usd = dollars(null=True)
    max_usd_given = models.BooleanField(default=False)  # not merely the default, so every price must be known
    max_tokens = models.PositiveBigIntegerField(null=True)
    max_tokens_given = models.BooleanField(default=True)  # not merely the default
    max_minutes = models.FloatField(null=True)
    priced_usd = dollars(default=Decimal(0))
    reserved_usd = dollars(default=Decimal(0))  # by the calls in progress
    reserved_tokens = models.PositiveBigIntegerField(default=0)
    held_call = models.JSONField(null=True)  # one in progress that is no turn, and so has no attempt
    reasoning = models.JSONField(default=dict)  # the tokens expected of a call, by model and effort
    last_input_tokens = models.PositiveBigIntegerField(default=0)
    seconds_run = models.FloatField(default=0)  # up to `wake_at`, which is set only while the clock runs

    status = models.CharField(max_length=10, choices=choices_of(Status), default=Status.QUEUED.value)
    awaits = models.CharField(max_length=10, blank=True)  # a kind of seat, while no model is due: it takes no slot
    pauses_after_a_turn = models.BooleanField(default=False)
    interruptions = models.PositiveIntegerField(default=0)  # a rise tells the driver to hang up on its calls
    heard_at = models.DateTimeField(null=True)  # when its present silence began
    stalled = models.BooleanField(default=False)  # that silence has been reported
    reason = models.TextField(blank=True)  # why it is paused, or failed, or who stopped it
    end_reason = models.CharField(max_length=20, blank=True)
    verdict = models.CharField(max_length=20, blank=True)
    result = models.TextField(blank=True)
    outcome = models.JSONField(default=dict)  # the messages and notices that the result is made of
    objections = models.JSONField(default=list)  # follows from the transcript; kept here so that lists need not read it
    standing = models.JSONField(default=dict)  # likewise: the positions of a council or a synthesis
    decision = models.JSONField(null=True)  # a copy of the one that holds, as the API gives it

    revision = models.PositiveIntegerField(default=0)  # counts the writes to the session and to all that it holds
    evidence_count = models.PositiveIntegerField(default=0)  # the number of its last tool call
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
        room = path_of_room(self.room_id)
        return room if self.position == 1 else f"{room}?session={self.position}"

    @property
    def question(self) -> str:
        return self.long_question or self.topic

    @property
    def firmness(self) -> str:
        return str(self.standing.get("firmness") or "")

    @property
    def page_url(self) -> str:
        return reverse("chat", args=[self.room_id]) if self.room.is_chat else self.get_absolute_url()

    @property
    def cast(self) -> list["Seat"]:
        return [seat for seat in self.seats.all() if seat.role != CSO]

    @property
    def needs_a_driver(self) -> bool:
        """Whether a driver must run: to call its models, or to end an agent's turn when the minutes are used up."""
        timed = self.awaits == AGENT and self.max_minutes is not None
        return self.status == Status.RUNNING and (timed or not self.awaits)

    def seconds_used(self) -> float:
        """Returns its running time, without the time that it was paused, queued or waiting for a person."""
        return self.seconds_run + ((timezone.now() - self.wake_at).total_seconds() if self.wake_at else 0)


class Seat(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="seats")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=80)
    role = models.CharField(max_length=40)
    kind = models.CharField(max_length=10, default=MODEL)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="seats")  # who holds a human seat
    side = models.CharField(max_length=500, blank=True)
    persona = models.CharField(max_length=80, blank=True)
    persona_version = models.PositiveIntegerField(null=True)
    avatar = models.CharField(max_length=64, blank=True)  # its digest
    persona_prompt = models.TextField(blank=True)
    model = models.CharField(max_length=500)
    cli = models.CharField(max_length=40, blank=True)  # of an agent, if it is known
    fallback = models.CharField(max_length=500, blank=True)
    tools = models.JSONField(null=True)  # their names; null for those that read the room's files
    check_first = models.BooleanField(default=False)  # its answers and reviews must begin with a tool call
    effort = models.CharField(max_length=10, blank=True)
    max_output_tokens = models.PositiveIntegerField(null=True)
    # Dollars per million tokens when it was last looked up, or null if that is unknown.
    input_price = dollars(null=True)
    output_price = dollars(null=True)

    # How its model is faring.
    window = models.PositiveIntegerField(null=True)  # learnt from an overflow
    refuses_tools = models.BooleanField(default=False)
    raised_limit = models.BooleanField(default=False)  # its reasoning has used up the usual output limit
    # A call went silent or broke off in this turn, so it gets one more try, and more time.
    fell_silent = models.BooleanField(default=False)
    failures = models.PositiveSmallIntegerField(default=0)  # in a row
    problem = models.TextField(blank=True)
    retry_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name

    @property
    def taken_by(self) -> str:
        """What fills the seat: its model, `cli:NAME`, or else its kind."""
        return self.model or (f"cli:{self.cli}" if self.cli else self.kind)

    @property
    def stuck(self) -> bool:
        """Whether it has failed, and will not be tried again until someone resumes the session."""
        return bool(self.problem) and self.retry_at is None
