from collections.abc import Callable
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import SafeString

from artifacts import access, wiki
from artifacts.models import Artifact, Revision
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib import markdown
from meetingroom.lib.differences import changes
from meetingroom.lib.errors import Conflict, Invalid, NotFound
from meetingroom.lib.validation import validate_form
from rooms.access import readable_rooms

PAGES_LISTED = 100


@login_required
def page_list(request: UserRequest) -> HttpResponse:
    pages = access.current_revisions(readable_rooms(request.user)).select_related("session__room").order_by("page__key")
    proposals = access.readable_artifacts(request.user, Artifact.Kind.WIKI).filter(state=Artifact.State.PROPOSED)
    page = Paginator(pages.defer("session__brief", "session__scenario_source"), PAGES_LISTED).get_page(
        request.GET.get("page")
    )
    return render(request, "artifacts/wiki.html", {"page": page, "proposals": proposals.order_by("-pk")[:PAGES_LISTED]})


@login_required
def wiki_page(request: UserRequest, page_id: int) -> HttpResponse:
    user, history = request.user, access.history_to_read(request.user, page_id)
    numbers = {str(number): number for number in range(1, len(history) + 1)}
    if (number := numbers.get(request.GET.get("revision", str(len(history))))) is None:
        raise NotFound
    shown = history[number - 1]
    others = access.current_revisions(readable_rooms(user)).exclude(page=page_id)
    context = {
        "shown": shown,
        "number": number,
        "history": history,
        "html": _html(shown.content, user),
        "changes": _changes(history[number - 2], shown) if number > 1 and "revision" in request.GET else None,
        "backlinks": others.filter(links__contains=f"\n{shown.page.key}\n").order_by("page__key"),
        "proposals": access.readable_artifacts(user, Artifact.Kind.WIKI).filter(
            page=page_id, state=Artifact.State.PROPOSED
        ),
        "may_edit": access.may_edit(user, history[-1].session.room),
    }
    return render(request, "artifacts/page.html", context)


@login_required
def edit_page(request: UserRequest, page_id: int) -> HttpResponse:
    current = access.history_to_read(request.user, page_id)[-1]
    access.require_editor(request.user, current.session.room)
    return _editor(request, current, current.content, lambda change: wiki.edit(current, change, by=request.user))


@login_required
def proposal_page(request: UserRequest, artifact_id: int) -> HttpResponse:
    user, proposal = request.user, access.artifact_to_read(request.user, Artifact.Kind.WIKI, artifact_id)
    if request.method == "POST":
        access.require_editor(user, proposal.session.room)
    if "dismiss" in request.POST:
        wiki.dismiss(proposal)
        return redirect("wiki")
    current = access.current_revisions(readable_rooms(user)).filter(page=proposal.page_id).first()
    if current and proposal.state == Artifact.State.ACCEPTED and request.method != "POST":
        return redirect(current.page)
    is_open = proposal.state == Artifact.State.PROPOSED and access.may_edit(user, proposal.session.room)
    context = {"proposal": proposal, "addition": _html(proposal.content, user), "is_open": is_open}
    if not (current and is_open and wiki.may_join(proposal)):
        return render(request, "artifacts/edit_page.html", context)
    return _editor(
        request,
        current,
        wiki.merged(proposal, current),
        lambda change: wiki.accept(proposal, change, by=user),
        **context,
    )


def _editor(
    request: UserRequest, current: Revision, text: str, save: Callable[[wiki.Edit], None], **context: object
) -> HttpResponse:
    """Shows and saves a wiki page's edit form. A refused text stays in the form, beside the page as it now is."""
    error = None
    if request.method == "POST":
        try:
            save(validate_form(wiki.Edit, request.POST))
            return redirect(current.page)
        except (Invalid, Conflict) as refusal:
            error, text = refusal, request.POST.get("content", "")
    context |= {
        "current": current,
        "text": text,
        "error": error,
        "html": error and _html(current.content, request.user),
    }
    return render(request, "artifacts/edit_page.html", context, status=error.status if error else 200)


def _html(content: str, user: User) -> SafeString:
    titles = list(dict.fromkeys(wiki.LINK.findall(content)))[:PAGES_LISTED]
    linked = access.current_revisions(readable_rooms(user)).filter(page__key__in=map(wiki.key_of, titles))
    paths = {each.page.key: each.page.get_absolute_url() for each in linked.order_by("-page")}
    chips = (
        markdown.Chip(f"[[{title}]]", path, "cite", title)
        if (path := paths.get(wiki.key_of(title)))
        else markdown.Chip(f"[[{title}]]", f"{reverse('search')}?{urlencode({'q': title})}", "unwritten", title)
        for title in titles
    )
    return markdown.render(content, tuple(chips))


def _changes(before: Revision, after: Revision) -> list[str]:
    """Lists the lines of a diff between two revisions, with a line of context on either side of each change."""
    lines: list[str] = []
    runs = list(changes(before.content.splitlines(), after.content.splitlines()))
    for index, (was, now, is_same) in enumerate(runs):
        if not is_same:
            lines += [*(f"-{line}" for line in was), *(f"+{line}" for line in now)]
        elif 0 < index < len(runs) - 1:
            lines += [f" {line}" for line in was] if len(was) < 3 else [f" {was[0]}", "@@", f" {was[-1]}"]
        elif len(runs) > 1:
            lines.append(f" {was[0 if index else -1]}")
    return lines
