"""Fills the template slots of the rooms' pages."""

from typing import Any

from django.db.models import Q
from django.template import Context

from artifacts.access import rooms_open_to_all_readers_of
from artifacts.archive.related import related_decisions
from artifacts.delivery.config import current_sinks
from artifacts.pages.decisions import latest_by_room
from artifacts.pages.outcome import OutcomeDetails
from meetingroom.lib.template_tags import fill_slot


def fill_slots() -> None:
    for part in ("decided", "summary", "tasks_and_pages", "changes", "decision", "deliveries"):
        fill_slot(f"outcome.{part}", f"artifacts/parts/{part}.html", _outcome_details)
    fill_slot("room.related", "artifacts/parts/related.html", _related)
    fill_slot("rooms.decision", "artifacts/parts/room_decision.html", _latest_decisions)
    fill_slot("start.options", "artifacts/parts/deliver_option.html", _sinks)
    fill_slot("start.related", "artifacts/parts/related_place.html", lambda _: {})


def _outcome_details(context: Context) -> dict[str, Any]:
    return {"details": OutcomeDetails(context["session"], context["user"])}


def _related(context: Context) -> dict[str, Any]:
    session = context["session"]
    rooms = rooms_open_to_all_readers_of(session.room)
    return {"related": related_decisions(session.topic, rooms, but=Q(session__gte=session.pk))}


def _latest_decisions(context: Context) -> dict[str, Any]:
    return {"decisions": latest_by_room(list(context["page"]), context["user"])}


def _sinks(_: Context) -> dict[str, Any]:
    return {"sinks": [str(sink) for sink in current_sinks().values()]}
