"""Writes one response in the shapes of OpenAI's API: whole, streamed, or an error."""

import json

from meetingroom.lib.errors import Forbidden, Invalid, NotFound, OverQuota, Refusal, Unauthorized, Unavailable
from rooms.chat.conversation import TooLong
from rooms.chat.replies import Json, NoAnswer, Reply
from rooms.chat.shapes import Chat, Unsupported
from rooms.live.watching import Send
from rooms.types.replies import SessionOut


class NoSuchModel(NotFound):
    pass


_KINDS: dict[type[Refusal], tuple[str, str | None]] = {
    Unauthorized: ("invalid_request_error", "invalid_api_key"),
    Forbidden: ("permission_error", None),
    NoSuchModel: ("invalid_request_error", "model_not_found"),
    Unsupported: ("invalid_request_error", "unsupported_parameter"),
    TooLong: ("invalid_request_error", "context_length_exceeded"),
    OverQuota: ("insufficient_quota", "insufficient_quota"),
    NoAnswer: ("server_error", "session_failed"),
    Unavailable: ("server_error", None),
}
# Any page may call it, since only a token opens it, and never a cookie.
_ALWAYS = {"access-control-allow-origin": "*", "cache-control": "no-store"}


class Wire:
    def __init__(self, send: Send) -> None:
        self._send, self._head = send, Json()
        self._is_streaming = self._streams_usage = False

    async def allow(self, headers: str) -> None:
        allowed = {"access-control-allow-methods": "GET, POST", "access-control-allow-headers": headers}
        await self._start(204, allowed)
        await self._write("", more=False)

    async def answer(self, body: Json, status: int = 200, headers: dict[str, str] | None = None) -> None:
        await self._start(status, {"content-type": "application/json", **(headers or {})})
        await self._write(json.dumps(body), more=False)

    async def refuse(self, refusal: Refusal) -> None:
        kind, code = _KINDS.get(type(refusal), ("invalid_request_error", None))
        is_invalid = isinstance(refusal, Invalid)
        param = str(refusal).partition(": ")[0] if isinstance(refusal, Invalid) and refusal.field else None
        body = {"error": {"message": str(refusal), "type": kind, "param": param, "code": code}}
        if self._is_streaming:
            await self._write(f"data: {json.dumps(body)}\n\n", more=False)
        else:
            again = {"x-should-retry": json.dumps(isinstance(refusal, Unavailable))}
            await self.answer(body, 400 if is_invalid else refusal.status, again)

    async def begin(self, chat: Chat, session: SessionOut) -> None:
        self._head = {"id": f"chatcmpl-{session.id}", "created": int(session.created_at.timestamp())}
        self._head["model"] = chat.model
        if chat.stream:
            self._is_streaming, self._streams_usage = True, chat.stream_options.include_usage
            await self._start(200, {"content-type": "text/event-stream", "x-accel-buffering": "no"})
            await self._delta({"role": "assistant", "content": ""})

    async def think(self, text: str) -> None:
        if self._is_streaming and text:
            await self._delta({"reasoning_content": f"{text}\n\n"})

    async def keep_alive(self) -> None:
        if self._is_streaming:
            await self._write(": keep-alive\n\n")

    async def finish(self, reply: Reply) -> None:
        if not self._is_streaming:
            message = {"role": "assistant", "content": reply.content, "refusal": None}
            choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": reply.finish_reason}
            await self.answer({**self._head, "object": "chat.completion", "choices": [choice], "usage": reply.usage})
            return
        await self._delta({"content": reply.content})
        await self._delta({}, reply.finish_reason)
        if self._streams_usage:
            await self._chunk(choices=[], usage=reply.usage)
        await self._write("data: [DONE]\n\n", more=False)

    async def _delta(self, delta: Json, finish_reason: str | None = None) -> None:
        await self._chunk(choices=[{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}])

    async def _chunk(self, **fields: object) -> None:
        await self._write(f"data: {json.dumps({**self._head, 'object': 'chat.completion.chunk', **fields})}\n\n")

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in (_ALWAYS | headers).items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def _write(self, text: str, *, more: bool = True) -> None:
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": more})
