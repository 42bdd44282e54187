"""Rows that come from files, ours or the home's, and can be edited. Only unedited ones follow their file."""

import json
import re
from hashlib import sha256
from itertools import chain, count
from typing import Any, ClassVar, Self

from django.db import models

from meetingroom.lib.errors import Invalid

RESERVED_SLUGS = ("new", "import", "preview")  # these name pages


class FileBacked(models.Model):
    """An abstract model whose rows can be loaded from files, and follow their file until they are edited."""

    FILE_FIELDS: ClassVar[tuple[str, ...]]

    slug = models.SlugField(max_length=80, unique=True)
    retired = models.BooleanField(default=False, help_text="Kept for the record, but not offered for new sessions.")
    file_digest = models.CharField(max_length=64, blank=True, editable=False, db_column="shipped_digest")
    # Its file is in the home, and overrides a built-in one with the same slug.
    from_home = models.BooleanField(default=False, editable=False, db_column="dropped")

    class Meta:
        abstract = True

    @classmethod
    def load_from_home(cls, slug: str, **fields: Any) -> Self:
        """Creates or updates the row from the fields of a file in the home, unless it was edited."""
        row = cls._default_manager.filter(slug=slug).first() or cls(slug=slug)
        row._follow(fields, from_home=True)
        return row

    @classmethod
    def load_installed(cls, fields_by_slug: dict[str, dict[str, Any]]) -> None:
        """Likewise for installed files, which the home's override. One query reads all: each command begins so."""
        rows = cls._default_manager.in_bulk(list(fields_by_slug), field_name="slug")
        for slug, fields in fields_by_slug.items():
            (rows.get(slug) or cls(slug=slug))._follow(fields, from_home=False)

    def _follow(self, fields: dict[str, Any], *, from_home: bool) -> None:
        if self.file_digest != _digest(fields) and from_home >= self.from_home and (not self.pk or self.is_unedited):
            for name, value in fields.items():
                setattr(self, name, value)
            self.file_digest, self.from_home = _digest(fields), from_home
            self.save()

    @classmethod
    def free_slug(cls, wanted: str) -> str:
        base = wanted[:70]
        taken = {*RESERVED_SLUGS, *cls._default_manager.filter(slug__startswith=base).values_list("slug", flat=True)}
        return next(slug for slug in chain([base], (f"{base}-{number}" for number in count(2))) if slug not in taken)

    @property
    def is_unedited(self) -> bool:
        return self.file_digest == _digest({name: getattr(self, name) for name in self.FILE_FIELDS})


def check_slug(slug: str) -> None:
    if slug in RESERVED_SLUGS or not re.fullmatch(r"[a-z0-9_-]{1,80}", slug):
        raise Invalid("Name its file with small letters, digits and hyphens, and not as a page is named.")


def _digest(fields: dict[str, Any]) -> str:
    # A browser's form sends CRLF and drops the last newline, which is no edit.
    texts = {name: str(value).replace("\r\n", "\n").strip() for name, value in fields.items()}
    return sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()
