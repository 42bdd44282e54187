"""The replay of a finished session: as a page, and as one file that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.template.loader import render_to_string

from artifacts.bundle.files import file_name
from artifacts.public.view import PublicView
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Conflict
from personas.models import Avatar

STYLES = [f"css/{name}.css" for name in ("base", "room", "prose", "public", "theater")]
SCRIPTS = [f"js/theater/{name}.js" for name in ("typist", "narrator", "player", "controls")]


def theater_page(view: PublicView, **links: object) -> HttpResponse:
    return HttpResponse(_render(view, {"styles": STYLES, "scripts": SCRIPTS, **links}))


def theater_file(view: PublicView) -> HttpResponse:
    script = _joined(SCRIPTS)
    digest = _base64(sha256(script.encode()).digest())
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    inline = {"style": _joined(STYLES), "script": script, "policy": policy}
    page = _render(view, {"inline": inline})
    return download(page, f"{file_name(view.headline.topic, 'session')}.html", "text/html; charset=utf-8")


def _render(view: PublicView, context: dict[str, object]) -> str:
    if not view.headline.finished:
        raise Conflict("This session can be replayed once it has finished.")
    avatars = Avatar.objects.filter(pk__in=[each.avatar for each in view.cast])
    pictures = {each.pk: f"data:image/webp;base64,{_base64(bytes(each.data))}" for each in avatars}
    return render_to_string("public/theater.html", {"view": view, "pictures": pictures, **context})


def _joined(names: Iterable[str]) -> str:
    return "\n".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in names)


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
