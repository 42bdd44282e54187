from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST

from artifacts import access, wiki
from artifacts.models import Artifact, Page, Revision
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
    pages = access.current_revisions(readable_rooms(request.user))
    with suppress(ValueError):
        pages = pages.filter(page__room=UUID(request.GET.get("room", "")))
    in_order = pages.annotate(in_a_room=Q(page__room__isnull=False)).order_by("in_a_room", "page__key", "page")
    page = Paginator(in_order, PAGES_LISTED).get_page(request.GET.get("page"))
    proposals = access.readable_artifacts(request.user, Artifact.Kind.WIKI).filter(state=Artifact.State.PROPOSED)
    return render(request, "artifacts/wiki.html", {"page": page, "proposals": proposals.order_by("-pk")[:PAGES_LISTED]})


@login_required
def wiki_page(request: UserRequest, page_id: int) -> HttpResponse:
    user, history = request.user, access.history_to_read(request.user, page_id)
    numbers = {str(number): number for number in range(1, len(history) + 1)}
    if (number := numbers.get(request.GET.get("revision", str(len(history))))) is None:
        raise NotFound
    shown, page = history[number - 1], history[-1].page
    keys = [page.key, *page.former_keys.splitlines()[1:]]
    linking = Q(*(Q(links__contains=f"\n{key}\n") for key in keys[:1] + keys[1:][-20:]), _connector=Q.OR)
    others = access.current_revisions(readable_rooms(user)).exclude(page=page)
    proposals = access.readable_artifacts(user, Artifact.Kind.WIKI).filter(page=page, state=Artifact.State.PROPOSED)
    may_edit = access.may_edit(user, page.room)
    context = {
        "wiki_page": page,
        "number": number,
        "history": history,
        "html": _html(shown.content, user, page),
        "changes": _changes(history[number - 2], shown) if number > 1 and "revision" in request.GET else None,
        "backlinks": others.filter(linking).order_by("page__key"),
        "proposals": proposals,
        "may_edit": may_edit,
        "may_move": may_edit and page.room and access.may_give_to_the_team(user, page.room),
        "may_remove": access.may_remove(user, page),
    }
    return render(request, "artifacts/page.html", context)


@login_required
def edit_page(request: UserRequest, page_id: int) -> HttpResponse:
    page = access.page_to_edit(request.user, page_id)
    return _editor(request, page, "", lambda change: wiki.edit(page, change, by=request.user))


@login_required
@require_POST
def adopt_page(request: UserRequest, page_id: int) -> HttpResponse:
    wiki.adopt(page := access.page_to_edit(request.user, page_id), by=request.user)
    return redirect(page)


@login_required
def move_page(request: UserRequest, page_id: int) -> HttpResponse:
    page = access.page_to_edit(request.user, page_id)
    if page.room is None or (page.moved and request.method != "POST"):
        return redirect(page)
    access.require_right_to_give(request.user, page.room)
    namesake = wiki.namesake_in_the_teams_wiki(page)
    return _editor(
        request,
        namesake or page,
        wiki.latest_of(page).content if namesake else "",
        lambda change: wiki.move_to_the_team(page, change, by=request.user),
        leaving=page.room,
        is_a_move=True,
    )


@login_required
def delete_page(request: UserRequest, page_id: int) -> HttpResponse:
    page = access.page_to_edit(request.user, page_id)
    wiki.require_right_to_delete(request.user, page)
    if request.method == "POST":
        wiki.delete_page(page, by=request.user)
        return redirect("wiki")
    authors = sorted(set(page.revisions.values_list("author", flat=True)) - {"", request.user.username})
    return render(request, "artifacts/delete_page.html", {"wiki_page": page, "authors": authors})


@login_required
@require_POST
def purge_revision(request: UserRequest, page_id: int, revision_id: int) -> HttpResponse:
    wiki.purge(page := access.page_to_edit(request.user, page_id), revision_id, by=request.user)
    return redirect(page)


@login_required
def proposal_page(request: UserRequest, artifact_id: int) -> HttpResponse:
    user, proposal = request.user, access.artifact_to_read(request.user, Artifact.Kind.WIKI, artifact_id)
    room = proposal.session.room
    if request.method == "POST":
        access.require_editor(user, room)
    if "dismiss" in request.POST:
        wiki.dismiss(proposal)
        return redirect("wiki")
    page = access.pages_within(readable_rooms(user)).filter(artifacts=proposal).first()
    if page and proposal.state == Artifact.State.ACCEPTED and request.method != "POST":
        return redirect(page)
    is_open = proposal.state == Artifact.State.PROPOSED and access.may_edit(user, room)
    context = {"proposal": proposal, "addition": _html(proposal.content, user, page), "is_open": is_open}
    if not (page and is_open and (page.room or access.may_give_to_the_team(user, room))):
        return render(request, "artifacts/edit_page.html", context)
    context["leaving"] = None if page.room else room
    return _editor(request, page, proposal.content, lambda change: wiki.accept(proposal, change, by=user), **context)


def _editor(
    request: UserRequest, page: Page, added: str, save: Callable[[wiki.Edit], Page | None], **context: Any
) -> HttpResponse:
    """Shows and saves a wiki page's edit form. A refused text stays in the form, beside the page as it now is."""
    current, error = wiki.latest_of(page), None
    form = {"title": page.title, "content": f"{current.content}\n\n{added}".strip(), "base": str(current.pk)}
    if request.method == "POST":
        try:
            return redirect(save(validate_form(wiki.Edit, request.POST)) or page)
        except (Invalid, Conflict) as refusal:
            # Only a conflict shows its writer the later text, so only that moves the form's base on.
            kept = ("content",) if isinstance(refusal, Conflict) else form
            form, error = form | {name: request.POST.get(name, "") for name in kept}, refusal
    now = _html(current.content, request.user, page) if isinstance(error, Conflict) else None
    context |= {"wiki_page": page, "form": form, "is_a_merge": bool(added), "error": error, "html": now}
    return render(request, "artifacts/edit_page.html", context, status=error.status if error else 200)


def _html(content: str, user: User, origin: Page | None) -> SafeString:
    titles = list(dict.fromkeys(wiki.LINK.findall(content)))[:PAGES_LISTED]
    paths = _paths_of({wiki.key_of(title) for title in titles}, user, origin.room_id if origin else None)
    chips = (
        markdown.Chip(f"[[{title}]]", path, "cite", title)
        if (path := paths.get(wiki.key_of(title)))
        else markdown.Chip(f"[[{title}]]", f"{reverse('search')}?{urlencode({'q': title})}", "unwritten", title)
        for title in titles
    )
    return markdown.render(content, tuple(chips))


def _paths_of(keys: set[str], user: User, room_id: UUID | None) -> dict[str, str]:
    """Finds where links lead: to the same room, else the team's wiki, else the oldest. A former title comes last."""
    titled = Q(key__in=keys) | Q(*(Q(former_keys__contains=f"\n{key}\n") for key in keys), _connector=Q.OR)
    pages = access.pages_within(readable_rooms(user)).filter(titled, moved=False)
    worst_first = sorted(pages, key=lambda each: (each.room_id == room_id, each.room_id is None, -each.pk))
    former = {key: each.get_absolute_url() for each in worst_first for key in each.former_keys.splitlines()}
    return former | {each.key: each.get_absolute_url() for each in worst_first}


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
