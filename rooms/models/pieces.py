"""The model of the chunks in which requests to models are stored."""

from django.db import models

from rooms.models.rooms import Room


class Piece(models.Model):
    """A compressed chunk of the requests to a room's seats. It never changes, and no other room shares it."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="+", db_index=False)
    digest = models.BinaryField()
    packed = models.BinaryField()

    class Meta:
        # Not unique: two sessions that store the same piece at once would wait for each other. A copy does no harm.
        indexes = [models.Index(fields=["room", "digest"], name="pieces_by_digest")]

    def __str__(self) -> str:
        return bytes(self.digest).hex()
