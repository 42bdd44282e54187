"""The models of wiki pages and their revisions."""

from datetime import datetime

from django.db import models
from django.urls import reverse

from rooms.models import Room, Session
from rooms.types.artifacts import DecisionOut, Standing


class Page(models.Model):
    """A wiki page. It lives in one place, a room or the team's wiki, and its readers are those of that place."""

    room = models.ForeignKey(Room, models.CASCADE, null=True, related_name="pages")  # null is the team's wiki
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")  # of its room, that started it
    title = models.CharField(max_length=200)
    key = models.CharField(max_length=200, db_index=True)  # the title, as links and extraction match it
    former_keys = models.TextField(blank=True)  # each between line breaks, so that links outlive a renaming
    adopted_at = models.DateTimeField(null=True)  # when a person last adopted or edited it
    # Once its text has gone to the team's wiki, only its history is left here.
    moved = models.BooleanField(default=False)
    moved_to = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("wiki_page", args=[self.pk])

    @property
    def standing(self) -> Standing:
        if self.moved:
            return "moved"
        return standing_of(self.session, self.adopted_at) if self.room_id else "adopted"


def standing_of(session: Session | None, adopted_at: datetime | None = None) -> Standing:
    """Says how far a session's wiki text can be relied on. The latest word of a person holds."""
    if session and session.decision:
        decision = DecisionOut.model_validate(session.decision)
        if decision.choice == "rejected" and not (adopted_at and adopted_at > decision.created_at):
            return "rejected"
        if decision.choice == "adopted" and decision.conclusion in ("", session.standing.get("conclusion")):
            return "adopted"
    return "adopted" if adopted_at else "advice"


class Revision(models.Model):
    page = models.ForeignKey(Page, models.CASCADE, related_name="revisions")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")  # that its `sources` are of
    content = models.TextField()
    sources = models.JSONField(default=list)
    links = models.TextField(blank=True)  # the keys that it links to, each between line breaks
    author = models.CharField(max_length=150, blank=True)  # empty for extraction
    remark = models.CharField(max_length=250, blank=True)  # what happened besides a change of its text
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.page)
