import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.contrib.staticfiles import finders
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.accounts.models import Scope
from meetingroom.accounts.tokens import create_token
from meetingroom.lib.batches import files_in
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.links import absolute_url
from meetingroom.lib.validation import validate, validate_form
from meetingroom.lib.zips import zipped
from personas.registry import offered_personas
from rooms.models import AGENT, Thread
from rooms.threads import actions
from rooms.threads.access import draft_to_change, thread_to_change, thread_to_read
from rooms.threads.comments import COMMENTS, nested
from rooms.threads.serialisers import drafts_of
from rooms.threads.status import DISCLOSURE
from rooms.types.threads import Approval, DraftEdit, DraftOut, DraftRequest, DraftState, SendingBack

PER_PAGE, DEEPEST_INDENT, PAIRED_DAYS = 30, 6, 365
_TONES = {DraftState.FAILED: "bad", DraftState.APPROVED: "good", DraftState.READY: "warn"}


@dataclass(frozen=True)
class DraftCard:
    draft: DraftOut
    comment: dict[str, Any] | None  # that it answers

    @property
    def tone(self) -> str:
        return _TONES.get(self.draft.status, "")

    @property
    def may_change(self) -> bool:
        """Whether the page should ask for it again, since its writer may be at work."""
        return self.draft.status in (DraftState.WANTED, DraftState.WRITING) or self.draft.agreed is False

    @property
    def is_unwritten(self) -> bool:
        return self.draft.status in (DraftState.WANTED, DraftState.WRITING, DraftState.FAILED)


@login_required
def thread_list(request: UserRequest) -> HttpResponse:
    threads = request.user.threads.defer("comments").annotate(undecided=Count("drafts", filter=Q(drafts__verdict="")))
    page = Paginator(threads.order_by("-captured_at"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "threads/list.html", {"page": page})


@login_required
@never_cache
def thread_page(request: UserRequest, thread_id: UUID) -> HttpResponse:
    thread = thread_to_read(request.user, thread_id)
    tree = nested(COMMENTS.validate_python(thread.comments))
    context = {
        **_drafts(request, thread),
        "tree": [(min(depth, DEEPEST_INDENT), comment) for depth, comment in tree],
        "personas": offered_personas().values("slug", "name"),
    }
    return render(request, "threads/thread.html", context)


@login_required
@never_cache
def drafts(request: UserRequest, thread_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return render(request, "threads/parts.html", _drafts(request, thread_to_read(request.user, thread_id)))
    thread, fields = thread_to_change(request.user, thread_id), request.POST.dict()
    actions.ask_for_draft(
        thread, validate_form(DraftRequest, fields | ({"writer": AGENT} if "by_agent" in fields else {}))
    )
    return HttpResponse(status=204)


@login_required
@require_POST
def decide(request: UserRequest, draft_id: UUID) -> HttpResponse:
    draft, data = draft_to_change(request.user, draft_id), request.POST
    match choice := data.get("do", ""):
        case "save":
            actions.edit(draft.pk, validate_form(DraftEdit, data).text)
        case "approve":
            actions.approve(draft.pk, validate(Approval, {"text": data.get("text"), "disclose": "disclose" in data}))
        case "send-back":
            actions.send_back(draft, validate_form(SendingBack, data))
        case "again":
            actions.ask_for_draft(draft.thread, validate_form(DraftRequest, vars(draft)))
            actions.discard(draft.pk)
        case "discard":
            actions.discard(draft.pk)
        case _:
            raise Invalid(unknown("action", choice, ["save", "approve", "send-back", "again", "discard"]), "do")
    return HttpResponse(status=204)


@login_required
@require_POST
def delete_thread(request: UserRequest, thread_id: UUID) -> HttpResponse:
    actions.delete_thread(thread_to_change(request.user, thread_id))
    return redirect("threads")


@login_required
@never_cache
def extension_page(request: UserRequest) -> HttpResponse:
    require_writer(user := request.user)
    token = ""
    if request.method == "POST":
        token = create_token(user, name="Browser extension", scope=Scope.THREADS, days=PAIRED_DAYS, by=user)
    return render(request, "settings/extension.html", {"token": token, "server_url": absolute_url(request)})


@login_required
def download_extension(request: UserRequest) -> HttpResponse:
    """Sends the browser extension as a ZIP file, with this server as the one host that it may call."""
    require_writer(request.user)
    folder = Path(str(finders.find("extension/manifest.json"))).parent
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files_in(folder)}
    manifest = json.loads(files["manifest.json"]) | {"host_permissions": [absolute_url(request, "/*")]}
    files["manifest.json"] = json.dumps(manifest, indent=2).encode()
    return download(zipped(files), "meetingroom-extension.zip", "application/zip")


def _drafts(request: UserRequest, thread: Thread) -> dict[str, object]:
    comments = {each["id"]: each for each in thread.comments}
    cards = [DraftCard(draft, comments.get(draft.target)) for draft in drafts_of(thread, absolute_url(request))]
    return {"thread": thread, "cards": cards, "disclosure": DISCLOSURE}
