"""Puts notices into members' inboxes, and marks them as read."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.urls import reverse

from meetingroom.accounts.models import Role, User
from meetingroom.lib.db.outages import ignore_disk_full
from personas.models import Persona
from rooms.models import Notice, Session


def notify(session: Session, kind: Notice.Kind, user_ids: Iterable[int | None], *, but: User | None = None) -> None:
    """Creates a notice for each of the users except `but`, who caused it. An internal session sends none."""
    if session.internal:
        return
    recipients = {user_id for user_id in user_ids if user_id} - {but.pk if but else 0}
    Notice.objects.bulk_create(Notice(session_id=session.pk, user_id=each, kind=kind) for each in recipients)


def tell_of_removal(names: Iterable[str], text: str, *, by: User | None) -> None:
    """Tells these members that something of theirs is gone, or out of their sight."""
    members = User.objects.filter(username__in=set(names), is_active=True).exclude(pk=by.pk if by else 0)
    Notice.objects.bulk_create(Notice(user=each, kind=Notice.Kind.REMOVED, text=text) for each in members)


def tell_of_a_proposal(*, persona: Persona, change: str, by: User, **_: object) -> None:
    """Tells the admins of a proposed persona, and its author of what they made of it."""
    if change != Notice.Kind.PROPOSED:
        Notice.objects.filter(kind=Notice.Kind.PROPOSED, path=persona.get_absolute_url()).delete()
        if persona.author and persona.author != by:
            path = persona.get_absolute_url() if change == Notice.Kind.APPROVED else ""
            persona.author.notices.create(kind=change, text=f"{by} {change} your persona {persona}.", path=path)
        return
    lead = f"{by} has proposed "
    for admin in User.objects.filter(role=Role.ADMIN, is_active=True):
        unread = admin.notices.filter(kind=change, read=False, text__startswith=lead)  # an import can bring hundreds
        if not unread.update(text=f"{lead}several personas.", path=reverse("personas")):
            admin.notices.create(kind=change, text=f"{lead}the persona {persona}.", path=persona.get_absolute_url())


def mark_watched(notices: QuerySet[Notice]) -> None:
    """Marks as read those that a look at their session makes needless. One about a task is not among them."""
    mark_read(notices.filter(text=""))


def mark_read(notices: QuerySet[Notice]) -> None:
    if (unread := notices.filter(read=False)).exists():  # spares a page that has none the write lock
        with ignore_disk_full():
            unread.update(read=True)
