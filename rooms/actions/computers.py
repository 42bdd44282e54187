"""Assigns agent seats to members' own computers, which offer their CLIs through `agent serve`."""

from collections.abc import Collection
from contextlib import suppress

from django.utils import timezone

from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict
from rooms.access import may_steer
from rooms.actions.agents import is_wanted, replace_token, seat_grant
from rooms.launchers.clis import CLIS
from rooms.models import Agent, Computer, Seat, Session
from rooms.models.agents import COMPUTER_REMEMBERED
from rooms.types.agents import MOST_AT_ONCE, ComputerOffer, ComputerOrders
from rooms.types.states import Status


def handle_offer(offer: ComputerOffer, *, user: User, server_url: str) -> ComputerOrders:
    """Records a computer's poll, and returns the seats that it should start.

    A seat that the computer does not say it runs is given again, so a lost reply or a restart strands none.
    """
    require_writer(user)
    computer = _register_computer(offer, user)
    waiting = Seat.objects.filter(
        agent__computer=computer, cli__in=computer.offered, problem="", session__status=Status.RUNNING
    )
    orders = ComputerOrders(ticked=computer.offered, seats=[])
    for seat in waiting.exclude(pk__in=offer.running).select_related("session__room").order_by("pk"):
        has_room = len(offer.running) + len(orders.seats) < MOST_AT_ONCE
        if has_room and is_wanted(seat) and may_steer(user, seat.session.room):
            with suppress(Conflict):
                orders.seats.append(seat_grant(seat, replace_token(seat, by=user, computer=computer), server_url))
    return orders


def give_to_own_computers(session: Session, user: User) -> None:
    """Assigns each unclaimed agent seat to a computer of the user's that offers its CLI.

    It is for a starter who launches nothing itself.
    """
    for computer in user.computers.all():
        unplaced = Agent.objects.filter(seat__session=session, computer=None, digest="")
        unplaced.filter(seat__cli__in=computer.offered).update(computer=computer)


def set_enabled_clis(computer: Computer, clis: Collection[str]) -> None:
    """Stores which of the computer's CLIs its owner has enabled."""
    computer.ticked = [cli for cli in computer.versions if cli in clis]
    computer.save(update_fields=["ticked"])


def forget(computer: Computer) -> None:
    computer.delete()


def _register_computer(offer: ComputerOffer, user: User) -> Computer:
    now, versions = timezone.now(), {name: offer.versions[name] for name in CLIS if name in offer.versions}
    told = {"process": offer.process, "versions": versions, "folder": offer.folder, "heard_at": now}
    computer, _ = user.computers.get_or_create(name=offer.name, defaults=told)
    if computer.process != offer.process and not offer.first:
        raise Conflict(f"Another `agent serve` has taken over as {offer.name}. Give each computer its own --name.")
    if offer.first or computer.heard_at < now - COMPUTER_REMEMBERED / 2:
        vars(computer).update(told)
        computer.save(update_fields=list(told))
    return computer
