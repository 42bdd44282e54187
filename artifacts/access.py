"""Fetches and authorises what sessions leave. Whoever may read a room may read all that it left."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, UUIDField

from artifacts.models import Artifact, Decision, Delivery, Page, Revision
from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Forbidden, NotFound
from rooms.access import may_manage, may_steer, readable_rooms, require_right_to_deliver
from rooms.models import Membership, Room, Session
from rooms.types.states import Visibility

_PRIVATE = Q(visibility=Visibility.PRIVATE)
_LONG_FIELDS = ("brief", "scenario_source", "result", "objections", "knows_of")  # of a session


def readable_artifacts(user: User | None, kind: Artifact.Kind) -> QuerySet[Artifact]:
    found = Artifact.objects.filter(kind=kind, session__room__in=readable_rooms(user))
    return found.select_related("session__room", "assignee").defer("session__brief", "session__scenario_source")


def artifact_to_read(user: User, kind: Artifact.Kind, artifact_id: int | str) -> Artifact:
    with suppress(ValueError, Artifact.DoesNotExist):
        return readable_artifacts(user, kind).get(pk=artifact_id)
    raise NotFound


def may_edit(user: User, room: Room | None, artifact: Artifact | None = None) -> bool:
    """Whether the user may change a room's tasks and wiki pages, or with no room the team's wiki.

    Any member who can write may, except in a private room, where only its steerers and a task's assignee may.
    """
    is_theirs = artifact is not None and artifact.assignee_id == user.pk and artifact.touched  # not by a model's word
    return user.can_write and (not room or room.visibility != Visibility.PRIVATE or is_theirs or may_steer(user, room))


def require_editor(user: User, room: Room | None, artifact: Artifact | None = None) -> None:
    require_writer(user)
    if not may_edit(user, room, artifact):
        raise Forbidden("Only the steerers of a private room can change what it left.")


def artifact_to_edit(user: User, kind: Artifact.Kind, artifact_id: int | str) -> Artifact:
    artifact = artifact_to_read(user, kind, artifact_id)
    require_editor(user, artifact.session.room, artifact)
    return artifact


def pages_within(rooms: QuerySet[Room]) -> QuerySet[Page]:
    """Returns the pages of these rooms, and those of the team's wiki."""
    return Page.objects.filter(Q(room=None) | Q(room__in=rooms))


def revisions_within(rooms: QuerySet[Room]) -> QuerySet[Revision]:
    """Returns the revisions of those pages. `shows_source` says whether the session that one came from may be named."""
    found = Revision.objects.filter(page__in=pages_within(rooms)).select_related("page__room", "page__session")
    found = found.defer(*(f"page__session__{name}" for name in _LONG_FIELDS))
    return found.annotate(shows_source=Exists(rooms.filter(pk=OuterRef("session__room"))))


def current_revisions(rooms: QuerySet[Room]) -> QuerySet[Revision]:
    later = Revision.objects.filter(page=OuterRef("page"), pk__gt=OuterRef("pk"))
    return revisions_within(rooms).filter(~Exists(later), page__moved=False)


def history_to_read(user: User, page_id: int | str) -> list[Revision]:
    """Returns the page's revisions, oldest first."""
    with suppress(ValueError):
        page = Page.objects.filter(pk=page_id)  # unlike a foreign key's lookup, this one takes a number of any size
        if found := list(revisions_within(readable_rooms(user)).filter(page__in=page).order_by("pk")):
            return found
    raise NotFound


def page_to_edit(user: User, page_id: int | str) -> Page:
    with suppress(ValueError, Page.DoesNotExist):
        page = pages_within(readable_rooms(user)).get(pk=page_id)
        require_editor(user, page.room)
        return page
    raise NotFound


def may_give_to_the_team(user: User, room: Room) -> bool:
    """Whether the user may put a room's text into the team's wiki. From a private room, that is sharing it."""
    return may_manage(user, room) if room.visibility == Visibility.PRIVATE else user.can_write


def require_right_to_give(user: User, room: Room) -> None:
    if not may_give_to_the_team(user, room):
        raise Forbidden("Only its owner can put a private room's text into the team's wiki.")


def may_remove(user: User, page: Page) -> bool:
    """Whether the user may delete a page, or purge what others wrote in it."""
    if page.room:
        return may_steer(user, page.room)
    first_author = page.revisions.order_by("pk").values_list("author", flat=True).first()
    return user.is_admin or (user.can_write and first_author == user.username)


def holding_decisions(rooms: QuerySet[Room]) -> QuerySet[Any]:
    """Returns the last decision of each session in these rooms.

    `superseded_by` is the session whose decision replaces it, and `superseded` the one that it replaces, if those are
    in these rooms too. Otherwise a private room could be made out by its effect on others.
    """
    later = Decision.objects.filter(session=OuterRef("session"), pk__gt=OuterRef("pk"))
    within = Decision.objects.filter(Exists(rooms.filter(pk=OuterRef("session__room"))))
    holding: QuerySet[Any] = within.filter(~Exists(later))
    successors = holding.filter(supersedes=OuterRef("pk")).order_by("-pk")
    predecessor = within.filter(pk=OuterRef("supersedes"))
    holding = holding.annotate(
        superseded_by=Subquery(successors.values("session")[:1], UUIDField()),  # or SQLite would give text
        superseded=Subquery(predecessor.values("session"), UUIDField()),
    )
    return holding.select_related("session__room").defer(*(f"session__{name}" for name in _LONG_FIELDS))


def decisions_of(sessions: Iterable[UUID | None], rooms: QuerySet[Room]) -> dict[UUID, Decision]:
    """Returns those of `holding_decisions` that these sessions have, by session."""
    return {each.session_id: each for each in holding_decisions(rooms).filter(session__in=set(sessions) - {None})}


def decision_for_all_readers(session: Session) -> Decision | None:
    """Returns a session's decision as everyone in its room may know it, for what is exported or delivered."""
    if not session.decision:
        return None
    return decisions_of([session.pk], rooms_open_to_all_readers_of(session.room)).get(session.pk)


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


def _readers(room: Room) -> set[int | None]:
    return {room.owner_id, *room.memberships.values_list("user", flat=True)}
