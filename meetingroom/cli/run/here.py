"""A session that this process drives by itself, with no server."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any

from django.conf import settings

from artifacts.bundle.dump import dump
from artifacts.bundle.files import files_of
from artifacts.delivery.config import current_sinks, read_config_file
from artifacts.extraction.actions import claim_extractions_first
from artifacts.models import Artifact, Delivery
from artifacts.runner import JobRunner
from artifacts.serialisers import artifact_out, delivery_out, outcome_out
from meetingroom.cli.run.host import refuse_check_on_small_models
from meetingroom.cli.terminal import say
from meetingroom.lib.db.threads import in_database_retrying
from personas.directory import local_notice
from personas.providers import local
from rooms.actions import direction, files, steering
from rooms.actions.agents import handle_report, with_first_tokens
from rooms.actions.plain import PLAIN_ACTIONS
from rooms.actions.start import start_leased
from rooms.documents.document import Upload
from rooms.engine.driver import advance, drive
from rooms.engine.sweep import SWEEP_SECONDS
from rooms.live.frames import Audience
from rooms.live.hub import hub
from rooms.models import Message, Seat, Session
from rooms.planning.estimate import estimate_of
from rooms.planning.plan import plan_session
from rooms.planning.scenario_files import ScenarioFile
from rooms.planning.scenarios import scenario_named
from rooms.serialisers import attachment_out, message_out, session_out
from rooms.types.agents import AgentReport, SeatStatus
from rooms.types.artifacts import ArtifactOut, DeliveryOut, OutcomeOut
from rooms.types.replies import AttachmentOut, Estimate, SessionOut
from rooms.types.requests import BossMessage, SessionRequest


class Here:
    def __init__(self, server_url: str) -> None:
        self._server_url = server_url
        read_config_file()
        claim_extractions_first()

    def scenario(self, slug: str) -> ScenarioFile:
        return scenario_named(slug)

    def stage(self, upload: Upload) -> AttachmentOut:
        return attachment_out(files.stage([upload], owner=None))

    def estimate(self, request: SessionRequest) -> Estimate:
        return estimate_of(plan_session(request, user=None))

    def start(self, request: SessionRequest, *, check: bool) -> SessionOut:
        plan = plan_session(request, user=None)
        if request.deliver and not current_sinks():
            say(f"There is no sink to deliver to. Name one in {settings.HOME / 'config.toml'}.", "yellow")
        if check:
            refuse_check_on_small_models(plan.models)
        for notice in filter(None, map(local_notice, plan.models)):
            say(notice, "yellow")
        say(estimate_of(plan).text, "dim")
        self._lease = start_leased(plan)
        self._id = self._lease.session_id
        return with_first_tokens(self.session(), holder=None)

    def mcp_url(self) -> AbstractAsyncContextManager[str]:
        from rooms.mcp.loopback import mcp_on_loopback

        return mcp_on_loopback()

    async def report(self, token: str, report: AgentReport) -> SeatStatus:
        return await in_database_retrying(handle_report, token, report)

    async def frames(self) -> AsyncGenerator[dict[str, Any], None]:
        driver = asyncio.create_task(self._drive())
        try:
            async with aclosing(hub.follow(self._id, 0, Audience.PROGRAM)) as frames:
                async for frame in frames:
                    yield frame.data
        finally:
            driver.cancel()
            await asyncio.wait([driver])

    async def _drive(self) -> None:
        await drive(self._lease, through_pauses=True)
        while True:  # the lease was lost, to a laptop's sleep perhaps, and no server may be there to go on
            await asyncio.sleep(SWEEP_SECONDS)
            await advance(self._id)

    def session(self) -> SessionOut:
        return session_out(Session.objects.get(pk=self._id), self._server_url)

    def messages(self) -> list[dict[str, Any]]:
        rows = Message.objects.filter(session=self._id).select_related("seat", "attempt").order_by("number")
        return [message_out(row).model_dump(mode="json") for row in rows]

    def outcome(self) -> OutcomeOut:
        return outcome_out(Session.objects.get(pk=self._id))

    def artifacts(self) -> list[ArtifactOut]:
        return [artifact_out(each) for each in Artifact.objects.filter(session=self._id).order_by("pk")]

    def deliveries(self) -> list[DeliveryOut]:
        return [delivery_out(each) for each in Delivery.objects.filter(session=self._id)]

    def bundle(self) -> dict[str, bytes]:
        return files_of(dump(Session.objects.get(pk=self._id)))

    async def run_jobs(self) -> None:
        try:
            await JobRunner(only=self._id).run()
        finally:
            local.stop()

    def steer(self, action: str) -> None:
        PLAIN_ACTIONS[action](self._id, None)

    def say(self, message: BossMessage) -> None:
        direction.send_boss_message(self._id, message, by=None)

    def add_rounds(self, count: int) -> None:
        steering.add_rounds(self._id, count, by=None)

    def overrule(self, objection: str, reason: str) -> None:
        steering.overrule(self._id, objection, reason, by=None)

    def skip_seat(self, seat: int) -> None:
        steering.skip_seat(Seat.objects.get(pk=seat), by=None)

    def change_model(self, seat: int, model: str) -> None:
        steering.change_model(Seat.objects.get(pk=seat), model, by=None)
