"""Fetches rows and authorises the user in one step, so that what is missing and what is forbidden look the same."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from django.db.models import Exists, Q, QuerySet

from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Forbidden, Invalid, NotFound
from rooms.models import CSO, Computer, Defaults, Message, Notice, Picture, Room, RoomFile, Seat, Session
from rooms.types.states import Visibility


def readable_rooms(user: User | None) -> QuerySet[Room]:
    """Returns the rooms that the user may read. Being an admin gives access to no more.

    None is the operator, while there is no admin to own what they start.
    """
    if user is None:
        return Room.objects.filter(owner=None)
    shared = user.memberships.values("room")
    return Room.objects.filter(~Q(visibility=Visibility.PRIVATE) | Q(owner=user) | Q(pk__in=shared))


def readable_sessions(user: User | None) -> QuerySet[Session]:
    return Session.objects.filter(room__in=readable_rooms(user))


def readable_pairs(pairs: set[tuple[int, UUID]]) -> set[tuple[int, UUID]]:
    """Keeps the (user id, session id) pairs that `readable_sessions` allows, in one query."""
    rows = Session.objects.filter(pk__in={session for _, session in pairs}).values_list(
        "pk", "room__visibility", "room__owner", "room__memberships__user"
    )
    open_to_all = {session for session, visibility, _, _ in rows if visibility != Visibility.PRIVATE}
    named = {(user, session) for session, _, owner, member in rows for user in (owner, member)}
    return {pair for pair in pairs if pair[1] in open_to_all or pair in named}


def mirror_is_open() -> Q:
    """Returns a filter that holds unless an admin has turned publishing off."""
    return ~Q(Exists(Defaults.objects.filter(publishing=Defaults.Publishing.NOBODY)))


def published_sessions() -> QuerySet[Session]:
    """Returns the sessions that anyone may read, without logging in."""
    return Session.objects.filter(mirror_is_open(), published=True, room__visibility=Visibility.PUBLIC)


def published_session(session_id: UUID | str) -> Session:
    with suppress(ValueError, Session.DoesNotExist):
        return published_sessions().get(pk=UUID(str(session_id)))
    raise NotFound


def why_not_to_publish(user: User | None) -> str:
    """Says why this owner may not publish, or returns "" if they may. The operator counts as an admin."""
    match Defaults.current().publishing:
        case Defaults.Publishing.NOBODY:
            return "An admin has turned publishing off."
        case Defaults.Publishing.ADMINS if user and not user.is_admin:
            return "On this server, only admins can publish their rooms."
    return ""


def readers_of(room: Room) -> QuerySet[User]:
    active = User.objects.filter(is_active=True).order_by("username")
    named = Q(pk=room.owner_id) | Q(pk__in=room.memberships.values("user"))
    return active.filter(named) if room.visibility == Visibility.PRIVATE else active


@dataclass(frozen=True)
class Rights:
    """What someone may do in a room that they can read."""

    can_write: bool = False
    steers: bool = False
    manages: bool = False
    is_admin: bool = False

    @classmethod
    def of(cls, user: User, *, is_owner: bool, is_steerer: bool) -> "Rights":
        writes = user.can_write
        return cls(writes, writes and (is_owner or is_steerer), writes and is_owner, user.is_admin)


def rights_in(room: Room, user_ids: Collection[int]) -> dict[int, Rights]:
    """Returns the rights of those of the users who may read the room, in two queries however many they are."""
    named = dict(room.memberships.values_list("user", "steers"))

    @cache
    def rights(role: str, is_owner: bool, is_steerer: bool) -> Rights:
        return Rights.of(User(role=role), is_owner=is_owner, is_steerer=is_steerer)

    readers = readers_of(room).filter(pk__in=user_ids).order_by().values_list("pk", "role")
    return {pk: rights(role, pk == room.owner_id, named.get(pk, False)) for pk, role in readers}


def may_steer(user: User, room: Room) -> bool:
    is_owner = room.owner_id == user.pk
    is_steerer = not is_owner and room.memberships.filter(user=user, steers=True).exists()
    return Rights.of(user, is_owner=is_owner, is_steerer=is_steerer).steers


def may_manage(user: User, room: Room) -> bool:
    return Rights.of(user, is_owner=room.owner_id == user.pk, is_steerer=False).manages


def may_take_over(user: User, room: Room) -> bool:
    """Whether the room has nobody in charge, and the user is next in line. Nobody can read more by it."""
    if not user.can_write or (room.owner and room.owner.is_active and room.owner.can_write):
        return False
    named = [each for each in room.memberships.select_related("user") if each.user.is_active and each.user.can_write]
    next_in_line = [each for each in named if each.steers] or named
    return any(each.user == user for each in next_in_line) or (user.is_admin and room.visibility != Visibility.PRIVATE)


def may_deliver(user: User, room: Room) -> bool:
    return may_manage(user, room) if room.visibility == Visibility.PRIVATE else may_steer(user, room)


def require_right_to_deliver(user: User, room: Room) -> None:
    if not may_deliver(user, room):
        raise Forbidden("Only its owner can deliver a private room, and only its steerers any other.")


def room_to_read(user: User | None, room_id: UUID | str) -> Room:
    with suppress(ValueError, Room.DoesNotExist):
        return readable_rooms(user).get(pk=UUID(str(room_id)))
    raise NotFound


def room_to_steer(user: User, room_id: UUID | str) -> Room:
    room = room_to_read(user, room_id)
    require_writer(user)
    if not may_steer(user, room):
        raise Forbidden("Only the room's owner, and those whom the owner names, can steer it.")
    return room


def operators_room(admin: User | None, room_id: UUID | str) -> Room:
    """Returns a room that the operator may add a session to: one that the first admin steers, or that has no owner."""
    with suppress(NotFound, ValueError, Room.DoesNotExist):
        return room_to_steer(admin, room_id) if admin else Room.objects.get(pk=UUID(str(room_id)), owner=None)
    raise Invalid("There is no such room, or it is private to another member.", "room")


def room_to_manage(user: User, room_id: UUID | str) -> Room:
    room = room_to_read(user, room_id)
    if not may_manage(user, room):
        raise Forbidden("Only the room's owner can share or delete it.")
    return room


def room_to_unpublish(user: User, room_id: UUID | str) -> Room:
    room = room_to_read(user, room_id)
    return room if user.is_admin and room.visibility == Visibility.PUBLIC else room_to_manage(user, room_id)


def session_to_read(user: User | None, session_id: UUID | str) -> Session:
    with suppress(ValueError, Session.DoesNotExist):
        return readable_sessions(user).get(pk=UUID(str(session_id)))
    raise NotFound


def session_to_steer(user: User, session_id: UUID | str) -> Session:
    session = session_to_read(user, session_id)
    room_to_steer(user, session.room_id)
    return session


def seat_to_steer(user: User, session_id: UUID | str, seat_id: int | str) -> Seat:
    return _seat(session_to_steer(user, session_id), seat_id)


def seat_to_speak(user: User, session_id: UUID | str, seat_id: int | str) -> Seat:
    seat = _seat(session_to_read(user, session_id), seat_id)
    require_writer(user)
    if seat.user_id != user.pk:
        raise Forbidden("Only the member who holds a seat can write in it.")
    return seat


def computer_to_change(user: User, computer_id: int | str) -> Computer:
    with suppress(ValueError, Computer.DoesNotExist):
        return user.computers.get(pk=computer_id)
    raise NotFound


def readable_notices(user: User) -> QuerySet[Notice]:
    return user.notices.filter(Q(session=None) | Q(session__room__in=readable_rooms(user)))


def file_to_read(user: User, file_id: int | str) -> RoomFile:
    with suppress(ValueError, RoomFile.DoesNotExist):
        return RoomFile.objects.filter(attachment__room__in=readable_rooms(user)).get(pk=file_id)
    raise NotFound


def picture_to_read(user: User, picture_id: int | str) -> Picture:
    with suppress(ValueError, Picture.DoesNotExist):
        return Picture.objects.filter(file__attachment__room__in=readable_rooms(user)).get(pk=picture_id)
    raise NotFound


def published_pictures(session: Session) -> QuerySet[Picture]:
    ticked = session.published_pictures if session.published else []
    return Picture.objects.filter(file__attachment__room=session.room_id, pk__in=ticked)


def file_to_remove(user: User, file_id: int | str) -> RoomFile:
    file = file_to_read(user, file_id)
    room_to_steer(user, str(file.attachment.room_id))
    return file


def message_to_read(user: User, session_id: UUID | str, number: int | str) -> Message:
    session = session_to_read(user, session_id)
    with suppress(ValueError, Message.DoesNotExist):
        return session.messages.get(number=number)
    raise NotFound


def _seat(session: Session, seat_id: int | str) -> Seat:
    with suppress(ValueError, Seat.DoesNotExist):
        return session.seats.exclude(role=CSO).get(pk=seat_id)
    raise NotFound
