"""Logs: a line of JSON per entry, or plain text in a terminal. Whatever concerns a session carries its id."""

import logging
import sys
from collections.abc import MutableMapping
from contextvars import ContextVar
from functools import cached_property
from typing import Any

SESSION = ContextVar("session", default="")  # that the present task drives
_OUR_PACKAGES = ("meetingroom", "artifacts", "rooms", "personas")


class _Formatter(logging.Formatter):
    """Imports structlog with the first entry, which most commands never write."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        return self._structured.format(record)

    @cached_property
    def _structured(self) -> logging.Formatter:
        from structlog import dev, processors, stdlib

        plain = dev.ConsoleRenderer(colors=False, exception_formatter=dev.plain_traceback)
        return stdlib.ProcessorFormatter(
            processors=[
                stdlib.add_log_level,
                stdlib.add_logger_name,
                stdlib.ExtraAdder(),
                processors.TimeStamper("iso"),
                _add_the_session,
                stdlib.ProcessorFormatter.remove_processors_meta,
                processors.format_exc_info,
                processors.JSONRenderer(default=str) if self._as_json else plain,
            ]
        )


def logging_config(form: str | None) -> dict[str, Any]:
    formatter = {"()": _Formatter, "as_json": form == "json" if form else not sys.stderr.isatty()}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"level": "ERROR"},
            "django.request": {"filters": [lambda record: getattr(record, "status_code", 0) != 503]},
            # The page for an unknown host name gives the remedy; Django's log entry would give a wrong one.
            "django.security.DisallowedHost": {"level": "CRITICAL"},
            # These report each failed reconnection. `Outage` says it once, with the variable.
            "psycopg.pool": {"level": "ERROR"},
            "celery.worker.consumer": {"level": "CRITICAL"},
            "kombu": {"level": "ERROR"},
            # The MCP client's entries repeat what an outside server said, which may hold its secrets.
            "mcp.client": {"level": "CRITICAL"},
            "client": {"level": "CRITICAL"},
            "bs4.dammit": {"level": "ERROR"},  # a guess at an encoding is told with the file
        },
    }


def log_as_a_service(level: str) -> None:
    """Sets our packages' log level, for a server or a worker. Other commands log only warnings."""
    for package in _OUR_PACKAGES:
        logging.getLogger(package).setLevel(level.upper())


def _add_the_session(_logger: object, _method: str, entry: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    route = getattr(entry.pop("request", None), "resolver_match", None)
    if session := (route and route.kwargs.get("session_id")) or SESSION.get():
        entry.setdefault("session", session)
    return entry
