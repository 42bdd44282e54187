from collections.abc import Iterable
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
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import Role, User
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.markdown import render as as_html
from meetingroom.lib.validation import validate, validate_form
from rooms.access import session_to_read

TASKS_PER_PAGE = 50


@login_required
@never_cache
def task_list(request: UserRequest) -> HttpResponse:
    found = tasks.find_tasks(request.user, validate_form(tasks.TaskFilter, request.GET))
    page = Paginator(found, TASKS_PER_PAGE).get_page(request.GET.get("page"))
    editable = editable_tasks(request.user, page)
    context = {"page": page, "editable": editable, "members": _members(), "states": Artifact.State.choices}
    return render(request, "artifacts/tasks.html", context)


@login_required
def tasks_as_csv(request: UserRequest) -> HttpResponse:
    found = tasks.find_tasks(request.user, validate_form(tasks.TaskFilter, request.GET))
    return download(tasks.as_csv(found, absolute_url(request)), "tasks.csv", tasks.CSV)


@login_required
def task_page(request: UserRequest, task_id: int) -> HttpResponse:
    task, error = access.artifact_to_read(request.user, Artifact.Kind.TASK, task_id), None
    fields = {"title": task.title, "content": task.content, "state": task.state, "assignee": task.assignee_name}
    if request.method == "POST":
        access.require_editor(request.user, task.session.room, task)
        sent = {name: request.POST[name] for name in fields if request.POST.get(name, fields[name]) != fields[name]}
        try:
            tasks.change_task(task, validate(tasks.TaskChange, sent))
            return redirect(task) if request.accepts("text/html") else HttpResponse(status=204)
        except Invalid as refusal:
            fields, error = fields | sent, refusal
    context = {
        "task": task,
        "html": as_html(task.content),
        "form": fields,
        "may_edit": access.may_edit(request.user, task.session.room, task),
        "members": dict.fromkeys([*filter(None, [task.assignee_name]), *_members()]),
        "states": Artifact.State.choices,
        "error": error,
    }
    return render(request, "artifacts/task.html", context, status=error.status if error else 200)


@login_required
@require_POST
def add_task(request: UserRequest, session_id: UUID) -> HttpResponse:
    access.require_editor(request.user, session_to_read(request.user, session_id).room)
    tasks.add_task(session_id, validate_form(tasks.NewTask, request.POST))
    return HttpResponse(status=204)


def editable_tasks(user: User, shown: Iterable[Artifact]) -> set[int]:
    """The ids of the tasks that the user may change. Each room is asked about once."""
    may_edit = cache(partial(access.may_edit, user))
    return {task.pk for task in shown if may_edit(task.session.room, task if task.assignee_id == user.pk else None)}


def _members() -> list[str]:
    return list(
        User.objects.filter(is_active=True)
        .exclude(role=Role.VIEWER)
        .order_by("username")
        .values_list("username", flat=True)
    )
