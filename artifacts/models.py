from django.db import models

from rooms.models import Session


class Artifact(models.Model):
    class Kind(models.TextChoices):
        OUTCOME = "outcome"
        MANIFESTOS = "manifestos"

    session = models.ForeignKey(Session, models.CASCADE, related_name="artifacts")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=500)
    content = models.TextField()
    sources = models.JSONField(default=list)  # message numbers
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title
