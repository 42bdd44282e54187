"""Stays with a session from its start to its end. However that ends, the session does not run on unwatched."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any
from uuid import UUID

from meetingroom.lib.errors import Error
from meetingroom.lib.tasks import until_one_ends
from meetingroom.sdk.agents import agents_seated
from meetingroom.sdk.host import Host
from meetingroom.sdk.session import Session
from rooms.types.events import Event, SessionFinished
from rooms.types.requests import SessionRequest

POLL_SECONDS = 0.1, 1  # at first, and at most
JOB_SECONDS = 300  # as long as a delivery waits for an extraction

OnEvent = Callable[[Event], object]


async def run_session(
    host: Host, request: SessionRequest, on_event: OnEvent, tell: Callable[[str], None], *, waits_for_jobs: bool
) -> Session:
    """Starts a session, and returns it with its messages once it has finished. Cancelling this stops it."""

    async def watch(started: Session) -> None:
        async with agents_seated(host, started.seats, None, tell), aclosing(host.events(started.id)) as events:
            async for event in events:
                on_event(event)
                if isinstance(event, SessionFinished):
                    break
        if waits_for_jobs:
            await wait_for_jobs(host, started.id)

    starting = asyncio.ensure_future(asyncio.to_thread(host.start, request))
    try:
        started = await asyncio.shield(starting)  # a start cannot be called off, so it is stopped afterwards
        await until_one_ends(watch(started), host.run_jobs(started.id))
    except BaseException:
        with suppress(Error):
            await asyncio.to_thread(host.steer, (await starting).id, "stop")
        raise
    return await asyncio.to_thread(with_messages, host, started.id)


def with_messages(host: Host, session: UUID) -> Session:
    return host.session(session).model_copy(update={"messages": host.messages(session)})


def in_full(host: Host, session: Session) -> dict[str, Any]:
    """Returns what `--json` prints: the session with its messages, its answer, and what extraction has made of it."""
    extraction = host.outcome(session.id).extraction
    return {
        **session.model_dump(mode="json"),
        "answer": session.answer,
        "headline": (extraction and extraction.headline) or None,
        "tasks": [each.model_dump(mode="json") for each in host.artifacts(session.id) if each.kind == "task"],
    }


def is_extracting(host: Host, session: UUID) -> bool:
    return (extraction := host.outcome(session).extraction) is not None and extraction.state == "pending"


def _is_delivering(host: Host, session: UUID) -> bool:
    return any(each.state in ("held", "pending") and not each.replies for each in host.deliveries(session))


async def wait_for_jobs(host: Host, session: UUID) -> None:
    """Waits for a finished session's extraction, and then for one try at each delivery."""
    for is_busy in (is_extracting, _is_delivering):
        pause = POLL_SECONDS[0]
        with suppress(TimeoutError):
            async with asyncio.timeout(JOB_SECONDS):
                while await asyncio.to_thread(is_busy, host, session):  # noqa: ASYNC110
                    await asyncio.sleep(pause := min(pause * 1.2, POLL_SECONDS[1]))
