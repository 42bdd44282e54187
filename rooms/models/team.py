"""The models that span rooms: the team's defaults, monthly caps and usage, notices and the reviewer check."""

from decimal import Decimal
from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse

from meetingroom.accounts.models import User
from rooms.models.sessions import Session, dollars


def cents(name: str, help_text: str, **options: Any) -> "models.DecimalField[Any, Any]":
    options |= {"null": True, "blank": True, "validators": [MinValueValidator(0)], "help_text": help_text}
    return models.DecimalField(name, max_digits=8, decimal_places=2, **options)


class Defaults(models.Model):
    """The admin's choices for the whole team. There is at most one row."""

    class Publishing(models.TextChoices):
        OWNERS = "owners", "Any room's owner"
        ADMINS = "admins", "Only owners who are admins"
        NOBODY = "nobody", "Nobody, and the mirror shows nothing"

    panel = models.JSONField(default=list, editable=False)  # the models of the seats that name none
    setup_step = models.CharField(max_length=20, blank=True, editable=False)  # where the wizard was left
    session_usd = cents("dollars per session", "For a session that names no cap. Empty is no cap.", default=Decimal(2))
    session_tokens = models.PositiveBigIntegerField(
        "tokens per session",
        null=True,
        blank=True,
        default=1_000_000,
        help_text="Only where a model's price is unknown.",
    )
    monthly_usd = cents("dollars per member and month", "With a cap, members can use only models whose price is known.")
    allow_fetch_url = models.BooleanField(
        "allow fetch_url",
        default=False,
        help_text="Lets a seat that is given this tool read public web pages.",
    )
    publishing = models.CharField("who may publish", max_length=10, choices=Publishing, default=Publishing.OWNERS)
    extract = models.BooleanField(default=True, help_text="Takes a summary, tasks and wiki pages from each session.")
    extraction_model = models.CharField(max_length=500, blank=True, help_text="Empty is the lead seat's model.")
    answerer_persona = models.CharField(max_length=80, blank=True, default="software-architect")
    answerer_model = models.CharField(max_length=500, blank=True, help_text="Empty is the chat's own model.")
    reviewer_persona = models.CharField(max_length=80, blank=True, default="skeptic")
    reviewer_model = models.CharField(max_length=500, blank=True, help_text="Empty is the chat's own model.")

    class Meta:
        verbose_name = verbose_name_plural = "defaults"

    def __str__(self) -> str:
        return "Budgets, tools, publishing, extraction and Ask"

    @classmethod
    def current(cls) -> "Defaults":
        return cls.objects.first() or cls()

    @classmethod
    def change(cls, **fields: object) -> None:
        cls.objects.update_or_create(pk=cls.current().pk or 1, defaults=fields)


class MonthlyCap(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    usd = cents("dollars per month", "In place of the default. Empty is no cap.")

    def __str__(self) -> str:
        return str(self.user)


class MonthlyUsage(models.Model):
    """What a member spent on one model in one month, in UTC.

    It is kept apart from the sessions, so that deleting a room does not undo what it cost.
    """

    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    month = models.DateField()
    model = models.CharField(max_length=500)
    calls = models.PositiveIntegerField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    usd = dollars(default=Decimal(0))  # of the calls that had a price
    estimated_usd = dollars(default=Decimal(0))  # the part of that for which a provider gave no counts

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "month", "model"], name="one_usage_per_model")]

    def __str__(self) -> str:
        return self.model


class AskChoice(models.Model):
    """What a member last chose on the Ask page."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    choices = models.JSONField()

    def __str__(self) -> str:
        return str(self.user)


class Notice(models.Model):
    class Kind(models.TextChoices):
        TURN = "turn", "Your turn"
        PAUSED = "paused", "Paused"
        STALLED = "stalled", "Gone quiet"
        FINISHED = "finished", "Finished"
        ASSIGNED = "assigned", "Assigned to you"
        DUE = "due", "Due"
        REVISIT = "revisit", "Time to revisit"
        SUPERSEDED = "superseded", "Superseded"
        REMOVED = "removed", "Removed"
        OWNER = "owner", "A new owner"
        PROPOSED = "proposed", "Waits for approval"
        APPROVED = "approved", "Approved"
        DECLINED = "declined", "Declined"

    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="notices")  # whose readers may see it
    kind = models.CharField(max_length=10, choices=Kind)
    # Both are empty if it is about the session's course.
    text = models.TextField(blank=True)
    path = models.CharField(max_length=200, blank=True)
    read = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.text or (self.session.topic if self.session else "")

    def get_absolute_url(self) -> str:
        return self.path or (self.session.page_url if self.session else reverse("inbox"))


class CheckedCase(models.Model):
    """One answer of the reviewer check, and what a model said to it."""

    model = models.CharField(max_length=500)
    case = models.CharField(max_length=40)
    planted = models.BooleanField()  # the answer has an error
    session = models.OneToOneField(Session, models.SET_NULL, null=True, related_name="+")
    stance = models.CharField(max_length=12, blank=True)  # empty until it has replied
    reply = models.TextField(blank=True)
    problem = models.TextField(blank=True)  # why it could not
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "case"], name="one_check_per_case")]

    def __str__(self) -> str:
        return f"{self.model}: {self.case}"
