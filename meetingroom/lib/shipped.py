"""Rows that ship as files and can then be edited: an upgrade refreshes only those that nobody has changed."""

import json
from hashlib import sha256
from typing import Any, ClassVar, Self

from django.db import models


class Shipped(models.Model):
    SHIPPED_FIELDS: ClassVar[tuple[str, ...]]

    slug = models.SlugField(max_length=80, unique=True)
    retired = models.BooleanField(default=False, help_text="Kept for the record, but not offered for new sessions.")
    shipped_digest = models.CharField(max_length=64, blank=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def ship(cls, slug: str, **fields: Any) -> Self:
        row = cls._default_manager.filter(slug=slug).first() or cls(slug=slug)
        if (not row.pk or row.is_as_shipped) and row.shipped_digest != _digest(fields):
            for name, value in fields.items():
                setattr(row, name, value)
            row.shipped_digest = _digest(fields)
            row.save()
        return row

    @property
    def is_as_shipped(self) -> bool:
        return self.shipped_digest == _digest({name: getattr(self, name) for name in self.SHIPPED_FIELDS})


def _digest(fields: dict[str, Any]) -> str:
    # A browser's form sends CRLF and drops the last newline, which is no edit.
    texts = {name: str(value).replace("\r\n", "\n").strip() for name, value in fields.items()}
    return sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()
