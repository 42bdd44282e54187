import re
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.utils.text import Truncator

from artifacts.archive.search import Search
from artifacts.bundle.files import file_name
from artifacts.mirror.limits import public_page
from artifacts.mirror.search import PublicHit, search
from artifacts.public.markdown import as_markdown
from artifacts.public.masking import Mask
from artifacts.public.shapes import Headline
from artifacts.public.theater import theater_file, theater_page
from artifacts.public.view import PublicView, answer_in_short
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import NotFound
from meetingroom.lib.links import absolute_url
from meetingroom.lib.validation import validate
from meetingroom.lib.zips import zipped
from personas.curation import files_of
from personas.models import Avatar, Persona
from rooms.access import mirror_is_open, published_pictures, published_session, published_sessions
from rooms.pages.reference_chips import linked_to
from rooms.types.states import Status

PER_PAGE, IN_THE_FEED = 30, 20
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@public_page
def index(request: HttpRequest) -> HttpResponse:
    """Lists or searches the published sessions. Those that are running come first."""
    mask, query = Mask(), validate(Search, {"q": request.GET.get("q")}).q
    if query:
        return _page(request, "public/index.html", query=query, found=search(query, mask))
    sessions = published_sessions().defer("brief", "scenario_source", "result")
    page = Paginator(sessions.order_by(F("finished_at").desc(nulls_first=True), "-pk"), PER_PAGE)
    shown = page.get_page(request.GET.get("page"))
    found = [PublicHit(Headline.of(each, mask), answer=answer_in_short(each, mask)) for each in shown]
    return _page(request, "public/index.html", page=shown, found=found)


@public_page
def session_page(request: HttpRequest, session_id: UUID) -> HttpResponse:
    session, mask = published_session(session_id), Mask()
    thread = [
        Headline.of(each, mask) for each in published_sessions().filter(room=session.room_id).order_by("position")
    ]
    view = PublicView(session, mask, linked_to("mirror_evidence", session.pk))
    pictures = published_pictures(session).defer("data")
    return _page(request, "public/session.html", view=view, thread=thread, published_pictures=pictures)


@public_page
def picture(request: HttpRequest, session_id: UUID, picture_id: int) -> HttpResponse:
    for found in published_pictures(published_session(session_id)).filter(pk=picture_id):
        return HttpResponse(found.data, found.media_type)
    raise NotFound


@public_page
def evidence(request: HttpRequest, session_id: UUID, number: int) -> HttpResponse:
    view = PublicView(published_session(session_id))
    for exhibit in view.evidence.load(view.evidence.public & {number}):
        return _page(request, "public/evidence.html", headline=view.headline, exhibit=exhibit)
    raise NotFound


@public_page
def export(request: HttpRequest, session_id: UUID) -> HttpResponse:
    view = PublicView(published_session(session_id))
    return download(as_markdown(view), f"{file_name(view.headline.topic, 'session')}.md", MARKDOWN)


@public_page
def theater(request: HttpRequest, session_id: UUID) -> HttpResponse:
    back, file = (reverse(name, args=[session_id]) for name in ("mirror_session", "mirror_theater_file"))
    view = PublicView(published_session(session_id))
    return theater_page(view, back=back, file=file, site=absolute_url(request), path=request.path)


@public_page
def download_theater(request: HttpRequest, session_id: UUID) -> HttpResponse:
    return theater_file(PublicView(published_session(session_id)))


@public_page
def feed(request: HttpRequest) -> HttpResponse:
    home, mask = absolute_url(request, reverse("mirror")), Mask()
    atom = Atom1Feed(
        "Meeting Room", home, None, author_name="Meeting Room", feed_url=absolute_url(request, request.path)
    )
    for session in published_sessions().filter(status=Status.FINISHED).order_by("-finished_at")[:IN_THE_FEED]:
        view = PublicView(session, mask)
        atom.add_item(
            _NOT_IN_XML.sub(" ", view.headline.topic),
            absolute_url(request, reverse("mirror_session", args=[session.pk])),
            escape(_NOT_IN_XML.sub(" ", Truncator(view.gist).chars(600))),  # a summary is HTML
            unique_id=session.pk.urn,
            pubdate=session.created_at,
            updateddate=session.finished_at,
        )
    return HttpResponse(atom.writeString("utf-8"), atom.content_type)


@public_page
def personas(request: HttpRequest) -> HttpResponse:
    page = Paginator(_public_personas().values("slug", "name", "summary", "avatar"), PER_PAGE)
    return _page(request, "public/personas.html", page=page.get_page(request.GET.get("page")))


@public_page
def download_persona(request: HttpRequest, slug: str, form: str) -> HttpResponse:
    files = files_of(_public_personas().filter(slug=slug))
    if files and form == "md":
        return download(files[f"{slug}.md"], f"{slug}.md", MARKDOWN)
    if files and form == "zip":
        return download(zipped(files), f"{slug}.zip", "application/zip")
    raise NotFound


@public_page
def avatar(request: HttpRequest, digest: str) -> HttpResponse:
    if published_sessions().filter(seats__avatar=digest).exists() or _public_personas().filter(avatar=digest).exists():
        for found in Avatar.objects.filter(pk=digest):
            return HttpResponse(found.data, "image/webp")
    raise NotFound


def _public_personas() -> QuerySet[Persona]:
    return Persona.objects.filter(mirror_is_open(), public=True, retired=False, proposed=False)


def _page(request: HttpRequest, template: str, **context: object) -> HttpResponse:
    context |= {"site": absolute_url(request), "path": request.path, "avatar_route": "mirror_avatar"}
    return HttpResponse(render_to_string(template, context, request))
