"""HTTP to a server: its calls, its lists and its event streams. What is safe to repeat outlasts a restart."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from typing import Any, NoReturn

import httpx
from httpx_sse import EventSource, ServerSentEvent
from pydantic import BaseModel

from meetingroom.lib.errors import Invalid, NotFound, ServerError, Unauthorized, error_for
from meetingroom.lib.network import client_settings
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.events import Event, SessionFinished, parse_event

RETRY_SECONDS = 1
RECONNECT_SECONDS = 60  # enough for a server to be restarted


class _Down(ServerError):
    """The server, or its database, may be back in a moment."""


class Connection:
    def __init__(
        self, url: str, token: str = "", *, reconnect_seconds: float = RECONNECT_SECONDS, prefix: str = "MEETINGROOM_"
    ) -> None:
        """`prefix` says how an error names the two values: as variables or, without one, as arguments."""
        self._url_name, self._token_name = (f"{prefix}URL", f"{prefix}TOKEN") if prefix else ("url", "token")
        if not _is_an_address(url):
            raise Invalid("Give the server's address, with its scheme, as in http://127.0.0.1:8765", self._url_name)
        if not (token.isascii() and token.isprintable()):
            raise Invalid("This is not a token. `meetingroom token create` prints one.", self._token_name)
        self.url = url.rstrip("/")
        self._reconnect_seconds, self._has_answered = reconnect_seconds, False
        self._settings: dict[str, Any] = {
            "base_url": f"{self.url}/api/v1",
            "headers": {"Authorization": f"Bearer {token}"} if token else {},
            "timeout": 60,  # a stream sends a keep-alive well within this
            **client_settings(self.url),
        }

    def send(self, method: str, path: str, body: object = None, **options: Any) -> httpx.Response:
        """Makes one request, and raises the error that its reply stands for."""
        may_repeat = method == "GET" or "Idempotency-Key" in options.get("headers", ())
        outage = self._outage()
        while True:
            try:
                with httpx.Client(**self._settings) as client:
                    return self._checked(client.request(method, path, json=body, **options))
            except (httpx.HTTPError, _Down) as error:
                time.sleep(outage.pause_after(error) if may_repeat else outage.give_up(error))

    def call(self, method: str, path: str, body: object = None, **options: Any) -> Any:
        try:
            return self.send(method, path, body, **options).json()
        except ValueError:
            raise self._is_another_program() from None

    def items(self, path: str, **query: object) -> Iterator[dict[str, Any]]:
        """Yields a list's items, and fetches each page when it is reached."""
        page = self.call("GET", path, params=query)
        yield from page["items"]
        while page["next"]:
            page = self.call("GET", f"{path}?{page['next'].partition('?')[2]}")  # the token goes to no other address
            yield from page["items"]

    def follow(self, path: str, after: int) -> Generator[Event, None, None]:
        stream = _Stream(after, self._outage)
        while not stream.has_ended:
            try:
                with httpx.Client(**self._settings) as client, client.stream("GET", path, params=stream.query) as reply:
                    if not reply.is_success:
                        reply.read()
                    if stream.opens(self._checked(reply)):
                        yield from (stream.read(each) for each in EventSource(reply).iter_sse() if each.data)
            except (httpx.HTTPError, _Down) as error:
                time.sleep(stream.outage.pause_after(error))

    async def afollow(self, path: str, after: int) -> AsyncGenerator[Event, None]:
        stream = _Stream(after, self._outage)
        async with httpx.AsyncClient(**self._settings) as client:
            while not stream.has_ended:
                try:
                    async with client.stream("GET", path, params=stream.query) as reply:
                        if not reply.is_success:
                            await reply.aread()
                        if stream.opens(self._checked(reply)):
                            async for each in EventSource(reply).aiter_sse():
                                if each.data:
                                    yield stream.read(each)
                except (httpx.HTTPError, _Down) as error:
                    await asyncio.sleep(stream.outage.pause_after(error))

    async def post_retrying(self, path: str, body: BaseModel, tell: Callable[[str], None]) -> Any:
        """Posts, and waits for as long as the server is down. `tell` hears of that once."""
        has_told = False
        while True:
            try:
                return await asyncio.to_thread(self.call, "POST", path, body.model_dump(mode="json"))
            except ServerError:
                if not has_told:
                    tell(f"Lost the server at {self.url}. Waiting for it.")
                has_told = True
                await asyncio.sleep(RETRY_SECONDS)

    async def report(self, report: AgentReport, tell: Callable[[str], None]) -> SeatStatus:
        """Sends a launcher's report. The connection's token must be the seat's."""
        return SeatStatus.model_validate(await self.post_retrying("/agents/report", report, tell))

    def _outage(self) -> "_Outage":
        # The first request is not repeated, since the address may be wrong.
        return _Outage(self._reconnect_seconds if self._has_answered else 0, self.url, self._url_name)

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            self._has_answered = True
            return response
        try:
            detail = str(response.json()["detail"])
        except (ValueError, LookupError, TypeError):
            detail = ""
        match response.status_code:
            case 502 | 503 | 504:
                raise _Down(detail or f"HTTP {response.status_code}")
            case status if not detail:
                raise self._is_another_program(f" (HTTP {status})")
            case 401 if self._settings["headers"]:
                raise Unauthorized(f"{self._token_name}: The server at {self.url} does not know this token.")
            case 404:
                raise NotFound(f"{response.url.path}: It does not exist, or this token may not read it.")
        raise error_for(response.status_code, detail)

    def _is_another_program(self, sign: str = "") -> ServerError:
        return ServerError(f"{self.url} does not answer as Meeting Room{sign}. Check {self._url_name}.")


def _is_an_address(url: str) -> bool:
    try:
        return (parsed := httpx.URL(url)).scheme in ("http", "https") and bool(parsed.host)
    except httpx.InvalidURL:
        return False


class _Outage:
    """Decides whether a request that got no answer is tried again."""

    def __init__(self, seconds: float, url: str, url_name: str) -> None:
        self._seconds, self._url, self._url_name = seconds, url, url_name
        self._since: float | None = None

    def pause_after(self, error: Exception) -> float:
        self._since = self._since or time.monotonic()
        return RETRY_SECONDS if time.monotonic() - self._since < self._seconds else self.give_up(error)

    def give_up(self, error: Exception) -> NoReturn:
        advice = "Its sessions go on when it is back." if self._seconds else f"Check {self._url_name}."
        raise ServerError(f"No answer from {self._url} ({str(error) or type(error).__name__}). {advice}") from None


class _Stream:
    """How far a session's stream has been read, so that the next connection goes on from there."""

    def __init__(self, after: int, new_outage: Callable[[], _Outage]) -> None:
        self.query, self.has_ended = {"after": after}, False
        self._new_outage, self.outage = new_outage, new_outage()

    def opens(self, response: httpx.Response) -> bool:
        self.has_ended = response.status_code == httpx.codes.NO_CONTENT
        if "text/event-stream" in response.headers.get("content-type", ""):
            self.outage = self._new_outage()
        return not self.has_ended

    def read(self, sent: ServerSentEvent) -> Event:
        frame = sent.json()
        self.query["after"] = frame.get("seq", self.query["after"])
        event = parse_event(frame)
        self.has_ended |= isinstance(event, SessionFinished)
        return event
