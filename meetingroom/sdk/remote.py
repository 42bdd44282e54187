"""Sessions on a server, through its REST API."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from urllib.parse import quote
from uuid import UUID, uuid4

from meetingroom.lib.errors import Invalid, NotFound, ServerError, Unauthorized, unknown
from meetingroom.sdk.connection import Connection
from meetingroom.sdk.host import Action
from meetingroom.sdk.session import Message, Session
from rooms.documents.document import Upload
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.artifacts import ArtifactOut, DeliveryOut, OutcomeOut
from rooms.types.events import Event
from rooms.types.replies import AttachmentOut, Estimate, ScenarioOut
from rooms.types.requests import BossMessage, SessionRequest

UPLOAD_SECONDS = 300


class RemoteHost:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._call, self._items = connection, connection.call, connection.items

    def scenarios(self) -> list[ScenarioOut]:
        return list(map(ScenarioOut.model_validate, self._items("/scenarios")))

    def scenario(self, slug: str) -> ScenarioOut:
        offered = {each.slug: each for each in self.scenarios()}
        if slug not in offered:
            raise Invalid(unknown("scenario", slug, offered), "scenario")
        return offered[slug]

    def attach(self, upload: Upload) -> AttachmentOut:
        form = {"files": {"files": ("file", upload.data)}, "data": {"paths": json.dumps([upload.name])}}
        return AttachmentOut.model_validate(self._call("POST", "/attachments", timeout=UPLOAD_SECONDS, **form))

    def estimate(self, request: SessionRequest) -> Estimate:
        body = request.model_dump(mode="json", exclude_unset=True)
        return Estimate.model_validate(self._call("POST", "/sessions/estimate", body))

    def start(self, request: SessionRequest) -> Session:
        body, once = request.model_dump(mode="json", exclude_unset=True), {"Idempotency-Key": str(uuid4())}
        return Session.model_validate(self._call("POST", "/sessions", body, headers=once, timeout=UPLOAD_SECONDS))

    async def events(self, session: UUID) -> AsyncGenerator[Event, None]:
        try:
            async with aclosing(self._connection.afollow(f"/sessions/{session}/stream", 0)) as events:
                async for event in events:
                    yield event
        except (NotFound, Unauthorized):
            raise ServerError("The session was deleted, or this token may no longer read it.") from None

    def session(self, session: UUID) -> Session:
        return Session.model_validate(self._call("GET", f"/sessions/{session}"))

    def messages(self, session: UUID) -> list[Message]:
        return list(map(Message.model_validate, self._items(f"/sessions/{session}/messages")))

    def outcome(self, session: UUID) -> OutcomeOut:
        return OutcomeOut.model_validate(self._call("GET", f"/sessions/{session}/outcome"))

    def artifacts(self, session: UUID) -> list[ArtifactOut]:
        return list(map(ArtifactOut.model_validate, self._items(f"/sessions/{session}/artifacts")))

    def deliveries(self, session: UUID) -> list[DeliveryOut]:
        return list(map(DeliveryOut.model_validate, self._items(f"/sessions/{session}/deliveries")))

    def record(self, session: UUID) -> bytes:
        return self._connection.send("GET", f"/sessions/{session}/export.json").content

    def steer(self, session: UUID, action: Action) -> None:
        self._call("POST", f"/sessions/{session}/{action}")

    def say(self, session: UUID, message: BossMessage) -> None:
        self._call("POST", f"/sessions/{session}/boss", message.model_dump())

    def add_rounds(self, session: UUID, count: int) -> None:
        self._call("POST", f"/sessions/{session}/rounds", {"rounds": count})

    def overrule(self, session: UUID, objection: str, reason: str) -> None:
        self._call("POST", f"/sessions/{session}/objections/{quote(objection, safe='')}/overrule", {"reason": reason})

    def skip_seat(self, session: UUID, seat: int) -> None:
        self._call("POST", f"/sessions/{session}/seats/{seat:d}/skip")

    def change_model(self, session: UUID, seat: int, model: str) -> None:
        self._call("PATCH", f"/sessions/{session}/seats/{seat:d}", {"model": model})

    @asynccontextmanager
    async def mcp_url(self) -> AsyncIterator[str]:
        yield f"{self._connection.url}/mcp"

    async def report(self, token: str, tell: Callable[[str], None], report: AgentReport) -> SeatStatus:
        return await Connection(self._connection.url, token).report(report, tell)

    async def run_jobs(self, session: UUID) -> None:
        await asyncio.Future()  # the server does
