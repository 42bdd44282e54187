"""Enforces a provider's limit of concurrent calls across processes, by counting open attempts under live leases."""

from collections import Counter
from datetime import timedelta

from django.db import transaction
from django.db.models import CharField, Count
from django.db.models.functions import Now

from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.errors import NotFound
from rooms.models import Attempt, Session, Waiter

PLACE_KEPT = timedelta(seconds=2)
_PROVIDER = Argument("provider", CharField)
_CALLS = Prepared(
    Attempt.objects.filter(state=Attempt.State.OPEN, provider=_PROVIDER, session__lease_until__gt=Now())
    .values("session__started_by")
    .annotate(calls=Count("pk"))
    .values_list("session__started_by", "calls")
)
_LINE = Prepared(
    Waiter.objects.filter(provider=_PROVIDER, until__gt=Now()).order_by("pk").values_list("seat", "member", "holds")
)


def take_slot(seat_id: int, member: int | None, provider: str, concurrency: int) -> bool:
    """Tries to take one of the provider's slots for a turn.

    If it returns True, open the attempt in this transaction. Otherwise the seat is in line and should ask again soon.
    Without the line, a busy worker would pass each slot straight to its own next turn, and starve the others.
    """
    is_next, is_in_line = _is_next(seat_id, member, provider, concurrency)
    if not is_next:
        _keep_place(seat_id, member, provider, holds=False)
    elif is_in_line:
        leave_slot(seat_id)
    return is_next


@transaction.atomic
def hold_slot(seat_id: int, member: int | None, provider: str, concurrency: int) -> bool:
    """Tries to take or renew a slot for a call that is not a turn, and so has no attempt.

    Its place in line counts as its slot, and lapses unless this is called again and again.
    """
    # Under its session's lock, as a turn is, so that the room cannot be deleted beneath the new row.
    if not Session.objects.filter(seats=seat_id).select_for_update(no_key=True, of=["self"]).values_list("pk"):
        raise NotFound
    is_next, _ = _is_next(seat_id, member, provider, concurrency)
    _keep_place(seat_id, member, provider, holds=is_next)
    return is_next


def leave_slot(seat_id: int) -> None:
    Waiter.objects.filter(seat=seat_id).delete()


def _is_next(seat_id: int, member: int | None, provider: str, concurrency: int) -> tuple[bool, bool]:
    """Returns whether the seat gets a slot, and whether it is in line.

    A free slot goes to the member who has the fewest, and then to whoever has waited longest.
    """
    lock_until_commit(f"provider {provider}")
    line, slots = _LINE.rows(provider=provider), Counter[int | None](dict(_CALLS.rows(provider=provider)))
    if (seat_id, member, True) in line:
        return True, True
    slots.update(each for _, each, holds in line if holds)
    free, waiting = concurrency - slots.total(), {seat: each for seat, each, holds in line if not holds}
    ranks = {}
    for place, (seat, each) in enumerate((waiting | {seat_id: member}).items()):
        slots[each] += 1
        ranks[seat] = (slots[each], place)
    return sum(rank < ranks[seat_id] for rank in ranks.values()) < free, seat_id in waiting


def _keep_place(seat_id: int, member: int | None, provider: str, *, holds: bool) -> None:
    Waiter.objects.filter(seat=seat_id, until__lte=Now()).delete()  # a place that has lapsed is not taken up again
    place = {"provider": provider, "member": member, "holds": holds, "until": Now() + PLACE_KEPT}
    Waiter.objects.update_or_create(seat_id=seat_id, defaults=place)
