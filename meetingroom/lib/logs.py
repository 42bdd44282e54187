"""Logs: a line of JSON per entry, or plain text in a terminal. Whatever concerns a session carries its id."""

import logging
import sys
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

_OUR_PACKAGES = ("meetingroom", "artifacts", "rooms", "personas")


def logging_config(form: str | None) -> dict[str, Any]:
    as_json = form == "json" if form else not sys.stderr.isatty()
    render: Processor = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    formatter = {
        "()": structlog.stdlib.ProcessorFormatter,
        "processors": [
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.stdlib.ExtraAdder(),
            structlog.processors.TimeStamper("iso"),
            _session_of_request,
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(default=str) if as_json else render,
        ],
    }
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


def _session_of_request(_logger: object, _method: str, entry: EventDict) -> EventDict:
    route = getattr(entry.pop("request", None), "resolver_match", None)
    if route and "session_id" in route.kwargs:
        entry["session"] = route.kwargs["session_id"]
    return entry
