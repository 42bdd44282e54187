"""Ask: a chat with one model. Each message is a session of one room, or else a deliberation or a synthesis."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import SafeString
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.accounts.models import User
from meetingroom.lib import markdown
from meetingroom.lib.errors import Conflict, Invalid, OverQuota
from meetingroom.lib.validation import Input, validate
from personas import directory
from personas.registry import offered_personas
from rooms import access
from rooms.actions.notices import mark_watched
from rooms.actions.preferences import remember_ask_choices
from rooms.actions.start import start_session
from rooms.models import AskChoice, Defaults, Message, Notice, Room, Seat, Session
from rooms.pages.session_view import SessionView
from rooms.pages.starting import staged_for
from rooms.planning.panel import current_panel
from rooms.planning.seating import suggested_model
from rooms.protocol.formats.single import SINGLE
from rooms.types.requests import Phrase, Question, SessionRequest
from rooms.types.states import Status

PAIR = ("answerer_persona", "answerer_model", "reviewer_persona", "reviewer_model")
MEMBERS = ("first_model", "second_model", "third_model")
CHATS_LISTED = 30


class Asked(Input):
    question: Question
    discuss: bool = False
    synthesis: bool = False
    model: Phrase = ""
    persona: Phrase = ""  # of a plain reply
    answerer_persona: Phrase = ""
    answerer_model: Phrase = ""
    reviewer_persona: Phrase = ""
    reviewer_model: Phrase = ""
    first_model: Phrase = ""  # of a synthesis
    second_model: Phrase = ""
    third_model: Phrase = ""


@dataclass(frozen=True)
class Exchange:
    session: Session
    question: str
    reply: SafeString
    notes: list[str]  # on its answer, such as what was left out of the prompt
    models: list[str]  # that wrote in it
    view: SessionView | None  # a plain reply that is finished needs none


@login_required
@never_cache
def ask_page(request: UserRequest, room_id: UUID | None = None) -> HttpResponse:
    user, error = request.user, None
    room = access.room_to_read(user, room_id) if room_id else None
    if room is None:
        require_writer(user)
    choices = {**_choices(user), **_choices_in(room), "persona": request.GET.get("persona") or _last_persona(room)}
    if request.method == "POST":
        if room:
            access.room_to_steer(user, room.pk)
        choices = {name: request.POST.get(name, "") for name in Asked.model_fields}
        try:
            asked = validate(Asked, {name: value or None for name, value in choices.items()})
            if set(directory.downloads(_models(asked, user))) <= set(request.POST.getlist("told_of")):
                return redirect("chat", _send(asked, user, room, request.POST.getlist("attachments")).room_id)
        except (Invalid, OverQuota, Conflict) as refusal:
            error = refusal
    sessions = list(room.sessions.defer("scenario_source").order_by("position")) if room else []
    mark_watched(user.notices.filter(session__room=room).exclude(kind=Notice.Kind.TURN))  # a turn is not shown here
    models = {
        choices["model"] or suggested_model(user),
        choices["answerer_model"],
        choices["reviewer_model"],
        *(choices.get(name, "") for name in MEMBERS),
        *current_panel(),
    }
    noted = Message.objects.filter(session__room=room).exclude(notes=[]).values_list("session", "number", "notes")
    notes = {(session, number): texts for session, number, texts in noted} if room else {}
    writers = defaultdict[UUID, list[str]](list)
    written = Message.objects.filter(session__room=room, attempt__model__gt="").order_by("number")
    for session_id, model in dict.fromkeys(written.values_list("session", "attempt__model")) if room else ():
        writers[session_id].append(model)
    chats = Paginator(user.rooms.filter(is_chat=True).order_by("-pk"), CHATS_LISTED)
    newer = user.rooms.filter(is_chat=True, pk__gt=room.pk).count() if room and room.owner_id == user.pk else 0
    context = {
        "room": room,
        "exchanges": [
            _exchange(each, notes.get((each.pk, each.outcome.get("answer")), []), writers[each.pk]) for each in sessions
        ],
        "busy": any(session.status != Status.FINISHED for session in sessions[-1:]),
        "may_steer": room is None or access.may_steer(user, room),
        "may_manage": room is not None and access.may_manage(user, room),
        "may_take_over": room is not None and access.may_take_over(user, room),
        "choices": choices,
        "attachments": staged_for(user, request.POST),
        "usual_model": suggested_model(user) or next(iter(current_panel()), ""),
        "members": [(name, choices.get(name, "")) for name in MEMBERS],
        "panel": current_panel(),
        "persona": offered_personas().filter(slug=choices["persona"]).first(),
        "personas": list(offered_personas().values("slug", "name")),
        "notices": {ref: directory.local_notice(ref) for ref in directory.downloads(models)},
        "chats": chats.get_page(request.GET.get("chats", newer // CHATS_LISTED + 1)),
        "error": error,
    }
    return render(request, "rooms/ask.html", context, status=error.status if error else 200)


def _choices(user: User) -> dict[str, Any]:
    own = AskChoice.objects.filter(user=user).first()
    return {"model": "", **_default_pair(), **(own.choices if own else {})}


def _choices_in(room: Room | None) -> dict[str, Any]:
    """Returns the models that a chat last used. Those of another chat would be sent its history unasked."""
    choices: dict[str, Any] = {**_default_pair(), **dict.fromkeys(MEMBERS, "")} if room else {}
    for session in room.sessions.only("room", "format").prefetch_related("seats").order_by("position") if room else ():
        seats = [seat for seat in session.cast if seat.model]
        choices |= {"discuss": session.format == "deliberation", "synthesis": session.format == "synthesis"}
        if choices["discuss"]:
            for role, seat in {seat.role: seat for seat in reversed(seats)}.items():
                choices |= {f"{role}_persona": seat.persona, f"{role}_model": seat.model}
        elif choices["synthesis"]:
            members = [seat.model for seat in seats if seat.role == "member"]
            choices |= dict(zip(MEMBERS, [*members, *[""] * len(MEMBERS)], strict=False))
        if seats and not (choices["discuss"] and "model" in choices):
            choices["model"] = seats[0].model
    return choices


def _last_persona(room: Room | None) -> str:
    seats = Seat.objects.filter(session__room=room, role="assistant").order_by("-pk")
    return (room and seats.values_list("persona", flat=True).first()) or ""


def _default_pair() -> dict[str, str]:
    defaults = Defaults.current()
    return {name: getattr(defaults, name) for name in PAIR}


def _models(asked: Asked, user: User) -> list[str]:
    model = asked.model or suggested_model(user)
    if asked.synthesis:
        return [model, *_members(asked)]
    return [asked.answerer_model or model, asked.reviewer_model or model] if asked.discuss else [model]


def _members(asked: Asked) -> list[str]:
    """Returns the models that answer in a synthesis. An empty name is the chat's model."""
    named = [model for name in MEMBERS if (model := getattr(asked, name))]
    if named:
        return named if named[1:] else ["", *named]
    return panel if (panel := current_panel())[1:] else [""] * len(MEMBERS)


def _send(asked: Asked, user: User, room: Room | None, attachments: list[str]) -> Session:
    if asked.discuss and asked.synthesis:
        raise Invalid("Choose either Discuss or Synthesis.")
    fields: dict[str, Any] = {"scenario": "single", "topic": asked.question}
    if asked.persona:
        fields["seats"] = [{"role": "assistant", "persona": asked.persona}]
    if asked.discuss:
        fields["scenario"] = "deliberation"
        fields["seats"] = [
            {"role": "answerer", "persona": asked.persona or asked.answerer_persona, "model": asked.answerer_model},
            {"role": "reviewer", "persona": asked.reviewer_persona, "model": asked.reviewer_model},
        ]
    if asked.synthesis:
        members = ({"role": "member", "persona": asked.persona, "model": model} for model in _members(asked))
        fields |= {"scenario": "synthesis", "seats": [{"role": "chair"}, *members]}
    fields |= {
        "model": asked.model or suggested_model(user),
        "room": str(room.pk) if room else "",
        "attachments": attachments,
    }
    session = start_session(validate(SessionRequest, fields), user=user, as_chat=True)
    # Only what differs, so that a member who never chose follows the admin's changes.
    usual = _default_pair()
    own = {
        name: value
        for name, value in asked.model_dump(exclude={"question", "persona"}).items()
        if value != usual.get(name)
    }
    remember_ask_choices(user, own)
    return session


def _exchange(session: Session, notes: list[str], models: list[str]) -> Exchange:
    # The first release kept a long question in the brief.
    is_in_the_brief = not session.as_a_model and " ".join(session.brief.split()).startswith(session.topic)
    whole = session.brief if is_in_the_brief else session.question
    plain = session.format == SINGLE.name and session.end_reason == "completed" and not session.has_files
    reply = markdown.render(session.result if plain else "")
    return Exchange(session, whole, reply, notes, models, None if plain else SessionView(session))
