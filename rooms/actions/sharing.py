"""Who owns a room, and who else may see it."""

from contextlib import suppress

from django.db import transaction

from meetingroom.accounts.actions import user_named
from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid
from rooms.actions.queue import lock_queue
from rooms.actions.steering import stop
from rooms.models import Room, Session, Status, Visibility


@transaction.atomic
def set_visibility(room: Room, visibility: Visibility, *, by: User | None = None) -> None:
    if visibility != room.visibility or visibility == Visibility.PUBLIC:
        topic = Topic.PUBLISHING if Visibility.PUBLIC in (visibility, room.visibility) else Topic.SHARING
        audit(by, topic, f"Changed a room of {room.owner} from {room.visibility} to {visibility}.", room.pk)
    room.visibility = visibility
    room.save(update_fields=["visibility"])
    room.sessions.update(published=visibility == Visibility.PUBLIC)


@transaction.atomic
def add_member(room: Room, name: str, *, steers: bool, by: User | None = None) -> None:
    user = user_named(name)
    if user == room.owner:
        raise Invalid(f"{user.username} owns this room.")
    if steers and not user.can_write:
        raise Invalid(f"{user.username} is a viewer, and viewers cannot steer.")
    room.memberships.update_or_create(user=user, defaults={"steers": steers})
    audit(by, Topic.SHARING, f"Let {user} {'steer' if steers else 'watch'} a room of {room.owner}.", room.pk)


@transaction.atomic
def remove_member(room: Room, name: str, *, by: User | None = None) -> None:
    if room.memberships.filter(user__username=name).delete()[0]:
        audit(by, Topic.SHARING, f"Removed {name} from a room of {room.owner}.", room.pk)


@transaction.atomic
def delete_room(room: Room) -> None:
    lock_queue()
    for session in room.sessions.exclude(status=Status.FINISHED):
        with suppress(Conflict):  # it has just finished by itself
            stop(session.pk, by=room.owner)  # tells its driver and its watchers at once
    if room.visibility == Visibility.PUBLIC:
        audit(room.owner, Topic.PUBLISHING, f"Deleted a public room of {room.owner}.", room.pk)
    room.delete()


def adopt_ownerless_rooms(*, user: User, **_: object) -> None:
    Session.objects.filter(started_by=None).update(started_by=user)
    Room.objects.filter(owner=None).update(owner=user)
