"""The steering actions that take no argument but the session, by the names that pages and commands use."""

from collections.abc import Callable
from uuid import UUID

from meetingroom.accounts.models import User
from rooms.actions import direction, steering
from rooms.types.requests import CsoSpec

STEERING_ACTIONS: dict[str, Callable[[UUID, User | None], None]] = {
    "pause": lambda session, by: steering.pause(session, by=by),
    "resume": lambda session, _: steering.resume(session),
    "step": lambda session, _: steering.resume(session, for_one_turn=True),
    "round": lambda session, by: steering.add_rounds(session, 1, by=by),
    "wrap-up": lambda session, by: steering.wrap_up(session, by=by),
    "stop": lambda session, by: steering.stop(session, by=by),
    "cso": lambda session, by: direction.call_cso(session, CsoSpec(), by=by),
}
