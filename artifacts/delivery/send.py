"""Makes one try at a delivery."""

import json
import logging
from functools import partial
from typing import Any
from uuid import UUID

from artifacts.access import decision_for_all_readers
from artifacts.bundle.dump import dump
from artifacts.bundle.files import files_of
from artifacts.delivery.actions import keep_body, may_leave, record_reply
from artifacts.delivery.config import current_sinks
from artifacts.delivery.sink import NotDelivered, Parcel, Sink
from artifacts.models import Artifact, Delivery, Extraction
from artifacts.serialisers import artifact_out
from meetingroom.config import read_config
from meetingroom.lib.db.threads import in_database_retrying, in_slow_thread
from rooms.models import Session
from rooms.serialisers import session_out
from rooms.types.artifacts import Succession

logger = logging.getLogger(__name__)


class _Withdrawn(Exception):
    pass


async def deliver(job: Delivery) -> None:
    wait = 0.0
    try:
        sink, body = await in_database_retrying(_prepare, job)
        parcel = Parcel(
            str(job.pk), job.event, body, json.loads(body), partial(in_slow_thread, _bundle, job.session_id)
        )
        state, reply = Delivery.State.DELIVERED, str(await sink.send(parcel) or "Delivered.")
    except (_Withdrawn, Session.DoesNotExist) as why:
        state, reply = Delivery.State.CANCELLED, str(why)
    except (NotDelivered, OSError) as error:
        of_a_file = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}."
        state, reply = Delivery.State.PENDING, of_a_file or str(error)
        if isinstance(error, NotDelivered):
            state, wait = Delivery.State.FAILED if error.for_good else state, error.retry_after
        logger.warning("A delivery failed.", extra={"session": job.session_id, "sink": job.sink_name})
    except Exception:
        state, reply = Delivery.State.PENDING, "Meeting Room itself failed. Its log has the details."
        logger.exception("A delivery crashed.", extra={"session": job.session_id})
    await in_database_retrying(record_reply, job, state, reply, retry_after=wait)


def _prepare(job: Delivery) -> tuple[Sink, str]:
    session = Session.objects.select_related("room").get(pk=job.session_id)
    if not may_leave(session):
        raise _Withdrawn("The room was made private before this was delivered.")
    if (sink := current_sinks().get(job.sink)) is None:  # another node may know it, so it is tried again
        raise NotDelivered("This sink is not set up on the node that tried it.")
    if not job.body:
        shown = session_out(session, read_config().server_url)
        fields: dict[str, Any] = {"event": job.event, "session": shown.model_dump(mode="json"), "url": shown.url}
        if decision := decision_for_all_readers(session):
            tasks = (
                session.artifacts.filter(kind=Artifact.Kind.TASK).exclude(state=Artifact.State.DISMISSED).order_by("pk")
            )
            fields["decision"] = session.decision
            fields |= Succession(supersedes=decision.superseded, superseded_by=decision.superseded_by).model_dump(
                mode="json"
            )
            fields["tasks"] = [artifact_out(each).model_dump(mode="json") for each in tasks.select_related("assignee")]
        fields |= job.details
        if summary := Extraction.objects.filter(session=session).exclude(headline="").first():
            fields["headline"] = summary.headline
        keep_body(job, body := json.dumps(fields))
        return sink, body
    return sink, job.body


def _bundle(session_id: UUID) -> dict[str, bytes]:
    return files_of(dump(Session.objects.get(pk=session_id)))
