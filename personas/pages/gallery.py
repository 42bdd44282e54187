"""The views that list, show and download personas."""

import re
from collections import Counter

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib import markdown
from meetingroom.lib.db.editing import digest_of
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import NotFound
from meetingroom.lib.zips import zipped
from personas.cards.markdown import as_markdown
from personas.curation import EDITED, files_of
from personas.models import Avatar, Persona
from personas.registry import HOME_FOLDER, may_edit, persona_to_read, readable_personas

PER_PAGE, MOST_TAGS_OFFERED = 48, 40
STATUS_FILTERS = {
    "": Q(retired=False, proposed=False),
    "proposed": Q(proposed=True),
    "retired": Q(retired=True, proposed=False),
}


@login_required
def gallery(request: UserRequest) -> HttpResponse:
    readable = readable_personas(request.user)
    offered = list(readable.filter(STATUS_FILTERS[""]).values_list("group", "tags"))
    context = {
        "page": Paginator(_matching(request), PER_PAGE).get_page(request.GET.get("page")),
        "groups": sorted(Counter(group for group, _ in offered if group).items()),
        "tags": sorted(
            tag for tag, _ in Counter(tag for _, tags in offered for tag in tags).most_common(MOST_TAGS_OFFERED)
        ),
        "shelves": {name: readable.filter(condition).count() for name, condition in STATUS_FILTERS.items() if name},
        "problems": HOME_FOLDER.problems if request.user.is_admin else [],
    }
    return render(request, "personas/gallery.html", context)


@login_required
def download_gallery(request: UserRequest) -> HttpResponse:
    chosen = Persona.objects.filter(pk__in=[each.pk for each in _matching(request)]).select_related("avatar")
    return download(zipped(files_of(chosen)), "personas.zip", "application/zip")


@login_required
def persona_page(request: UserRequest, slug: str) -> HttpResponse:
    persona = persona_to_read(request.user, slug)
    earlier = next((each for each in persona.earlier.all() if str(each.version) == request.GET.get("version")), None)
    shown = earlier or persona
    context = {
        "persona": persona,
        "shown": shown,
        "version": digest_of(persona, EDITED),
        "card": markdown.render(_unwrapped(shown.prompt)),
        "may_edit": may_edit(request.user, persona),
    }
    return render(request, "personas/persona.html", context)


@login_required
def download_card(request: UserRequest, slug: str, form: str) -> HttpResponse:
    persona = persona_to_read(request.user, slug)
    if form == "md":
        return download(as_markdown(persona), f"{slug}.md", MARKDOWN)
    if form == "zip":
        return download(zipped(files_of([persona])), f"{slug}.zip", "application/zip")
    raise NotFound


@login_required
@cache_control(private=True, max_age=365 * 24 * 60 * 60, immutable=True)
def avatar(request: UserRequest, digest: str) -> HttpResponse:
    if (found := Avatar.objects.filter(pk=digest).first()) is None:
        raise NotFound
    return HttpResponse(found.data, "image/webp")


def _matching(request: UserRequest) -> list[Persona]:
    """Returns the personas that match the request's filters and search words.

    It filters in Python, since SQLite ignores the case of ASCII only, and cannot look into a list.
    """
    wanted = request.GET
    rows = readable_personas(request.user).filter(STATUS_FILTERS.get(wanted.get("shelf", ""), STATUS_FILTERS[""]))
    words = wanted.get("q", "").casefold().split()

    def says(persona: Persona, *more: str) -> bool:
        text = " ".join([persona.name, persona.slug, persona.summary, persona.group, *persona.tags, *more]).casefold()
        return all(word in text for word in words)

    found = [
        each
        for each in (rows if words else rows.defer("prompt"))
        if wanted.get("group", "") in ("", each.group) and wanted.get("tag", "") in ("", *each.tags)
        if not words or says(each, each.prompt)
    ]
    return sorted(found, key=lambda each: (not says(each), each.name.casefold()))


def _unwrapped(prompt: str) -> str:
    """Joins lines that a file wrapped at a fixed width, which would show as ragged paragraphs."""
    return prompt if "```" in prompt else re.sub(r"(?<=[^\n]{70})\n(?=[^\W\d])", " ", prompt)
