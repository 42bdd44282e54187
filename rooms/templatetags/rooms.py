from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any
from zlib import crc32

from django import template

from meetingroom.accounts.models import User
from meetingroom.lib.markdown import render
from meetingroom.lib.wording import usd, words
from rooms.access import readable_rooms
from rooms.launchers.clis import CLIS
from rooms.models import AGENT, Seat
from rooms.planning.caps import describe_caps
from rooms.types.requests import CLI_PREFIX, MOST_SEATS

register = template.Library()
register.filter(usd)
register.filter("markdown", render)
register.filter(words)
register.filter("caps", describe_caps)


@register.filter
def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


@register.filter
def initials(name: str) -> str:
    words = name.split()
    return (words[0][0] + words[-1][0] if len(words) > 1 else name[:2]).upper()


@register.filter
def short_model(ref: str) -> str:
    """Without the maker or the folder: `local:SmolLM2-1.7B-Instruct`."""
    provider, _, name = ref.partition(":")
    return f"{provider}:{PureWindowsPath(name).name}"  # which splits on both kinds of slash


@register.filter
def tools_field(names: object) -> str:
    """A form must tell a seat with no tools from one with the usual ones."""
    return " ".join(["only", *names]) if isinstance(names, list) else ""


@register.filter
def cli_title(name: str) -> str:
    return CLIS[name].title if name in CLIS else "an agent"


@register.filter
def taker(seat: Any) -> str:
    """The value of a seat's "Taken by" field. A form's seats are specs, or rows as they were sent."""
    fields = seat if isinstance(seat, dict) else dict(seat)
    return f"{CLI_PREFIX}{fields['cli']}@{fields['computer']}" if fields["kind"] == AGENT else str(fields["user"])


@register.filter
def item(mapping: Mapping[Any, Any], key: object) -> object:
    return mapping.get(key)


@register.filter
def digest(text: str) -> int:
    """For the id of a field, so that a page keeps what was typed only while the stored text is the same."""
    return crc32(text.encode())


@register.filter
def hue(text: str) -> int:
    return crc32(text.encode()) % MOST_SEATS


@register.simple_tag
def seats_of(slug: str, user: User) -> list[Seat]:
    """A persona's latest, in the rooms that the user may read."""
    seats = Seat.objects.filter(persona=slug, session__room__in=readable_rooms(user)).defer("persona_prompt")
    return list(seats.select_related("session__room").order_by("-pk")[:20])
