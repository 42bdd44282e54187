"""Fetches threads and drafts, which only their owner may read or change."""

from contextlib import suppress
from uuid import UUID

from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.errors import NotFound
from rooms.models import Draft, Thread


def thread_to_read(user: User, thread_id: UUID | str) -> Thread:
    with suppress(ValueError, Thread.DoesNotExist):
        return user.threads.get(pk=UUID(str(thread_id)))
    raise NotFound


def thread_to_change(user: User, thread_id: UUID | str) -> Thread:
    thread = thread_to_read(user, thread_id)
    require_writer(user)
    return thread


def draft_to_read(user: User, draft_id: UUID | str) -> Draft:
    with suppress(ValueError, Draft.DoesNotExist):
        return Draft.objects.select_related("session").get(thread__owner=user, pk=UUID(str(draft_id)))
    raise NotFound


def draft_to_change(user: User, draft_id: UUID | str) -> Draft:
    draft = draft_to_read(user, draft_id)
    require_writer(user)
    return draft
