"""A session on a server, through its REST API."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from httpx_sse import aconnect_sse

from artifacts.bundle.files import files_of
from artifacts.bundle.shape import Record
from meetingroom.cli.client import Client, ServerTrouble
from meetingroom.cli.run.host import refuse_check_on_small_models
from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid, unknown
from rooms.documents.document import Upload
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.artifacts import ArtifactOut, DeliveryOut, OutcomeOut
from rooms.types.replies import AttachmentOut, Estimate, SessionOut
from rooms.types.requests import BossMessage, SessionRequest

RECONNECTS = 60  # a second apart: enough for the server to be restarted


class Remote:
    def __init__(self, server_url: str, token: str) -> None:
        self._client = Client(server_url, token)
        self._call = self._client.call

    def scenario(self, slug: str) -> ScenarioFile:
        sources = {item["slug"]: item["source"] for item in self._items("/scenarios")}
        if slug not in sources:
            raise Invalid(unknown("scenario", slug, sources), "scenario")
        return read_scenario(slug, sources[slug])

    def stage(self, upload: Upload) -> AttachmentOut:
        form = {"files": {"files": ("file", upload.data)}, "data": {"paths": json.dumps([upload.name])}}
        return AttachmentOut.model_validate(self._call("POST", "/attachments", timeout=300, **form))

    def estimate(self, request: SessionRequest) -> Estimate:
        return Estimate.model_validate(
            self._call("POST", "/sessions/estimate", request.model_dump(mode="json", exclude_unset=True))
        )

    def start(self, request: SessionRequest, *, check: bool) -> SessionOut:
        body = request.model_dump(mode="json", exclude_unset=True)
        say(self._call("POST", "/sessions/estimate", body)["text"], "dim")
        session = self._call("POST", "/sessions", body)
        self._path = f"/sessions/{session['id']}"
        try:
            # Only now is the server's default model known.
            refuse_check_on_small_models(seat["model"] or "" for seat in session["seats"] if check)
        except Invalid:
            self.steer("stop")
            raise
        return SessionOut.model_validate(session)

    @asynccontextmanager
    async def mcp_url(self) -> AsyncIterator[str]:
        yield f"{self._client.url}/mcp"

    async def report(self, token: str, report: AgentReport) -> SeatStatus:
        return await Client(self._client.url, token).report(report)

    async def frames(self) -> AsyncGenerator[dict[str, Any], None]:
        after = failures = 0
        async with httpx.AsyncClient(**self._client.settings) as client:
            while failures < RECONNECTS:
                try:
                    async with aconnect_sse(client, "GET", f"{self._path}/stream?after={after}") as source:
                        if source.response.is_client_error:
                            raise ServerTrouble("The session was deleted, or this token may no longer read it.")
                        source.response.raise_for_status()
                        failures = 0
                        async for event in source.aiter_sse():
                            if event.data:
                                frame = event.json()
                                after = frame.get("seq", after)
                                yield frame
                except httpx.HTTPError:
                    failures += 1
                    await asyncio.sleep(1)
        raise ServerTrouble(f"Lost the server at {self._client.url}. The session goes on when it is back.")

    def session(self) -> SessionOut:
        return SessionOut.model_validate(self._call("GET", self._path))

    def messages(self) -> list[dict[str, Any]]:
        return list(self._items(f"{self._path}/messages"))

    def outcome(self) -> OutcomeOut:
        return OutcomeOut.model_validate(self._call("GET", f"{self._path}/outcome"))

    def artifacts(self) -> list[ArtifactOut]:
        return [ArtifactOut.model_validate(each) for each in self._items(f"{self._path}/artifacts")]

    def deliveries(self) -> list[DeliveryOut]:
        return [DeliveryOut.model_validate(each) for each in self._items(f"{self._path}/deliveries")]

    def bundle(self) -> dict[str, bytes]:
        """The files are made here, so that no server chooses a path on this computer."""
        return files_of(Record.model_validate(self._call("GET", f"{self._path}/export.json")))

    async def run_jobs(self) -> None:
        await asyncio.Future()  # the server does

    def steer(self, action: str) -> None:
        self._call("POST", f"{self._path}/{action}")

    def say(self, message: BossMessage) -> None:
        self._call("POST", f"{self._path}/boss", message.model_dump())

    def add_rounds(self, count: int) -> None:
        self._call("POST", f"{self._path}/rounds", {"rounds": count})

    def overrule(self, objection: str, reason: str) -> None:
        self._call("POST", f"{self._path}/objections/{objection}/overrule", {"reason": reason})

    def skip_seat(self, seat: int) -> None:
        self._call("POST", f"{self._path}/seats/{seat}/skip")

    def change_model(self, seat: int, model: str) -> None:
        self._call("PATCH", f"{self._path}/seats/{seat}", {"model": model})

    def _items(self, path: str) -> Iterator[dict[str, Any]]:
        page = self._call("GET", path)
        yield from page["items"]
        while page["next"]:
            page = self._call("GET", f"{path}?{page['next'].partition('?')[2]}")  # the token goes to no other address
            yield from page["items"]
