"""A provider's limit of concurrent calls, over all processes: its open attempts under live leases are counted."""

from datetime import timedelta

from django.db import transaction
from django.db.models import CharField, Count
from django.db.models.functions import Now

from meetingroom.lib.locks import lock_until_commit
from meetingroom.lib.prepared import Argument, Prepared
from rooms.models import Attempt, Waiter

PLACE_KEPT = timedelta(seconds=2)
_PROVIDER = Argument("provider", CharField)
_CALLS = Prepared(
    Attempt.objects.filter(state=Attempt.State.OPEN, provider=_PROVIDER, session__lease_until__gt=Now())
    .values("provider")
    .annotate(calls=Count("pk"))
    .values_list("calls")
)
_LINE = Prepared(Waiter.objects.filter(provider=_PROVIDER, until__gt=Now()).order_by("pk").values_list("seat"))


def take_slot(seat_id: int, provider: str, concurrency: int) -> bool:
    """If true, open the attempt in this transaction. If false, the seat is in line and should ask again soon.

    Without the line, a busy worker would pass each slot straight to its own next turn, and starve the others.
    """
    lock_until_commit(f"provider {provider}")
    line = _LINE.column(provider=provider)
    ahead = line.index(seat_id) if seat_id in line else len(line)
    if sum(_CALLS.column(provider=provider)) + ahead >= concurrency:
        Waiter.objects.update_or_create(seat_id=seat_id, defaults={"provider": provider, "until": Now() + PLACE_KEPT})
        return False
    if seat_id in line:
        Waiter.objects.filter(seat=seat_id).delete()
    return True


@transaction.atomic
def hold_slot(seat_id: int, provider: str, concurrency: int) -> bool:
    """For a call that is no turn. It keeps its place in line, which later ones count as a slot, so keep asking."""
    lock_until_commit(f"provider {provider}")
    Waiter.objects.filter(seat=seat_id, until__lte=Now()).delete()
    Waiter.objects.update_or_create(seat_id=seat_id, defaults={"provider": provider, "until": Now() + PLACE_KEPT})
    line = _LINE.column(provider=provider)
    return seat_id in line and sum(_CALLS.column(provider=provider)) + line.index(seat_id) < concurrency


def leave_slot(seat_id: int) -> None:
    Waiter.objects.filter(seat=seat_id).delete()
