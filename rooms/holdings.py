"""What a room holds, and whose writing that is: for its owner to see before closing or deleting it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from rooms.files.room_files import stored_in
from rooms.models import Message, Room
from rooms.signals import holdings_asked


@dataclass(frozen=True)
class Holding:
    what: str
    people: tuple[str, ...] = ()  # who wrote in it, or has to do it
    path: str = ""
    stays: bool = False  # whatever becomes of the room


def named(people: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(sorted({name for name in people if name}))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def holdings_of(room: Room) -> list[Holding]:
    own = []
    if starters := list(room.sessions.values_list("started_by__username", flat=True)):
        said = Message.objects.filter(session__room=room, session__imported_id=None).order_by()
        bosses = said.filter(kind="boss").values_list("author", flat=True).distinct()
        seated = said.values_list("seat__user__username", flat=True).distinct()
        what = f"{counted(len(starters), 'session')}, with all that was said and checked"
        own.append(Holding(what, named([*starters, *bosses, *seated])))
    if files := list(stored_in(room.pk).values_list("path", "attachment__owner__username")):
        own.append(Holding(counted(len({path for path, _ in files}), "file"), named(name for _, name in files)))
    answers: list[tuple[Any, Any]] = holdings_asked.send(Room, room=room)
    return [*own, *(each for _, found in answers for each in found)]


def people_in(holdings: Iterable[Holding]) -> set[str]:
    """Names those who lose something of theirs with the room."""
    return {name for each in holdings if not each.stays for name in each.people}
