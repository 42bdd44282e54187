"""Fills the template slots of lower apps' pages."""

from typing import Any

from django.template import Context

from meetingroom.lib.template_tags import fill_slot
from rooms.access import readable_rooms
from rooms.models import Seat

SEATS_SHOWN = 20


def fill_slots() -> None:
    fill_slot("persona.rooms", "rooms/parts/rooms_of_persona.html", _latest_seats)


def _latest_seats(context: Context) -> dict[str, Any]:
    seats = Seat.objects.filter(persona=context["persona"].slug, session__room__in=readable_rooms(context["user"]))
    return {"seats": list(seats.defer("persona_prompt").select_related("session__room").order_by("-pk")[:SEATS_SHOWN])}
