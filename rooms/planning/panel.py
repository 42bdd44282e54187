"""The admin's default panel: the models through which the seats that name none rotate."""

from collections.abc import Sequence
from itertools import cycle

from django.conf import settings

from rooms.models import MODEL, Defaults
from rooms.protocol.course import Format
from rooms.types.requests import SeatSpec

MOST_ON_THE_PANEL = 4


def current_panel() -> list[str]:
    """Returns the panel's models, or none if MEETINGROOM_MODEL is set, which takes precedence."""
    return [] if settings.DEFAULT_MODEL else list(Defaults.current().panel)


def deal_models(panel: Sequence[str], format_: Format, seats: Sequence[SeatSpec]) -> dict[int, str]:
    """Assigns a panel model to each seat that needs one, by index.

    A seat that checks another's work gets a different model, if the panel has one.
    """
    models: dict[int, str] = {}
    turn = cycle(panel)
    for index, seat in sorted(enumerate(seats), key=lambda pair: bool(format_.role(pair[1].role).checks)):
        if seat.kind == MODEL and not seat.model:
            checked = format_.role(seat.role).checks
            taken = {each.model or models.get(at) for at, each in enumerate(seats) if each.role == checked}
            models[index] = next(model for model in turn if model not in taken or set(panel) <= taken)
    return models
