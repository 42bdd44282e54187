"""The model of a chat client's wait for a session."""

from django.db import models
from django.utils import timezone

from rooms.models.sessions import Session


class Caller(models.Model):
    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)  # of its request
    waiters = models.JSONField(default=list)  # an id for each open connection
    seen_at = models.DateTimeField(default=timezone.now)
    answered = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.digest
