"""A server's REST API, as the client commands call it."""

import asyncio
from typing import Any

import httpx
from pydantic import BaseModel

from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Conflict, Invalid, Unauthorized
from meetingroom.lib.network import client_settings
from rooms.types.agents import AgentReport, SeatStatus

RETRY_SECONDS = 1


class ServerTrouble(Exception):
    pass


class Client:
    def __init__(self, url: str, token: str = "") -> None:
        if not (token.isascii() and token.isprintable()):
            raise Invalid("This is not a token. `meetingroom token create` prints one.", "MEETINGROOM_TOKEN")
        self.url = url
        self.settings: dict[str, Any] = {
            "base_url": f"{url}/api/v1",
            "headers": {"Authorization": f"Bearer {token}"} if token else {},
            "timeout": 60,  # a stream sends a keep-alive well within this
            **client_settings(url),
        }

    def call(self, method: str, path: str, body: object = None, **options: Any) -> Any:
        try:
            with httpx.Client(**self.settings) as client:
                response = client.request(method, path, json=body, **options)
            answer = response.json()
        except httpx.HTTPError as error:
            raise ServerTrouble(f"No answer from {self.url} ({error}). Check MEETINGROOM_URL.") from None
        except ValueError:
            raise ServerTrouble(f"{self.url} does not answer as Meeting Room. Check MEETINGROOM_URL.") from None
        if response.is_success:
            return answer
        detail = answer.get("detail", response.reason_phrase)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            unknown = f"MEETINGROOM_TOKEN: The server at {self.url} does not know this token."
            raise Unauthorized(unknown if self.settings["headers"] else detail)
        if response.status_code == httpx.codes.CONFLICT:
            raise Conflict(detail)
        raise Invalid(detail) if response.is_client_error else ServerTrouble(detail)

    async def post_retrying(self, path: str, body: BaseModel) -> Any:
        """Waits for a server that is down."""
        has_said_so = False
        while True:
            try:
                return await asyncio.to_thread(self.call, "POST", path, body.model_dump(mode="json"))
            except ServerTrouble:
                if not has_said_so:
                    say(f"Lost the server at {self.url}. Waiting for it.", "yellow")
                has_said_so = True
                await asyncio.sleep(RETRY_SECONDS)

    async def report(self, report: AgentReport) -> SeatStatus:
        return SeatStatus.model_validate(await self.post_retrying("/agents/report", report))
