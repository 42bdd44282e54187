"""Reads the operator's config.toml. Each part of the product declares its own section of it."""

import logging
import re
import tomllib
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

from django.conf import settings

from meetingroom.lib.errors import Invalid, unknown

T = TypeVar("T")

FILE = "config.toml"
_HINTS = {
    "codec can't decode": "Save it as UTF-8.",
    "hex value|Unescaped|scalar value": "Put a path with backslashes in single quotes.",
    "valid list": 'Write it in brackets, as in ["one", "two"].',
}
logger = logging.getLogger(__name__)

_sections: dict[str, Callable[[Any], object]] = {}
_last_good: dict[str, object] = {}


class Section(Generic[T]):
    """One top-level key of the file. It must be declared before a command starts, as by an app's `ready`."""

    def __init__(self, name: str, parse: Callable[[Any], T]) -> None:
        """`parse` gets the key's value, or None if the file lacks it, and raises `Invalid`."""
        self._name, self._parse = name, parse
        _sections[name] = parse
        _parsed.cache_clear()

    def current(self) -> T:
        """Returns it as it is now. A faulty edit must fail no session, so the last good file stays in force."""
        try:
            read_config_file()
        except Invalid as error:
            _log_once(str(error))
        return cast(T, _last_good[self._name]) if self._name in _last_good else self._parse(None)


def read_config_file() -> None:
    """Reads the file, or raises `Invalid`. Commands call it as they start."""
    global _last_good
    path = settings.HOME / FILE
    try:
        _last_good = _parsed(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, Invalid) as error:
        hint = next((f" {hint}" for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")
        raise Invalid(f"{path}: {str(error).rstrip('.')}.{hint}") from None


def each_table(name: str, tables: object, parse: Callable[[Any], T]) -> list[T]:
    """Parses a section that is a list of tables, and says in an error which one is at fault."""
    if not isinstance(tables, list | None):
        raise Invalid(f"Begin each one with [[{name}]], in double brackets.")
    parsed = []
    for index, table in enumerate(tables or ()):
        try:
            parsed.append(parse(table))
        except Invalid as error:
            raise Invalid(error.problem, index, *error.field) from None
    return parsed


@lru_cache(maxsize=1)
def _parsed(text: str) -> dict[str, object]:
    values, parsed = tomllib.loads(text), {}
    for name in values.keys() - _sections.keys():
        raise Invalid(unknown("field", name, _sections), name)
    for name, parse in _sections.items():
        try:
            parsed[name] = parse(values.get(name))
        except Invalid as error:
            raise Invalid(error.problem, name, *error.field) from None
    return parsed


@lru_cache(maxsize=1)
def _log_once(problem: str) -> None:
    logger.error("%s The last good version stays in force.", problem)
