from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from artifacts import access, tasks
from artifacts.models import Artifact
from artifacts.task_list import CSV, TaskFilter, as_csv, assignee_names, find_tasks
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Conflict, Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.markdown import render as as_html
from meetingroom.lib.validation import validate, validate_form
from rooms.access import session_to_read
from rooms.actions.notices import mark_read

TASKS_PER_PAGE = 50


@login_required
@never_cache
def task_list(request: UserRequest) -> HttpResponse:
    wanted = validate_form(TaskFilter, request.GET)
    found = find_tasks(request.user, wanted, keeping_since=opened_at(request))
    page = Paginator(found, TASKS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "mine": wanted.mine,
        "editable": editable_tasks(request.user, page),
        "assignees": assignee_names(access.readable_artifacts(request.user, Artifact.Kind.TASK)),
        "states": Artifact.State.choices,
    }
    return render(request, "artifacts/tasks.html", context)


@login_required
def tasks_as_csv(request: UserRequest) -> HttpResponse:
    found = find_tasks(request.user, validate_form(TaskFilter, request.GET))
    return download(as_csv(found, absolute_url(request)), "tasks.csv", CSV)


@login_required
@never_cache
def task_page(request: UserRequest, task_id: int) -> HttpResponse:
    user, error, typed = request.user, None, {}
    task = access.artifact_to_read(user, Artifact.Kind.TASK, task_id)
    if request.method == "POST":
        access.require_editor(user, task.session.room, task)
        base = int(text) if (text := request.POST.get("base", "")[:9]).isdecimal() else task.revision
        then = tasks.values_at(task, base)
        sent = {name: request.POST[name].replace("\r\n", "\n") for name in then if name in request.POST}
        typed = {name: value for name, value in sent.items() if value != then[name].replace("\r\n", "\n")}
        try:
            tasks.change_task(task, validate(tasks.TaskChange, {**typed, "base": base}), by=user)
            return redirect(task) if request.accepts("text/html") else HttpResponse(status=204)
        except (Invalid, Conflict) as refusal:
            if not request.accepts("text/html"):
                raise
            task, error = access.artifact_to_read(user, Artifact.Kind.TASK, task_id), refusal
    # Only a conflict shows its writer what changed meanwhile. After any other refusal, the form keeps its base.
    base, shown = (base, then) if isinstance(error, Invalid) else (task.revision, tasks.values_of(task))
    mark_read(user.notices.filter(path=task.get_absolute_url()))
    members = tasks.assignable(task.session.room).values_list("username", flat=True)
    context = {
        "task": task,
        "html": as_html(task.content),
        "form": shown | typed,
        "base": base,
        "is_a_conflict": isinstance(error, Conflict),
        "may_edit": access.may_edit(user, task.session.room, task),
        "members": dict.fromkeys([*filter(None, [task.assignee_name]), *members]),
        "states": Artifact.State.choices,
        "names": tasks.FIELDS,
        "error": error,
    }
    return render(request, "artifacts/task.html", context, status=error.status if error else 200)


@login_required
@require_POST
def add_task(request: UserRequest, session_id: UUID) -> HttpResponse:
    access.require_editor(request.user, session_to_read(request.user, session_id).room)
    tasks.add_task(session_id, validate_form(tasks.NewTask, request.POST), by=request.user)
    return HttpResponse(status=204)


def opened_at(request: UserRequest) -> datetime | None:
    """When the page that asks for its parts was loaded. Tasks that changed since then stay, so that no row shifts."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(int(request.GET.get("since", "")), UTC)
    return None


def editable_tasks(user: User, shown: Iterable[Artifact]) -> set[int]:
    """The ids of the tasks that the user may change. Each room is asked about once."""
    may_edit = cache(partial(access.may_edit, user))
    return {task.pk for task in shown if may_edit(task.session.room, task if task.assignee_id == user.pk else None)}
