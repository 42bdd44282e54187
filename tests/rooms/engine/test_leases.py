import asyncio
from datetime import timedelta
from uuid import UUID

import pytest
from django.utils import timezone

from personas.providers.types import Usage
from rooms.actions.leases import LeaseLost, claim, due_sessions
from rooms.actions.turns import Answer, open_attempt, post_answer
from rooms.engine.driver import advance
from rooms.models import Session
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import Reply
from rooms.protocol.transcript import Marks
from rooms.record import read_record
from tests.scripted import Gate, Say


def first_turn(session):
    return read_record(Session.objects.get(pk=session["id"])).due[0]


def expire(session):
    Session.objects.filter(pk=session["id"]).update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_turn_that_outlasts_its_lease_is_run_once_however_many_drivers_try(api, provider, monkeypatch):
    monkeypatch.setattr("rooms.actions.leases.LEASE_TIME", timedelta(seconds=1))
    monkeypatch.setattr("rooms.engine.driver.RENEW_SECONDS", 0.1)
    provider.queue = [Say("Slow.", gate := Gate())]
    session = api.start(rounds=1)

    async def compete():
        drivers = []
        for _ in range(25):
            drivers.append(asyncio.create_task(advance(UUID(session["id"]))))
            await asyncio.sleep(0.1)
        gate.open()
        await asyncio.gather(*drivers)

    asyncio.run(compete())
    assert (len(provider.calls), len(api.messages(session))) == (2, 2)


def test_a_driver_that_lost_its_lease_cannot_post(api):
    session = api.start(rounds=1)
    stale, turn = claim(session["id"]), first_turn(session)
    opened = open_attempt(stale, turn, model="lab:alpha", concurrency=1)
    assert due_sessions() == []
    expire(session)
    assert due_sessions() == [UUID(session["id"])]
    assert claim(session["id"])

    with pytest.raises(LeaseLost):
        post_answer(
            stale, opened.attempt, turn, Answer(Reply("Late", Marks()), Prompt("", (), "", 0), Usage(), "", [], False)
        )
    assert api.messages(session) == []


def test_a_providers_slots_are_counted_from_open_turns_under_live_leases(api):
    first, second = api.start(), api.start()
    lease = claim(second["id"])
    assert open_attempt(claim(first["id"]), first_turn(first), model="lab:alpha", concurrency=1)
    assert not open_attempt(lease, first_turn(second), model="lab:alpha", concurrency=1)
    expire(first)

    assert open_attempt(lease, first_turn(second), model="lab:alpha", concurrency=1)


def test_a_crash_of_our_own_pauses_the_session_instead_of_looping(api, monkeypatch):
    monkeypatch.setattr("rooms.engine.turn.fit", None)
    session = api.start()
    asyncio.run(advance(UUID(session["id"])))

    assert "Meeting Room itself failed" in api.read(session)["pause_reason"]
    assert due_sessions() == []
