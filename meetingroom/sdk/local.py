"""Sessions that this process drives by itself, with no server. Import it only once the home is prepared."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from uuid import UUID

from artifacts.bundle.dump import dump
from artifacts.bundle.files import as_json
from artifacts.delivery.config import current_sinks
from artifacts.extraction.actions import claim_extractions_first
from artifacts.runner import JobRunner
from artifacts.serialisers import artifact_out, delivery_out, outcome_out
from meetingroom.config import read_config
from meetingroom.lib.config_file import read_config_file
from meetingroom.lib.db.threads import in_database_retrying
from meetingroom.lib.tasks import until_one_ends
from meetingroom.metrics.storing import store_counts_regularly
from meetingroom.sdk.host import Action
from meetingroom.sdk.session import Message, Session
from personas.providers import local
from rooms import models
from rooms.actions import direction, files, steering
from rooms.actions.agents import handle_report, with_first_tokens
from rooms.actions.leases import Lease
from rooms.actions.plain import STEERING_ACTIONS
from rooms.actions.start import start_as_operator
from rooms.documents.document import Upload
from rooms.engine.driver import advance, drive
from rooms.engine.sweep import SWEEP_SECONDS
from rooms.live.frames import Audience
from rooms.live.hub import hub
from rooms.planning.estimate import estimate_of
from rooms.planning.plan import plan_session
from rooms.planning.scenario_files import scenario_out
from rooms.planning.scenarios import scenario_named
from rooms.serialisers import attachment_out, message_out, session_out
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.artifacts import ArtifactOut, DeliveryOut, OutcomeOut
from rooms.types.events import Event, parse_event
from rooms.types.replies import AttachmentOut, Estimate, ScenarioOut
from rooms.types.requests import BossMessage, SessionRequest


class LocalHost:
    def __init__(self) -> None:
        self._config = read_config()
        self._leases: dict[UUID, Lease] = {}
        read_config_file()
        claim_extractions_first()

    def scenario(self, slug: str) -> ScenarioOut:
        return scenario_out(scenario_named(slug))

    def attach(self, upload: Upload) -> AttachmentOut:
        return attachment_out(files.stage([upload], owner=None))

    def estimate(self, request: SessionRequest) -> Estimate:
        estimate = estimate_of(plan_session(request, user=None), request.files)
        if request.deliver and not current_sinks():
            estimate.notices.append(f"There is no sink to deliver to. Name one in {self._config.home / 'config.toml'}.")
        return estimate

    def start(self, request: SessionRequest) -> Session:
        lease = start_as_operator(request)
        self._leases[lease.session_id] = lease
        with_first_tokens(session := self.session(lease.session_id), holder=None)
        return session

    async def events(self, session: UUID) -> AsyncGenerator[Event, None]:
        driver = asyncio.create_task(self._drive(session))
        try:
            async with aclosing(hub.follow(session, 0, Audience.PROGRAM)) as frames:
                async for frame in frames:
                    yield parse_event(frame.data)
        finally:
            driver.cancel()
            await asyncio.wait([driver])

    async def _drive(self, session: UUID) -> None:
        await drive(self._leases.pop(session), through_pauses=True)
        while True:  # the lease was lost, to a laptop's sleep perhaps, and no server may be there to go on
            await asyncio.sleep(SWEEP_SECONDS)
            await advance(session)

    def session(self, session: UUID) -> Session:
        return Session(**dict(session_out(_row(session), self._config.server_url)))

    def messages(self, session: UUID) -> list[Message]:
        rows = _row(session).messages.exclude(number=None).select_related("seat", "attempt").order_by("number")
        return [Message(**dict(message_out(row))) for row in rows]

    def outcome(self, session: UUID) -> OutcomeOut:
        return outcome_out(_row(session), models.Room.objects.all())

    def artifacts(self, session: UUID) -> list[ArtifactOut]:
        return list(map(artifact_out, _row(session).artifacts.order_by("pk")))

    def deliveries(self, session: UUID) -> list[DeliveryOut]:
        return list(map(delivery_out, _row(session).deliveries.all()))

    def record(self, session: UUID) -> bytes:
        return as_json(dump(_row(session))).encode()

    def steer(self, session: UUID, action: Action) -> None:
        STEERING_ACTIONS[action](session, None)

    def say(self, session: UUID, message: BossMessage) -> None:
        direction.send_boss_message(session, message, by=None)

    def add_rounds(self, session: UUID, count: int) -> None:
        steering.add_rounds(session, count, by=None)

    def overrule(self, session: UUID, objection: str, reason: str) -> None:
        steering.overrule(session, objection, reason, by=None)

    def skip_seat(self, session: UUID, seat: int) -> None:
        steering.skip_seat(_row(session).seats.get(pk=seat), by=None)

    def change_model(self, session: UUID, seat: int, model: str) -> None:
        steering.change_model(_row(session).seats.get(pk=seat), model, by=None)

    def mcp_url(self) -> AbstractAsyncContextManager[str]:
        from rooms.mcp.loopback import mcp_on_loopback  # slow to import, and few sessions have agents

        return mcp_on_loopback()

    async def report(self, token: str, tell: Callable[[str], None], report: AgentReport) -> SeatStatus:
        return await in_database_retrying(handle_report, token, report)

    async def run_jobs(self, session: UUID) -> None:
        try:
            await until_one_ends(JobRunner(only=session).run(), store_counts_regularly())
        finally:
            local.stop()


def _row(session: UUID) -> models.Session:
    return models.Session.objects.get(pk=session)
