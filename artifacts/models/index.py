"""The model of the search index."""

from django.db import models

from artifacts.models.outcomes import Artifact, Decision
from artifacts.models.wiki import Revision
from rooms.models import Session


class Entry(models.Model):
    """A text's search terms. On PostgreSQL, a generated column has them as a vector.

    On SQLite, triggers copy them to FTS5: a migration that remakes this table drops those.
    """

    class Kind(models.TextChoices):
        DECISION = "decision"
        ROOM = "room"  # a title that a person gave it
        TOPIC = "topic"
        BRIEF = "brief"
        OUTCOME = "outcome"
        MESSAGE = "message"
        TASK = "task"
        WIKI = "wiki"

    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="+")  # a wiki page may have none
    kind = models.CharField(max_length=10, choices=Kind)
    number = models.PositiveIntegerField(null=True)  # of a message
    artifact = models.OneToOneField(Artifact, models.CASCADE, null=True, related_name="+")
    revision = models.OneToOneField(Revision, models.CASCADE, null=True, related_name="entry")
    decision = models.OneToOneField(Decision, models.CASCADE, null=True, related_name="+")
    terms = models.TextField()  # between single spaces

    def __str__(self) -> str:
        return self.kind
