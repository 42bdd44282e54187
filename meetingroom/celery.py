"""Celery, which hands a cluster's sessions to its workers. A task is only a hint: the sweep makes up for a lost one."""

import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from uuid import UUID

from celery import Celery
from celery.schedules import crontab
from django.conf import settings
from kombu.exceptions import OperationalError

from meetingroom.lib.db import outages
from rooms.models import Session

ADVANCE, RUN_JOBS, TIDY_UP = "meetingroom.advance", "meetingroom.work_off", "meetingroom.tidy_up"

# Given no options, Kombu accepts any certificate. Any in the address replace these, and redis-py's defaults verify too.
_VERIFYING = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}

app = Celery("meetingroom", fixups=[])  # Django's fixup is for forked pools, and would close the engine's connections
app.conf.update(
    broker_read_url=settings.REDIS_URL,  # unlike broker_url, these two do not yield to a stray CELERY_BROKER_URL
    broker_write_url=settings.REDIS_URL,
    broker_use_ssl=urlsplit(settings.REDIS_URL).scheme == "rediss" and _VERIFYING,
    broker_transport_options={
        "global_keyprefix": "meetingroom:",  # Redis may be shared with other programs
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "max_retries": 0,
    },
    broker_connection_max_retries=None,
    task_publish_retry=False,
    task_ignore_result=True,
    worker_prefetch_multiplier=0,  # a task takes no time, so there is nothing to hold back
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # there are none, but it warns until told
    beat_schedule={"tidy up": {"task": TIDY_UP, "schedule": crontab(hour=3, minute=17)}},
)

# So that neither a request nor the engine's loop waits for Redis.
_sender = ThreadPoolExecutor(1, thread_name_prefix="offers")


def offer(session_id: UUID) -> None:
    """Sends the task that asks a worker to advance the session, without waiting for Redis."""
    _sender.submit(_send, ADVANCE, str(session_id))


def offer_if_running(*, session: Session, **_: object) -> None:
    if session.wake_at:
        offer(session.pk)


def offer_jobs(**_: object) -> None:
    """Sends the task that wakes a worker's job runner."""
    _sender.submit(_send, RUN_JOBS)


def _send(task: str, *arguments: str) -> None:
    try:
        app.send_task(task, arguments, ignore_result=True)
    except OperationalError as error:
        outages.redis.noticed(error)
