"""Tells a member of a task or a decision: in the inbox, and by mail where that is set up."""

from django.conf import settings
from django.db.models.functions import Now

from artifacts import jobs
from artifacts.models import Artifact, Decision, Mail
from meetingroom.accounts.models import User
from rooms.models import Notice


def tell(user: User, kind: Notice.Kind, about: Artifact | Decision, text: str) -> None:
    notice = user.notices.create(session_id=about.session_id, kind=kind, text=text, path=about.get_absolute_url())
    if settings.SENDS_MAIL and user.email:
        Mail.objects.create(notice=notice, due_at=Now())
        jobs.wake_runner()
