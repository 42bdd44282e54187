"""Counts and stops a member's sessions for an admin, who reads none of them."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Count, F
from django.db.models.functions import Now
from django.template.defaultfilters import pluralize

from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict
from rooms.actions.queue import lock_queue
from rooms.actions.steering import stop
from rooms.models import Agent, Attempt, Session, Waiter
from rooms.types.states import Status


@dataclass
class MemberActivity:
    sessions: Counter[str] = field(default_factory=Counter)  # by status
    slots: Counter[str] = field(default_factory=Counter)  # by provider


def activity() -> dict[int | None, MemberActivity]:
    """Counts unfinished sessions and provider slots, by member."""
    members = defaultdict[int | None, MemberActivity](MemberActivity)
    unfinished = Session.objects.exclude(status=Status.FINISHED)
    for member, status, count in unfinished.values_list("started_by", "status").annotate(Count("pk")):
        members[member].sessions[status] = count
    calls = Attempt.objects.filter(state=Attempt.State.OPEN, session__lease_until__gt=Now()).exclude(provider="")
    others = Waiter.objects.filter(holds=True, until__gt=Now())
    for member, provider in (
        *calls.values_list("session__started_by", "provider"),
        *others.values_list("member", "provider"),
    ):
        members[member].slots[provider] += 1
    return dict(members)


@transaction.atomic
def stop_sessions_of(user: User, *, by: User | None) -> int:
    """Stops a member's unfinished sessions, and returns how many. What was said is kept."""
    lock_queue()
    unfinished = Session.objects.filter(started_by=user).exclude(status=Status.FINISHED)
    ids = list(unfinished.select_for_update(no_key=True).values_list("pk", flat=True))  # all before the member's lock
    Session.objects.filter(pk__in=ids).update(extracts=False, revision=F("revision") + 1)
    for session_id in ids:
        with suppress(Conflict):
            stop(session_id, by=by)
    if ids:
        audit(by, Topic.USERS, f"Stopped the unfinished sessions of {user}: {len(ids)}.")
    return len(ids)


def on_user_deactivated(*, user: User, by: User | None, **_: object) -> str:
    """Stops a user's sessions and revokes their seat tokens, which would otherwise work again with the account."""
    stopped = stop_sessions_of(user, by=by)
    # No token has this digest. An empty one would mean that the seat's first token is still to be handed out.
    Agent.objects.filter(holder=user).update(digest="revoked", computer=None, connected_until=None)
    # Nothing tells which codes they have seen. The pages show new ones.
    Agent.objects.exclude(seat__session__status=Status.FINISHED).update(generation=F("generation") + 1)
    sessions = f"Stopped {stopped} unfinished session{pluralize(stopped)} of theirs. What was said is kept. "
    return f"{sessions if stopped else ''}Any seat tokens of theirs were revoked."
