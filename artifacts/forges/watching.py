"""Looks at a pull request that a webhook has named, and starts, replaces or posts its review."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.urls import reverse

from artifacts import jobs
from artifacts.bundle.dump import dump
from artifacts.forges.actions import connect, share_room
from artifacts.forges.api import ForgeError, Oversized
from artifacts.forges.conversation import has_write_access
from artifacts.forges.material import DIFF_NAME, material_of
from artifacts.forges.posting import BEING_REVIEWED, NO_VERDICT, Overtaken, post, show_status
from artifacts.forges.report import Report
from artifacts.forges.visit import Visit
from artifacts.models import PullRequest
from meetingroom.config import read_config
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Conflict, Refusal
from meetingroom.lib.validation import validate
from rooms.actions import files
from rooms.actions.handover import latest_review_in, left_off_in
from rooms.actions.start import start_session
from rooms.actions.steering import stop
from rooms.files.room_files import stored_in
from rooms.models import Notice, Room, RoomFile
from rooms.planning.plan import plan_session
from rooms.types.replies import ObjectionOut
from rooms.types.requests import SessionRequest
from rooms.types.reviews import ReviewSpec

State = PullRequest.State
BACKOFF_SECONDS = (2, 5, 15, 60, 300, 900, 3600)
REPLACED = "The review was stopped, since the pull request has moved on."
PATIENCE_SECONDS = 2  # a longer rate limit is waited out by the job, and holds no thread
logger = logging.getLogger(__name__)


class _Lost(Exception):
    """Another node has taken the job over."""


async def look_at(job: PullRequest) -> None:
    problem, wait = "", None
    try:
        await in_slow_thread(_look, job)
    except _Lost:
        return
    except ForgeError as error:
        problem = str(error)
        if error.is_passing and job.failures < len(BACKOFF_SECONDS):
            wait = max(error.retry_after or 0, BACKOFF_SECONDS[job.failures])
    except (Refusal, Oversized) as refusal:
        problem = str(refusal) or "The forge's answer was too large."
    except DATABASE_DOWN:
        raise
    except Exception:
        logger.exception("A look at a pull request crashed.")
        problem = "Meeting Room itself failed. Its log has the details."
    await in_database_retrying(_hand_back, job, problem, wait)


@transaction.atomic
def _hand_back(job: PullRequest, problem: str, wait: float | None) -> None:
    if problem and wait is None:
        _tell(job, f"{job} could not be reviewed.")
        # One whose review has yet to be posted stays as it is, so that the next look posts it.
        jobs.held(job).exclude(state=State.RUNNING).update(state=State.FAILED)
    due = None if wait is None else Now() + timedelta(seconds=wait)
    jobs.held(job).update(problem=problem, failures=job.failures + 1 if problem else 0)
    jobs.held(job).filter(calls=job.calls).update(token=None, due_at=due)
    jobs.held(job).update(token=None, due_at=due or Now())


def _look(job: PullRequest) -> None:
    job.refresh_from_db(fields=["state", "head", "room", "session", "facts", "began_after"])  # this may be a repeat
    repository = job.repository
    with connect(repository.forge, patience=PATIENCE_SECONDS) as forge:
        pull = forge.pull(repository.name, job.number)
        if pull.repository.casefold() != repository.name.casefold():  # the forge has led on to another
            raise Conflict(f"{repository} has been renamed or moved. An admin can open it under its new name.")
        visit, was = Visit(forge, pull), job.state
        is_new = pull.head != job.head
        _save(job, title=pull.title.replace("\0", "")[:500])
        if job.state == State.RUNNING and not _end_the_last(job, visit):
            return
        if not pull.is_open:
            _save(job, state=State.CLOSED, head=pull.head)
        elif held := _why_it_waits(job, visit):
            _save(job, state=held, head=pull.head)
            if held == State.STRANGER and repository.posts:
                show_status(forge, pull, "pending", "Waits for a member of the team to ask for a review.")
            if held == State.STRANGER and (is_new or was != held):
                _tell(job, f"{job} waits for your word.")
        elif job.is_asked_for or _is_due(job, visit):
            _begin(job, visit)
        elif job.state != State.FAILED:
            _save(job, state=State.REVIEWED)


def _end_the_last(job: PullRequest, visit: Visit) -> bool:
    """Stops or posts the latest review. Returns False if it is still to run."""
    session, pull = job.session, visit.pull
    url = read_config().server_url + session.page_url if session else ""
    if session and not (pull.is_open and pull.head == job.facts["head"]):
        with suppress(Conflict):
            stop(session.pk, by=None)
        if job.repository.posts:
            with suppress(ForgeError):  # a force push may have taken that commit away
                show_status(visit.forge, replace(pull, head=job.facts["head"]), "error", REPLACED, url)
        _save(job, facts={})  # so that it is reviewed if it comes back as it was
    elif session and not session.finished_at:
        return False
    elif session and job.repository.posts and session.verdict:
        before = Report.hidden_in(job.began_after)
        rows = session.room.sessions.filter(position__lt=session.position).values_list("objections", flat=True)
        earlier = (ObjectionOut(**each) for objections in rows.order_by("position") for each in objections)
        with suppress(Overtaken):
            report = Report.of(dump(session), visit.diff.change, before, earlier, url=url, **job.facts)
            post(visit.forge, pull, report, visit.diff.change, after=before)
    elif job.repository.posts:
        show_status(visit.forge, pull, "error", NO_VERDICT, url)
    _save(job, state=State.REVIEWED if session and session.verdict else State.FAILED)
    vars(visit).pop("conversation", None)
    return True


def _why_it_waits(job: PullRequest, visit: Visit) -> State | None:
    pull = visit.pull
    if pull.head in (job.asked_for, job.facts.get("head")):
        return None
    if pull.is_draft:
        return State.DRAFT
    return None if has_write_access(visit.forge, pull, pull.author) else State.STRANGER


def _is_due(job: PullRequest, visit: Visit) -> bool:
    """A new change is, and so is an overruling. Other replies wait for the next, or anyone could spend the budget."""
    if any(job.facts.get(name) != visit.facts[name] for name in ("head", "diff")):
        return True
    if job.facts["heard"] == visit.facts["heard"]:
        return False
    known = latest_review_in(job.room) if job.room else None
    before = {each.number for each in left_off_in(known).findings if not each.overruled_by} if known else set()
    so_far = _review(job, visit).so_far
    return any(each.overruled_by and each.number in before for each in (so_far.findings if so_far else ()))


def _review(job: PullRequest, visit: Visit) -> ReviewSpec:
    earlier = latest_review_in(job.room) if job.room else None
    return visit.review(left_off_in(earlier) if earlier else None)


def _begin(job: PullRequest, visit: Visit) -> None:
    repository, pull, report = job.repository, visit.pull, visit.conversation.report
    _save(job, head=pull.head)
    begun: dict[str, Any] = {"facts": visit.facts, "is_asked_for": False}
    if visit.diff.is_empty:
        if repository.posts:
            with suppress(Overtaken):
                post(visit.forge, pull, visit.without_a_review(), visit.diff.change, after=report)
        _save(job, state=State.REVIEWED, **begun)
        return
    if not repository.payer.is_active:
        raise Conflict(f"{repository.payer}, who pays for its reviews, is deactivated. An admin can name another.")
    material = material_of(visit.forge, pull, visit.diff)
    room = job.room if job.room and job.room.owner == repository.payer else None
    fields = {"scenario": repository.scenario, "model": repository.model, "room": room and str(room.pk)}
    fields |= {"topic": material.topic, "brief": material.brief, "on_failure": "fail"}
    attachments = [files.stage([each], owner=repository.payer).pk for each in material.uploads]
    request = validate(
        SessionRequest, {**fields, "attachments": attachments, "review": _review(job, visit), "extract": False}
    )
    plan = plan_session(request, user=repository.payer)
    with transaction.atomic():
        session = start_session(request, user=repository.payer, plan=plan)
        share_room(session.room, repository)
        _forget_deleted_files(session.room, material.paths)
        _save(
            job,
            state=State.RUNNING,
            room=session.room,
            session=session,
            began_after=report.hidden if report else "",
            **begun,
        )
    if repository.posts:
        visit.forge.set_status(pull, "pending", BEING_REVIEWED, read_config().server_url + session.page_url)


def _forget_deleted_files(room: Room, paths: set[str]) -> None:
    """Keeps the room's files those of the repository now. Only the diffs of earlier pushes stay."""
    stored = stored_in(room.pk).filter(in_folder=True).exclude(path=DIFF_NAME).values_list("pk", "path")
    RoomFile.objects.filter(pk__in=[id_ for id_, path in stored if path not in paths]).delete()


def _save(job: PullRequest, **fields: Any) -> None:
    changed = {"changed_at": Now()} if fields.get("state", job.state) != job.state else {}
    if not jobs.held(job).update(**fields, **changed):
        raise _Lost
    for name, value in fields.items():
        setattr(job, name, value)


def _tell(job: PullRequest, text: str) -> None:
    payer = job.repository.payer
    payer.notices.get_or_create(kind=Notice.Kind.PAUSED, text=text, path=reverse("pull_requests"), read=False)
