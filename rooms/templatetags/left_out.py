"""Splits a `left_out` list, which names both the files that were dropped and the texts that were kept but masked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django import template
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from rooms.documents.screening import MASKED
from rooms.types.replies import FileOut, LeftOut

MOST_UNFOLDED = 3
_SECRETS_IN = "secrets in "
_TYPED = ("the topic", "the brief")
_MORE = re.compile(r"([\d,]+) more")  # the entry that ends a list which was cut short

register = template.Library()


@dataclass
class Listing:
    entries: list[LeftOut] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(int(more[1].replace(",", "")) if (more := _MORE.fullmatch(it.name)) else 1 for it in self.entries)

    @property
    def is_short(self) -> bool:
        return len(self) <= MOST_UNFOLDED

    @property
    def in_words(self) -> str:
        """What it names, as in "the brief and 2 files"."""
        typed = [each.name for each in self.entries if each.name in _TYPED]
        files = len(self) - len(typed)
        return str(get_text_list([*typed, *[f"{files:,} file{pluralize(files)}"] * bool(files)], "and"))


@register.filter
def dropped(left_out: Iterable[Any]) -> Listing:
    return Listing([each for each in map(LeftOut.model_validate, left_out) if not _is_masked(each)])


@register.filter
def masked(left_out: Iterable[Any]) -> Listing:
    found = filter(_is_masked, map(LeftOut.model_validate, left_out))
    return Listing([LeftOut(name=each.name.removeprefix(_SECRETS_IN), reason=each.reason) for each in found])


@register.filter
def with_remarks(files: Iterable[FileOut]) -> list[FileOut]:
    """The files whose remarks say more than what was masked, which is listed apart."""
    return [file for file in files if file.remark and not file.remark.startswith(MASKED)]


def _is_masked(entry: LeftOut) -> bool:
    rest = entry.name.removeprefix(_SECRETS_IN)
    return rest != entry.name and bool(entry.reason.startswith(MASKED) or _MORE.fullmatch(rest))
