"""Reads the operator's config.toml, and lists its sinks together with the webhooks that admins added."""

import logging
import re
import tomllib
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from pydantic import Field

from artifacts.delivery.sink import SINKS, Sink
from artifacts.delivery.sinks.webhook import WebhookSink
from artifacts.models import Webhook
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.secrets import decrypt
from meetingroom.lib.validation import Input, validate

FILE = "config.toml"
_HINTS = {
    "codec can't decode": "Save it as UTF-8.",
    "hex value|Unescaped|scalar value": "Put a path with backslashes in single quotes.",
    "^sinks: ": "Begin each sink with [[sinks]], in double brackets.",
    "valid list": 'Write it in brackets, as in ["one", "two"].',
}
logger = logging.getLogger(__name__)


class Watchdog(Input):
    quiet_seconds: float = Field(600, gt=0, lt=10**8)


class ConfigFile(Input):
    watchdog: Watchdog = Watchdog()
    sinks: list[Any] = []


_last_good = ConfigFile()


def read_config_file() -> ConfigFile:
    """Reads config.toml, or raises `Invalid`. Commands call it as they start."""
    global _last_good
    path = settings.HOME / FILE
    try:
        _last_good = _parsed(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, Invalid) as error:
        hint = next((f" {hint}" for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")
        raise Invalid(f"{path}: {str(error).rstrip('.')}.{hint}") from None
    return _last_good


def current_config() -> ConfigFile:
    """Returns config.toml as it is now. A faulty edit must fail no session, so the last good file stays in force."""
    try:
        return read_config_file()
    except Invalid as error:
        _log_once(str(error))
        return _last_good


def current_sinks() -> dict[str, Sink]:
    sinks: dict[str, Sink] = {sink.key: sink for sink in current_config().sinks}
    for row in Webhook.objects.filter(active=True).exclude(encrypted_url=""):
        with suppress(InvalidToken):  # its page says so
            sinks[f"webhook {row.pk}"] = sink_of(row)
    return sinks


def sink_of(row: Webhook) -> WebhookSink:
    secret = row.encrypted_secret and decrypt(row.encrypted_secret)
    return WebhookSink(name=row.name, form=row.form, events=row.events, url=decrypt(row.encrypted_url), secret=secret)


@lru_cache(maxsize=1)
def _parsed(text: str) -> ConfigFile:
    config = validate(ConfigFile, tomllib.loads(text))
    sinks: dict[str, Sink] = {}
    for index, table in enumerate(config.sinks):
        kind = str(table.get("type", "")) if isinstance(table, dict) else ""
        try:
            if kind not in SINKS:
                raise Invalid(unknown("type", kind, SINKS), "type")
            sink = validate(SINKS[kind], table)
        except Invalid as error:
            raise Invalid(error.problem, "sinks", index, *error.field) from None
        if duplicate := sinks.get(sink.key):  # one place, named twice
            sink = sink.model_copy(update={"events": [*duplicate.events, *sink.events]})
        sinks[sink.key] = sink
    return config.model_copy(update={"sinks": list(sinks.values())})


@lru_cache(maxsize=1)
def _log_once(problem: str) -> None:
    logger.error("%s The last good version stays in force.", problem)
