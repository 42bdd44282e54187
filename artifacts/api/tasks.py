"""The routes of tasks."""

from django.http import HttpResponse
from ninja import Query, Router

from artifacts import access, tasks
from artifacts.models import Artifact
from artifacts.serialisers import artifact_out, edit_out
from artifacts.task_list import CSV, TaskFilter, as_csv, find_tasks
from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.downloads import download
from meetingroom.lib.links import absolute_url
from meetingroom.lib.paging import Page, Paging, page_of
from rooms.access import session_to_read
from rooms.types.artifacts import ArtifactOut, TaskEditOut

router = Router()


@router.get("/tasks", response=Page[ArtifactOut])
def list_tasks(request: UserRequest, wanted: Query[TaskFilter], paging: Query[Paging]) -> Page[ArtifactOut]:
    return page_of(request, find_tasks(request.user, wanted), paging, artifact_out, by="-pk")


@router.get("/tasks.csv")
def tasks_as_csv(request: UserRequest, wanted: Query[TaskFilter]) -> HttpResponse:
    return download(as_csv(find_tasks(request.user, wanted), absolute_url(request)), "tasks.csv", CSV)


@router.post("/sessions/{session_id}/tasks", response={201: ArtifactOut})
def add_task(request: UserRequest, session_id: str, body: tasks.NewTask) -> ArtifactOut:
    session = session_to_read(request.user, session_id)
    access.require_editor(request.user, session.room)
    return artifact_out(tasks.add_task(session.pk, body, by=request.user))


@router.patch("/tasks/{task_id}", response=ArtifactOut)
def change_task(request: UserRequest, task_id: str, body: tasks.TaskChange) -> ArtifactOut:
    task = access.artifact_to_edit(request.user, Artifact.Kind.TASK, task_id)
    return artifact_out(tasks.change_task(task, body, by=request.user))


@router.get("/tasks/{task_id}/history", response=Page[TaskEditOut])
def task_history(request: UserRequest, task_id: str, paging: Query[Paging]) -> Page[TaskEditOut]:
    task = access.artifact_to_read(request.user, Artifact.Kind.TASK, task_id)
    return page_of(request, task.edits.all(), paging, edit_out, by="revision")
