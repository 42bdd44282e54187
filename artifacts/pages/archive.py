"""The pages for searching, exporting and importing."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from artifacts.archive import search
from artifacts.archive.related import related_decisions
from artifacts.bundle.downloads import export, exported
from artifacts.bundle.load import import_bundle
from artifacts.models import Artifact, Entry
from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import Invalid, NotFound, TooLarge
from meetingroom.lib.links import absolute_url
from meetingroom.lib.validation import validate_form
from rooms.access import readable_rooms, session_to_read
from rooms.planning.scenarios import readable_scenarios
from rooms.protocol.steps import Verdict


@login_required
def search_page(request: UserRequest) -> HttpResponse:
    context: dict[str, object] = {
        "kinds": Entry.Kind.choices,
        "scenarios": readable_scenarios(request.user).values_list("slug", flat=True),
        "verdicts": list(Verdict),
    }
    try:
        wanted = validate_form(search.Search, request.GET)
    except Invalid as error:
        return render(request, "artifacts/search.html", {**context, "error": error}, status=error.status)
    ids = search.search(request.user, wanted)
    page = Paginator(ids, search.MOST_SHOWN).get_page(request.GET.get("page"))
    hits = search.hits(list(page), wanted.q, readable_rooms(request.user))
    context |= {"page": page, "hits": hits, "is_capped": len(ids) == search.MOST_RANKED}
    if not hits:  # a week later, people remember some of the words
        context["related"] = related_decisions(wanted.q, readable_rooms(request.user))
    return render(request, "artifacts/search.html", context)


@login_required
def import_page(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    if request.method != "POST":
        return render(request, "artifacts/import.html")
    try:
        file = request.FILES.get("bundle")
        return redirect(import_bundle(file.read() if file else b"", user=request.user))
    except (Invalid, TooLarge) as error:
        return render(request, "artifacts/import.html", {"error": error}, status=error.status)


@login_required
def export_session(request: UserRequest, session_id: UUID, form: str) -> HttpResponse:
    return export(request, session_to_read(request.user, session_id), form)


@login_required
def download_manifestos(request: UserRequest, session_id: UUID) -> HttpResponse:
    artifact = session_to_read(request.user, session_id).artifacts.filter(kind=Artifact.Kind.MANIFESTOS).first()
    if artifact is None:
        raise NotFound
    return download(f"{artifact.content}\n", "manifestos.md", MARKDOWN)


@login_required
def download_sarif(request: UserRequest, session_id: UUID) -> HttpResponse:
    session, rooms = session_to_read(request.user, session_id), readable_rooms(request.user)
    return download(exported(session, "sarif", rooms, absolute_url(request)), "review.sarif", "application/sarif+json")
