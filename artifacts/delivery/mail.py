"""Makes one try at sending a notice by mail."""

import asyncio
import logging
from datetime import timedelta

from django.core.mail import EmailMessage
from django.db.models.functions import Now

from artifacts import jobs
from artifacts.models import Mail
from meetingroom.config import read_config
from meetingroom.lib.db.threads import in_database_retrying
from meetingroom.lib.text import cut_short
from rooms.access import readable_notices
from rooms.models import Notice

BACKOFF_SECONDS = (60, 600, 3600, 6 * 3600)
LONGEST_SUBJECT = 150
logger = logging.getLogger(__name__)


async def send_mail(job: Mail) -> None:
    try:
        if message := await in_database_retrying(_message, job):
            await asyncio.to_thread(message.send)
    except (OSError, ValueError) as error:  # smtplib's are of the first kind, and a bad address of the second
        logger.warning("MEETINGROOM_SMTP_URL: No mail could be sent: %s", error)
        if job.failures < len(BACKOFF_SECONDS):
            later = Now() + timedelta(seconds=BACKOFF_SECONDS[job.failures])
            await in_database_retrying(jobs.held(job).update, failures=job.failures + 1, due_at=later, token=None)
            return
    await in_database_retrying(jobs.held(job).delete)


def _message(job: Mail) -> EmailMessage | None:
    """Writes the mail, unless its member has lost their account, their address or sight of the room."""
    notice = Notice.objects.select_related("user").filter(pk=job.notice_id, user__is_active=True).first()
    if not (notice and notice.user.email and readable_notices(notice.user).filter(pk=notice.pk).exists()):
        return None
    subject = cut_short(" ".join(f"{notice.get_kind_display()}: {notice}".split()), LONGEST_SUBJECT)
    body = f"{notice}\n\n{read_config().server_url}{notice.path}\n"
    headers = {"Auto-Submitted": "auto-generated"}  # so that no absence notice answers it
    return EmailMessage(f"Meeting Room: {subject}", body, to=[notice.user.email], headers=headers)
