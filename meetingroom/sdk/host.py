"""What `run`, in Python and on the command line, needs of the place where a session runs."""

from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Literal, Protocol
from uuid import UUID

from meetingroom.sdk.session import Message, Session
from rooms.documents.document import Upload
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.artifacts import ArtifactOut, DeliveryOut, OutcomeOut
from rooms.types.events import Event
from rooms.types.replies import AttachmentOut, Estimate, ScenarioOut
from rooms.types.requests import BossMessage, SessionRequest

Action = Literal["pause", "resume", "step", "wrap-up", "stop", "cso"]


class Host(Protocol):
    """This process, or a server. The methods that are not coroutines block."""

    def scenario(self, slug: str) -> ScenarioOut: ...

    def attach(self, upload: Upload) -> AttachmentOut: ...

    def estimate(self, request: SessionRequest) -> Estimate: ...

    def start(self, request: SessionRequest) -> Session:
        """Starts a session. Its agent seats have their tokens."""

    def events(self, session: UUID) -> AsyncGenerator[Event, None]:
        """Yields its events from the first. A session in this process runs only while they are read."""

    def session(self, session: UUID) -> Session: ...

    def messages(self, session: UUID) -> list[Message]: ...

    def outcome(self, session: UUID) -> OutcomeOut: ...

    def artifacts(self, session: UUID) -> list[ArtifactOut]: ...

    def deliveries(self, session: UUID) -> list[DeliveryOut]: ...

    def record(self, session: UUID) -> bytes:
        """Returns its `export.json`."""

    def steer(self, session: UUID, action: Action) -> None: ...

    def say(self, session: UUID, message: BossMessage) -> None: ...

    def add_rounds(self, session: UUID, count: int) -> None: ...

    def overrule(self, session: UUID, objection: str, reason: str) -> None: ...

    def skip_seat(self, session: UUID, seat: int) -> None: ...

    def change_model(self, session: UUID, seat: int, model: str) -> None: ...

    def mcp_url(self) -> AbstractAsyncContextManager[str]:
        """Gives the address at which agents take their seats."""

    async def report(self, token: str, tell: Callable[[str], None], report: AgentReport) -> SeatStatus: ...

    async def run_jobs(self, session: UUID) -> None:
        """Sees to its extraction and its deliveries, until it is cancelled."""
