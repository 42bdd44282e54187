"""The models of wiki pages and their revisions."""

from django.db import models
from django.urls import reverse

from rooms.models import Session


class Page(models.Model):
    """A wiki page. Its revisions hold its text, and decide who may read it."""

    title = models.CharField(max_length=200)
    key = models.CharField(max_length=200, db_index=True)  # the title, as links and extraction match it

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("wiki_page", args=[self.pk])


class Revision(models.Model):
    page = models.ForeignKey(Page, models.CASCADE, related_name="revisions")
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")  # an edit takes that of the text it edits
    content = models.TextField()
    sources = models.JSONField(default=list)
    links = models.TextField(blank=True)  # the keys that it links to, each between line breaks
    author = models.CharField(max_length=150, blank=True)  # empty for extraction
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.page)
