"""Changes who owns a room and who else may see it, and renames and deletes rooms."""

from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet

from meetingroom.accounts.actions import user_named
from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.db.editing import refuse_if_changed
from meetingroom.lib.errors import Conflict, Forbidden, Invalid, NotFound
from rooms.access import may_manage, may_take_over, why_not_to_publish
from rooms.actions.extra_calls import give_up_held_call
from rooms.actions.log import emit, locked
from rooms.actions.notices import tell_of_removal
from rooms.actions.queue import lock_queue
from rooms.actions.steering import stop
from rooms.holdings import holdings_of, people_in
from rooms.models import Notice, Room, Session
from rooms.types import events
from rooms.types.states import Status, Visibility

_SHUT_OUT = "that holds writing or tasks of yours is no longer open to you."


@transaction.atomic
def set_visibility(room: Room, visibility: Visibility, *, by: User | None = None) -> None:
    """Changes a room's visibility. `public` publishes every session that it has now; any other unpublishes them."""
    if visibility == Visibility.PUBLIC:
        return publish(room, room.sessions.all(), by=by)
    _lock(room)
    if visibility != room.visibility:
        topic = Topic.PUBLISHING if room.visibility == Visibility.PUBLIC else Topic.SHARING
        audit(by, topic, f"Changed a room of {room.owner} from {room.visibility} to {visibility}.", room.pk)
    _withdraw(room.sessions.all())
    return _save_visibility(room, visibility, by)


@transaction.atomic
def publish(room: Room, sessions: QuerySet[Session], *, by: User | None) -> None:
    if problem := why_not_to_publish(by):
        raise Forbidden(problem)
    _lock(room)
    if count := sessions.filter(published=False).update(published=True):
        audit(by, Topic.PUBLISHING, f"Published {count} of the sessions in a room of {room.owner}.", room.pk)
    if room.visibility != Visibility.PUBLIC:
        Room.objects.filter(pk=room.pk).update(unpublished_visibility=room.visibility)
    _save_visibility(room, Visibility.PUBLIC, by)


@transaction.atomic
def publish_previewed(session: Session, evidence: list[int], pictures: list[int], *, by: User) -> None:
    """Publishes one session, with exactly these pieces of its evidence, and these of the room's pictures."""
    publish(session.room, sessions := session.room.sessions.filter(pk=session.pk), by=by)
    sessions.update(published_evidence=evidence, published_pictures=pictures)
    changes = {"tool calls": (evidence, session.published_evidence), "pictures": (pictures, session.published_pictures)}
    for what, (now, before) in changes.items():
        if now != before:
            text = f"Published {len(now)} of a session's {what}, in a room of {session.room.owner}."
            audit(by, Topic.PUBLISHING, text, session.room_id)


@transaction.atomic
def unpublish(session: Session, *, by: User) -> None:
    """Unpublishes a session. A room that is left with nothing published returns to its earlier visibility."""
    _lock(room := session.room)
    if _withdraw(room.sessions.filter(pk=session.pk)):
        audit(by, Topic.PUBLISHING, f"Unpublished a session in a room of {room.owner}.", room.pk)
        if not room.sessions.filter(published=True).exists():
            _save_visibility(room, Visibility(room.unpublished_visibility), by)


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
        tell_of_removal(shut_out_by_removing(room, name), f"A room of {room.owner} {_SHUT_OUT}", by=by)


@transaction.atomic
def pass_ownership(room: Room, to: User, *, by: User) -> None:
    """Lets an owner hand a room over, or a member take over one whose owner can no longer look after it."""
    _lock(room)
    room.refresh_from_db(fields=["owner"])
    if not (may_manage(by, room) or (to == by and may_take_over(by, room))):
        raise Forbidden("Its owner can hand it over. Without one, those who were named in it can take it over.")
    if not to.can_write:
        raise Invalid(f"{to} is a viewer, and viewers cannot own a room.")
    if to == (former := room.owner):
        return
    room.memberships.filter(user=to).delete()
    if former and former.is_active:
        room.memberships.update_or_create(user=former, defaults={"steers": former.can_write})
    room.owner = to
    room.save(update_fields=["owner"])
    audit(by, Topic.SHARING, f"Passed a room of {former or 'nobody'} to {to}.", room.pk)
    for user in {to, former} - {by}:
        if user and user.is_active:
            text = f"{to} now owns the room “{room}”."
            user.notices.create(
                kind=Notice.Kind.OWNER, text=text, path=room.get_absolute_url(), session=room.sessions.first()
            )


def shut_out_by_closing(room: Room) -> set[str]:
    """Names the members who would lose sight of something of theirs, if the room were made private."""
    if room.visibility == Visibility.PRIVATE:
        return set()
    kept = {room.owner and room.owner.username, *room.memberships.values_list("user__username", flat=True)}
    return people_in(holdings_of(room)) - kept


def shut_out_by_removing(room: Room, name: str) -> set[str]:
    return people_in(holdings_of(room)) & {name} if room.visibility == Visibility.PRIVATE else set()


@transaction.atomic
def rename_room(room: Room, title: str, *, version: str | None = None) -> None:
    _lock(room)
    refuse_if_changed(room, ["title"], version)
    room.title = title
    room.save(update_fields=["title"])


@transaction.atomic
def delete_room(room: Room, *, by: User | None = None) -> None:
    """Deletes a room. If a member does that, the others who wrote in it are told, in none of its words."""
    lock_queue()
    if by:
        others = people_in(holdings_of(room))
        tell_of_removal(others, f"{by} deleted a room that held writing or tasks of yours.", by=by)
    list(room.sessions.select_for_update(no_key=True).values_list("pk"))  # all of them, before any member's lock
    for session in room.sessions.exclude(status=Status.FINISHED):
        with suppress(Conflict):  # it has just finished by itself
            stop(session.pk, by=room.owner)  # tells its driver and its watchers at once
    for session_id in room.sessions.filter(held_call__isnull=False).values_list("pk", flat=True):
        give_up_held_call(session_id)
    if room.visibility == Visibility.PUBLIC:
        audit(room.owner, Topic.PUBLISHING, f"Deleted a public room of {room.owner}.", room.pk)
    room.delete()


def adopt_ownerless_rooms(*, user: User, **_: object) -> None:
    Session.objects.filter(started_by=None).update(started_by=user)
    # One with no session holds wiki pages that nobody could read.
    Room.objects.filter(owner=None, sessions__isnull=False).update(owner=user)


def _lock(room: Room) -> None:
    lock_queue()
    try:
        room.refresh_from_db(fields=["visibility", "unpublished_visibility"])
    except Room.DoesNotExist:
        raise NotFound from None


def _save_visibility(room: Room, visibility: Visibility, by: User | None) -> None:
    if visibility == Visibility.PRIVATE:
        tell_of_removal(shut_out_by_closing(room), f"A room of {room.owner} {_SHUT_OUT}", by=by)
    room.visibility = visibility
    room.save(update_fields=["visibility"])


def _withdraw(sessions: QuerySet[Session]) -> int:
    for session_id in sessions.filter(published=True).exclude(status=Status.FINISHED).values_list("pk", flat=True):
        with locked(session_id) as session:
            emit(session, events.SessionUnpublished())  # ends the mirror's streams, on every node
    return sessions.filter(published=True).update(published=False, published_evidence=[], published_pictures=[])
