"""Fills the template slots of the rooms' pages."""

from typing import Any

from django.template import Context

from artifacts.delivery.config import current_sinks
from artifacts.pages.outcome import OutcomeDetails
from meetingroom.lib.template_tags import fill_slot


def fill_slots() -> None:
    for part in ("summary", "tasks_and_pages", "changes", "decision", "deliveries"):
        fill_slot(f"outcome.{part}", f"artifacts/parts/{part}.html", _outcome_details)
    fill_slot("start.options", "artifacts/parts/deliver_option.html", _sinks)


def _outcome_details(context: Context) -> dict[str, Any]:
    return {"details": OutcomeDetails(context["session"], context["user"])}


def _sinks(_: Context) -> dict[str, Any]:
    return {"sinks": [str(sink) for sink in current_sinks().values()]}
