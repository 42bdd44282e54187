"""The models of captured web threads and the drafts of replies to them."""

from django.db import models
from django.urls import reverse

from meetingroom.accounts.models import User
from rooms.models.rooms import new_id
from rooms.models.sessions import Session


class Thread(models.Model):
    """The comments of a page on another site, as a member captured them."""

    id = models.UUIDField(primary_key=True, default=new_id)
    owner = models.ForeignKey(User, models.CASCADE, related_name="threads")
    url = models.CharField(max_length=2083)
    title = models.CharField(max_length=300)
    comments = models.JSONField(default=list)
    left_out = models.TextField(blank=True)  # of the latest capture
    captured_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "url"], name="one_thread_per_page")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("thread", args=[self.pk])


class Draft(models.Model):
    """One try at a reply. Sending it back makes another."""

    class Verdict(models.TextChoices):
        APPROVED = "approved"
        SENT_BACK = "sent_back"
        DISCARDED = "discarded"

    id = models.UUIDField(primary_key=True, default=new_id)
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="drafts")
    previous = models.OneToOneField("self", models.SET_NULL, null=True, related_name="successor")
    target = models.CharField(max_length=200)  # a comment's id
    side = models.TextField()
    persona = models.CharField(max_length=80, blank=True)
    writer = models.CharField(max_length=500, blank=True)  # a model, or "agent"; empty for the team's default
    reviewer = models.CharField(max_length=500, blank=True)  # a model
    brief = models.TextField()  # fixed, so that a later capture cannot shift it under an agent that reads it in pieces
    left_out = models.TextField(blank=True)  # of the brief
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="drafts")  # its writing or review
    submitted = models.TextField(blank=True)  # by an agent
    submissions = models.PositiveSmallIntegerField(default=0)
    edited = models.TextField(blank=True)  # by the member
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    note = models.TextField(blank=True)  # with which it was sent back
    discloses = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.pk)
