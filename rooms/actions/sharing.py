"""Who owns a room, and who else may see it."""

from contextlib import suppress

from django.db import transaction

from meetingroom.accounts.actions import user_named
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid
from rooms.actions.queue import lock_queue
from rooms.actions.steering import stop
from rooms.models import Room, Session, Status, Visibility


@transaction.atomic
def set_visibility(room: Room, visibility: Visibility) -> None:
    room.visibility = visibility
    room.save(update_fields=["visibility"])
    room.sessions.update(published=visibility == Visibility.PUBLIC)


def add_member(room: Room, name: str, *, steers: bool) -> None:
    user = user_named(name)
    if user == room.owner:
        raise Invalid(f"{user.username} owns this room.")
    if steers and not user.can_write:
        raise Invalid(f"{user.username} is a viewer, and viewers cannot steer.")
    room.memberships.update_or_create(user=user, defaults={"steers": steers})


def remove_member(room: Room, name: str) -> None:
    room.memberships.filter(user__username=name).delete()


@transaction.atomic
def delete_room(room: Room) -> None:
    lock_queue()
    for session in room.sessions.exclude(status=Status.FINISHED):
        with suppress(Conflict):  # it has just finished by itself
            stop(session.pk, by=room.owner)  # tells its driver and its watchers at once
    room.delete()


def adopt_ownerless_rooms(*, user: User, **_: object) -> None:
    Session.objects.filter(started_by=None).update(started_by=user)
    Room.objects.filter(owner=None).update(owner=user)
