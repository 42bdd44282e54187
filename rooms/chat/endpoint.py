"""Serves `/v1/`. It is raw ASGI, since a Django view would hold a thread for as long as the room argues."""

import asyncio
import json
from contextlib import aclosing, suppress
from dataclasses import dataclass
from hashlib import sha256
from uuid import UUID, uuid4

from django.conf import settings
from django.http import HttpRequest

from meetingroom.accounts.auth import Credential, require_writer, user_of_token
from meetingroom.accounts.models import User
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Invalid, NotFound, Refusal, TooLarge, Unavailable, unknown
from meetingroom.lib.jsons import refuse_too_many_values
from meetingroom.lib.links import absolute_url
from meetingroom.lib.tasks import until_one_ends
from rooms.access import session_to_read
from rooms.actions import callers
from rooms.chat.conversation import request_for
from rooms.chat.replies import Json, Reply, progress_of, reply_to
from rooms.chat.shapes import Chat, read_chat
from rooms.chat.wire import NoSuchModel, Wire
from rooms.live.frames import Audience
from rooms.live.hub import hub
from rooms.live.watching import Receive, Scope, Send, Watch, counted, request_of, until_disconnected
from rooms.models import MODEL
from rooms.planning.scenario_files import parse_scenario
from rooms.planning.scenarios import offered_scenarios
from rooms.serialisers import message_out, session_out
from rooms.types import events
from rooms.types.replies import SessionOut


async def chat_endpoint(scope: Scope, receive: Receive, send: Send) -> None:
    wire, method, path = Wire(send), scope["method"], scope["url_route"]["kwargs"]["path"].strip("/")
    try:
        request = request_of(scope)
        if method == "OPTIONS":
            return await wire.allow(request.headers.get("Access-Control-Request-Headers", ""))
        user = await in_database(user_of_token, request, writes=method != "GET")
        match method, path.split("/"):
            case "GET", ["models"]:
                await wire.answer({"object": "list", "data": list((await in_slow_thread(_models, user)).values())})
            case "GET", ["models", slug]:
                await wire.answer(await in_slow_thread(_model, user, slug))
            case "POST", ["chat", "completions"]:
                await _complete(request, user, receive, wire)
            case _:
                raise NotFound("This server has GET /v1/models and POST /v1/chat/completions, and no other such route.")
    except Refusal as refusal:
        await wire.refuse(refusal)
    except DATABASE_DOWN:
        await wire.refuse(Unavailable())
    return None


def _models(user: User) -> dict[str, Json]:
    scenarios = (parse_scenario(row.slug, row.source) for row in offered_scenarios(user))
    return {
        each.slug: {"id": each.slug, "object": "model", "created": 0, "owned_by": "meetingroom"}
        | {"name": each.spec.title or each.slug, "description": each.spec.summary}
        for each in scenarios
        if all(seat.kind == MODEL for seat in each.seats)
    }


def _model(user: User, slug: str) -> Json:
    if slug not in (models := _models(user)):
        raise NoSuchModel(unknown("model", slug, models))
    return models[slug]


async def _complete(request: HttpRequest, user: User, receive: Receive, wire: Wire) -> None:
    require_writer(user)
    if (body := await _body(receive)) is None:
        return
    credential, waiter = Credential.of(request), uuid4()
    with counted(Watch(waiter, 0, credential, member=user.pk)):
        chat, session = await in_slow_thread(_begin, request, body, user, waiter)
        wait = _Wait(chat, session, user, credential, wire)
        try:
            await until_one_ends(wait.until_answered(), wait.keep_alive(), until_disconnected(receive))
        finally:
            with suppress(*DATABASE_DOWN):  # its heartbeat lapses instead
                await in_database(callers.leave, session.id, waiter, answered=wait.is_over)
        # Only after leaving, or a client that asks again at once would be taken for a retry.
        if wait.reply:
            await wire.finish(wait.reply)


async def _body(receive: Receive) -> bytes | None:
    body, most = bytearray(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > most:
            raise TooLarge(f"The request is too large: the limit is {most // 2**20} MB.")
        if not message.get("more_body"):
            return bytes(body)
    return None


def _begin(request: HttpRequest, body: bytes, user: User, waiter: UUID) -> tuple[Chat, SessionOut]:
    refuse_too_many_values(body)
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        raise Invalid("The body is not valid JSON.") from None
    chat = read_chat(fields)
    if not offered_scenarios(user).filter(slug=chat.model).exists():
        raise NoSuchModel(unknown("model", chat.model, _models(user)))
    key, tries = request.headers.get("Idempotency-Key", ""), request.headers.get("X-Stainless-Retry-Count")
    digest = sha256(json.dumps([key, chat.model_dump(exclude={"stream", "stream_options"})]).encode()).hexdigest()
    asking = callers.Asking(digest, None if tries is None else tries != "0", has_a_key=bool(key))
    session = callers.wait_for(request_for(chat, user), asking, user, waiter)
    return chat, session_out(session, absolute_url(request))


@dataclass
class _Wait:
    chat: Chat
    session: SessionOut
    user: User
    credential: Credential
    wire: Wire
    is_over: bool = False
    reply: Reply | None = None

    async def until_answered(self) -> None:
        session = self.session
        await self.wire.begin(self.chat, session)
        await self.wire.think(f"{'Queued. ' * (session.status == 'queued')}Watch or steer it at {session.url}")
        async with aclosing(hub.follow(session.id, 0, Audience.DRIVER, self.credential)) as frames:
            async for frame in frames:
                if isinstance(event := events.parse_event(frame.data), events.SessionFinished):
                    break
                await self.wire.think(progress_of(event, session))
            else:
                raise NotFound("The session was deleted, or this token may no longer read it.")
        try:
            self.reply = await in_database_retrying(self._reply)
        finally:
            self.is_over = True

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(callers.HEARTBEAT_SECONDS)
            await self.wire.keep_alive()
            with suppress(*DATABASE_DOWN):
                await in_database(callers.note_waiting, self.session.id)

    def _reply(self) -> Reply:
        row = session_to_read(self.user, self.session.id)
        posted = row.messages.exclude(number=None).select_related("seat", "attempt")
        session = session_out(row, "").model_copy(update={"url": self.session.url})
        return reply_to(session, list(map(message_out, posted)), row.reason)
