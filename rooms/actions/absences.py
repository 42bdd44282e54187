"""Pauses a session that waits for a person who can no longer write in it."""

from contextlib import suppress

from meetingroom.lib.errors import NotFound
from rooms.access import readable_pairs
from rooms.actions.log import locked
from rooms.actions.progress import halt_for_stuck_seats
from rooms.models import HUMAN, Attempt, Seat
from rooms.types.states import Status


def halt_for_absent_people() -> None:
    """It looks at the open turns, since access can be lost in many ways, and long before a seat's turn."""
    turns = Attempt.objects.filter(state=Attempt.State.OPEN, provider="", session__status=Status.RUNNING)
    seats = list(Seat.objects.filter(pk__in=turns.values("seat"), kind=HUMAN).select_related("user"))
    readable = readable_pairs({(seat.user_id or 0, seat.session_id) for seat in seats}) if seats else set()
    for seat in seats:
        if not (seat.user and seat.user.is_active and seat.user.can_write):
            _halt(seat, f"{seat.name} can no longer take a seat: their account is a viewer's, or is deactivated.")
        elif (seat.user_id, seat.session_id) not in readable:
            _halt(seat, f"{seat.name} can no longer see this room. Its owner can share it with them again.")


def _halt(seat: Seat, problem: str) -> None:
    with suppress(NotFound), locked(seat.session_id) as session:
        if session.status == Status.RUNNING and seat.attempts.filter(state=Attempt.State.OPEN).exists():
            Seat.objects.filter(pk=seat.pk).update(problem=problem, retry_at=None)
            halt_for_stuck_seats(session)
