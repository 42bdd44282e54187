"""The parts of a session's outcome that come after its end. Its page posts here, and then fetches them again."""

from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from artifacts.access import delivery_to_repeat, may_edit
from artifacts.delivery.actions import deliver_now, may_leave, send_again
from artifacts.delivery.config import current_sinks
from artifacts.extraction.actions import extract_again
from artifacts.models import Artifact, Extraction
from artifacts.pages.decisions import Deciding
from artifacts.pages.tasks import editable_tasks, opened_at
from artifacts.serialisers import delivery_out
from artifacts.task_list import changed_since
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from rooms.access import may_deliver, may_steer, require_right_to_deliver, session_to_read, session_to_steer
from rooms.models import Session
from rooms.types.artifacts import DeliveryOut


class OutcomeDetails:
    def __init__(self, session: Session, user: User, *, keeping_since: datetime | None = None) -> None:
        """A task that was dismissed after `keeping_since` stays in its place, where that can be undone."""
        self._session, self._user = session, user
        self.extraction = Extraction.objects.filter(session=session).first()
        self.deciding = Deciding(session, user)
        self.may_steer, self.may_edit = may_steer(user, session.room), may_edit(user, session.room)
        self.may_deliver, self.may_leave = may_deliver(user, session.room), may_leave(session)
        shown = ~Q(state__in=("", Artifact.State.DISMISSED)) | changed_since(keeping_since)
        left = list(session.artifacts.filter(shown).select_related("assignee", "page").order_by("pk"))
        self.tasks = [each for each in left if each.kind == Artifact.Kind.TASK]
        self.pages = [each for each in left if each.kind == Artifact.Kind.WIKI]

    @property
    def proposed(self) -> int:
        return sum(task.state == Artifact.State.PROPOSED for task in self.tasks)

    @cached_property
    def editable_tasks(self) -> set[int]:
        return editable_tasks(self._user, self.tasks)

    @property
    def is_extracting(self) -> bool:
        return self.extraction is not None and self.extraction.state == Extraction.State.PENDING

    @property
    def may_extract(self) -> bool:
        return self.may_steer and not self.is_extracting

    @cached_property
    def deliveries(self) -> list[DeliveryOut]:
        return [delivery_out(each) for each in self._session.deliveries.reverse()] if self.may_steer else []

    @property
    def has_sinks(self) -> bool:
        return self.may_deliver and bool(current_sinks())

    @property
    def shows_deliveries(self) -> bool:
        return bool(self.deliveries) or self.has_sinks

    @property
    def may_deliver_now(self) -> bool:
        return self._session.finished_at is not None and self.has_sinks

    @property
    def has_pending_jobs(self) -> bool:
        return self.is_extracting or any(each.state in ("held", "pending") for each in self.deliveries)


@login_required
@never_cache
def outcome_details(request: UserRequest, session_id: UUID) -> HttpResponse:
    session = session_to_read(request.user, session_id)
    details = OutcomeDetails(session, request.user, keeping_since=opened_at(request))
    return render(request, "artifacts/outcome_details.html", {"session": session, "details": details})


@login_required
@require_POST
def extract(request: UserRequest, session_id: UUID) -> HttpResponse:
    extract_again(
        session_to_steer(request.user, session_id).pk, request.POST.get("model", "").strip()[:500], by=request.user
    )
    return HttpResponse(status=204)


@login_required
@require_POST
def deliver(request: UserRequest, session_id: UUID) -> HttpResponse:
    require_right_to_deliver(request.user, session_to_read(request.user, session_id).room)
    deliver_now(session_id)
    return HttpResponse(status=204)


@login_required
@require_POST
def deliver_again(request: UserRequest, delivery_id: UUID) -> HttpResponse:
    send_again(delivery_to_repeat(request.user, delivery_id))
    return HttpResponse(status=204)
