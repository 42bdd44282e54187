"""Fetches and authorises artifacts, wiki pages and deliveries. Whoever may read a room may read its artifacts."""

from collections import defaultdict
from contextlib import suppress
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from artifacts.models import Artifact, Delivery, Revision
from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Forbidden, NotFound
from rooms.access import may_steer, readable_rooms, require_right_to_deliver, session_to_read
from rooms.models import Membership, Room, Session
from rooms.protocol.formats import format_named
from rooms.types.states import Visibility

_PRIVATE = Q(visibility=Visibility.PRIVATE)


def readable_artifacts(user: User, kind: Artifact.Kind) -> QuerySet[Artifact]:
    found = Artifact.objects.filter(kind=kind, session__room__in=readable_rooms(user))
    return found.select_related("session__room", "assignee").defer("session__brief", "session__scenario_source")


def artifact_to_read(user: User, kind: Artifact.Kind, artifact_id: int | str) -> Artifact:
    with suppress(ValueError, Artifact.DoesNotExist):
        return readable_artifacts(user, kind).get(pk=artifact_id)
    raise NotFound


def may_edit(user: User, room: Room, artifact: Artifact | None = None) -> bool:
    """Whether the user may change a room's tasks and wiki pages.

    Any member who can write may, except in a private room, where only its steerers and a task's assignee may.
    """
    is_theirs = artifact is not None and artifact.assignee_id == user.pk
    return user.can_write and (room.visibility != Visibility.PRIVATE or is_theirs or may_steer(user, room))


def require_editor(user: User, room: Room, artifact: Artifact | None = None) -> None:
    require_writer(user)
    if not may_edit(user, room, artifact):
        raise Forbidden("Only the steerers of a private room can change what it left.")


def artifact_to_edit(user: User, kind: Artifact.Kind, artifact_id: int | str) -> Artifact:
    artifact = artifact_to_read(user, kind, artifact_id)
    require_editor(user, artifact.session.room, artifact)
    return artifact


def revisions_within(rooms: QuerySet[Room]) -> QuerySet[Revision]:
    """Returns the revisions that the readers of `rooms` may see.

    A revision builds on those before it, so a page stops short of the first one from any other room.
    """
    foreign = Revision.objects.filter(page=OuterRef("page"), pk__lte=OuterRef("pk")).exclude(session__room__in=rooms)
    return Revision.objects.filter(~Exists(foreign))


def current_revisions(rooms: QuerySet[Room]) -> QuerySet[Revision]:
    revisions = revisions_within(rooms)
    later = revisions.filter(page=OuterRef("page"), pk__gt=OuterRef("pk"))
    return revisions.filter(~Exists(later)).select_related("page")


def history_to_read(user: User, page_id: int | str) -> list[Revision]:
    """Returns the page's revisions that the user may read, oldest first."""
    with suppress(ValueError):
        revisions = revisions_within(readable_rooms(user)).filter(page=int(page_id))
        if found := list(revisions.select_related("page", "session__room").order_by("pk")):
            return found
    raise NotFound


def delivery_to_repeat(user: User, delivery_id: UUID | str) -> Delivery:
    with suppress(ValueError, Delivery.DoesNotExist):
        delivery = Delivery.objects.filter(session__room__in=readable_rooms(user)).get(pk=UUID(str(delivery_id)))
        require_right_to_deliver(user, delivery.session.room)
        return delivery
    raise NotFound


def rooms_open_to_all_readers_of(room: Room) -> QuerySet[Room]:
    rooms = Room.objects.all()
    if room.visibility != Visibility.PRIVATE:
        return rooms.exclude(_PRIVATE)
    for reader in _readers(room):
        named = Q(pk__in=Membership.objects.filter(user=reader).values("room")) if reader else Q()
        rooms = rooms.filter(~_PRIVATE | Q(owner=reader) | named)
    return rooms


def rooms_with_the_readers_of(room: Room) -> QuerySet[Room]:
    """Returns the rooms that have exactly this room's readers. Of private rooms, only those with a wiki revision."""
    if room.visibility != Visibility.PRIVATE:
        return Room.objects.exclude(_PRIVATE)
    rows = rooms_open_to_all_readers_of(room).filter(
        _PRIVATE, Exists(Revision.objects.filter(session__room=OuterRef("pk")))
    )
    readers: dict[UUID, set[int | None]] = defaultdict(set)
    for id_, owner, member in rows.values_list("pk", "owner", "memberships__user"):
        readers[id_] |= {owner, member or owner}
    ours = _readers(room)
    return Room.objects.filter(pk__in=[id_ for id_, theirs in readers.items() if theirs == ours])


def _readers(room: Room) -> set[int | None]:
    return {room.owner_id, *room.memberships.values_list("user", flat=True)}


def review_to_read(user: User, session_id: UUID | str) -> Session:
    session = session_to_read(user, session_id)
    if not format_named(session.format).has_findings:
        raise Conflict("Only a code review has findings to export as SARIF.")
    return session
