"""The models through which a cluster's processes add up their counts."""

from django.db import models


class Total(models.Model):
    """A count that only grows. It is kept apart from the sessions, so that deleting a room does not lower it."""

    name = models.CharField(max_length=40)
    provider = models.CharField(max_length=40)
    label = models.CharField(max_length=40, blank=True)
    value = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "provider", "label"], name="one_total_per_key")]

    def __str__(self) -> str:
        return self.name


class Crowd(models.Model):
    """How many watchers one process had, when it last said so."""

    process = models.CharField(max_length=64, primary_key=True)
    watchers = models.PositiveIntegerField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.process
