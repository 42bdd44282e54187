"""Invitation links, which are the only way to get an account, apart from an admin making it."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from meetingroom.accounts.actions import add_user
from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import Invitation, Role, User
from meetingroom.accounts.tokens import digest_of
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import NotFound

LIFE = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    """Returns the invitations that can still be used.

    One ends with its maker's rights, or a former admin could let themselves in again.
    """
    maker_still_admin = Q(made_by=None) | Q(made_by__role=Role.ADMIN, made_by__is_active=True)
    return Invitation.objects.filter(maker_still_admin, expires_at__gt=timezone.now()).order_by("pk")


def invitation_for(token: str) -> Invitation | None:
    return open_invitations().filter(digest=digest_of(token)).first()


@transaction.atomic
def invite(*, role: str, note: str, by: User | None) -> str:
    """Creates an invitation, and returns its link's path, which cannot be shown again."""
    token, now = secrets.token_urlsafe(24), timezone.now()
    Invitation.objects.filter(expires_at__lte=now).delete()
    made = Invitation.objects.create(digest=digest_of(token), role=role, note=note, made_by=by, expires_at=now + LIFE)
    audit(by, Topic.USERS, f"Invited {made}.")
    return reverse("invitation", args=[token])


@transaction.atomic
def withdraw(invitation: Invitation, *, by: User) -> None:
    audit(by, Topic.USERS, f"Withdrew the invitation of {invitation}.")
    invitation.delete()


@transaction.atomic
def accept(token: str, *, name: str, password: str | None, email: str) -> User:
    lock_until_commit("users")
    if (invitation := invitation_for(token)) is None:
        raise NotFound
    invitation.delete()
    return add_user(name=name, role=invitation.role, password=password, email=email, by=invitation.made_by)
