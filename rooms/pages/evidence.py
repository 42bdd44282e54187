"""The page of one piece of evidence: a tool call and its real result. Other pages open it in a dialog."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.errors import NotFound
from meetingroom.lib.highlighting import Code, highlighted
from rooms import access
from rooms.evidence import steps_for_readers
from rooms.protocol.evidence import readable_arguments
from rooms.tools.choosing import RUN_PYTHON


@login_required
@never_cache
def evidence_page(request: UserRequest, session_id: UUID, number: int) -> HttpResponse:
    session = access.session_to_read(request.user, session_id)
    if (step := steps_for_readers(session).filter(number=number).first()) is None:
        raise NotFound
    message = getattr(step.attempt, "message", None)
    context = {
        "session": session,
        "step": step,
        "author": message.author if message else step.attempt.seat.name,
        "turn": message and message.number,
        "call": call_html(step.name, readable_arguments(step.arguments)),
    }
    return render(request, "rooms/evidence.html", context)


def call_html(tool: str, arguments: str) -> SafeString:
    """Renders a call's readable arguments, in colour if they are a program or JSON."""
    language = "json" if arguments.startswith('{"') else "python" if tool == RUN_PYTHON else ""
    (coloured,) = highlighted([Code(arguments, language)]) if language else [None]
    return mark_safe(coloured) if coloured else escape(arguments)
