"""Keeps members' e-mail addresses out of public text, wherever someone wrote them."""

import re
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from meetingroom.accounts.models import User

T = TypeVar("T")


class Mask:
    def __call__(self, value: T) -> T:
        """Masks the addresses in a text, or in dataclasses and tuples of texts. Lengths stay, for citations' sake."""
        return cast(T, self._masked(value))

    @cached_property
    def _addresses(self) -> re.Pattern[str]:
        known = {each for pair in User.objects.values_list("email", "username") for each in pair if "@" in each[1:-1]}
        choices = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
        return re.compile(f"(?:mailto:)?(?:{choices})", re.IGNORECASE)

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._addresses.sub(lambda found: "•" * len(found[0]), value) if "@" in value else value
        if isinstance(value, tuple):
            return tuple(map(self._masked, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{each.name: self._masked(getattr(value, each.name)) for each in fields(value)})
        return value
