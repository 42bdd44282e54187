"""The models of a room's files."""

from bisect import bisect_right
from functools import cached_property

from django.db import models
from django.urls import reverse
from pydantic import TypeAdapter

from meetingroom.accounts.models import User
from meetingroom.lib.tokens import estimate_picture_tokens
from rooms.documents.diffs import Part
from rooms.documents.document import Kind
from rooms.documents.screening import masked_in
from rooms.models.rooms import Room, new_id

PARTS = TypeAdapter(tuple[Part, ...])


class Attachment(models.Model):
    """A batch of files that were uploaded together. They are stored first, and then join a room in one short write."""

    id = models.UUIDField(primary_key=True, default=new_id)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    room = models.ForeignKey(Room, models.CASCADE, null=True, related_name="attachments")
    left_out = models.JSONField(default=list)  # each with its name and reason, and whether it was in a folder
    created_at = models.DateTimeField(auto_now_add=True)
    attached_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.pk)


class RoomFile(models.Model):
    """One version of a file's text, which never changes.

    A later one with the same path takes its place, and old citations still lead to this one.
    """

    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="files")
    path = models.CharField(max_length=500)
    kind = models.CharField(max_length=10)
    in_folder = models.BooleanField()
    size = models.PositiveIntegerField()  # of its text, in bytes
    line_count = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    remark = models.TextField(blank=True)
    pages = models.JSONField(default=list)  # the line on which each begins
    index = models.JSONField(default=list)  # a diff's parts
    text = models.TextField()  # last, so that SQLite need not read past it for the others

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("file", args=[self.pk])

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return PARTS.validate_python(self.index)

    @property
    def extent(self) -> str:
        """Its length for display, such as "3 pages" or "120 lines"."""
        if self.kind == Kind.PICTURE:
            return "a picture"
        page = "slide" if self.kind == Kind.SLIDES else "page"
        count, unit = (len(self.pages), page) if self.pages else (self.line_count, "line")
        return f"{count:,} {unit}{'s' * (count != 1)}"

    @property
    def is_converted(self) -> bool:
        return self.kind not in (Kind.TEXT, Kind.DIFF, "")

    @property
    def caveat(self) -> str:
        """What was not read of it, or had to be guessed: its remark, without what was masked."""
        return self.remark.removesuffix(masked_in(self.remark)).strip()


class Picture(models.Model):
    """A picture of a file, as seats get it. It is kept in the database, so backups and deletions take it along."""

    file = models.ForeignKey(RoomFile, models.CASCADE, related_name="pictures")
    line = models.PositiveIntegerField()  # which stands for it in the file's text
    media_type = models.CharField(max_length=20)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    data = models.BinaryField()  # last, so that SQLite need not read past it for the others

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        if self.file.pages:
            return f"{self.file.path} p. {bisect_right(self.file.pages, self.line)}"
        return self.file.path + f", part {self.line}" * (self.file.line_count > 1)

    def get_absolute_url(self) -> str:
        return reverse("picture", args=[self.pk])

    @property
    def tokens(self) -> int:
        return estimate_picture_tokens(self.width, self.height)
