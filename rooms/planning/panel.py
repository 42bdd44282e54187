"""The admin's default panel: the models through which the seats that name none rotate."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from django.conf import settings
from django.db import transaction

from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from personas.actions import call_for_a_test
from personas.directory import check_model, find_model
from rooms.models import MODEL, Defaults
from rooms.protocol.course import Format
from rooms.types.requests import SeatSpec

MOST_ON_THE_PANEL = 4


def current_panel() -> list[str]:
    """MEETINGROOM_MODEL goes before it."""
    return [] if settings.DEFAULT_MODEL else list(Defaults.current().panel)


def set_panel(refs: Sequence[str], *, by: User) -> None:
    """Each is tried with a real call first, so use it outside any transaction."""
    panel = list(dict.fromkeys(check_model(ref, user=by) for ref in refs))
    if len(panel) > MOST_ON_THE_PANEL:
        raise Invalid(f"A panel has at most {MOST_ON_THE_PANEL} models.")
    with ThreadPoolExecutor() as threads:
        served = ((ref, find_model(ref)) for ref in panel)
        calls = {
            ref: threads.submit(call_for_a_test, each.endpoint, each.name) for ref, each in served if each.endpoint
        }
    if problems := [f"{ref} does not work. {call.exception()}" for ref, call in calls.items() if call.exception()]:
        raise Invalid(" ".join(problems))
    with transaction.atomic():
        Defaults.change(panel=panel)
        audit(by, Topic.PROVIDERS, f"Set the default panel to {', '.join(panel) or 'nothing'}.")


def dealt(panel: Sequence[str], format_: Format, seats: Sequence[SeatSpec]) -> dict[int, str]:
    """A model for each seat that needs one, by its index. One that checks another seat's work gets another model."""
    models: dict[int, str] = {}
    turn = cycle(panel)
    for index, seat in sorted(enumerate(seats), key=lambda pair: bool(format_.role(pair[1].role).checks)):
        if seat.kind == MODEL and not seat.model:
            checked = format_.role(seat.role).checks
            taken = {each.model or models.get(at) for at, each in enumerate(seats) if each.role == checked}
            models[index] = next(model for model in turn if model not in taken or set(panel) <= taken)
    return models
