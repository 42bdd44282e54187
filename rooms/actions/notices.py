"""Tells members that it is their turn, or that their session has paused or finished."""

from collections.abc import Iterable

from django.db.models import QuerySet

from meetingroom.accounts.models import User
from meetingroom.lib.db.outages import ignore_disk_full
from rooms.models import Notice, Session


def notify(session: Session, kind: Notice.Kind, user_ids: Iterable[int | None], *, but: User | None = None) -> None:
    """Creates a notice for each of the users except `but`, who caused it. An internal session sends none."""
    if session.internal:
        return
    recipients = {user_id for user_id in user_ids if user_id} - {but.pk if but else 0}
    Notice.objects.bulk_create(Notice(session_id=session.pk, user_id=each, kind=kind) for each in recipients)


def mark_read(notices: QuerySet[Notice]) -> None:
    if (unread := notices.filter(read=False)).exists():  # spares a page that has none the write lock
        with ignore_disk_full():
            unread.update(read=True)
