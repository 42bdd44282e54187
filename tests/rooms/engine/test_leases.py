import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import UUID

import pytest
from django.db import connection
from django.utils import timezone

from meetingroom.lib.db.threads import in_database_retrying
from personas.providers.types import Usage
from rooms.actions.budget import CallCost
from rooms.actions.leases import LeaseLost, claim, due_sessions, locked_with_lease, read_snapshot
from rooms.actions.turns import Answer, Call, NotDue, open_attempt, post_answer
from rooms.engine.driver import advance
from rooms.models import Message, Session, Waiter
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import ParsedReply
from rooms.protocol.transcript import Marks
from rooms.record import read_record
from tests.scripted import Gate, Say
from tests.waiting import eventually


def first_turn(session):
    return read_record(Session.objects.get(pk=session["id"])).due[0]


def open_turn(lease, turn, concurrency):
    seen = Message.objects.filter(session=lease.session_id).exclude(number=None).count()
    return open_attempt(lease, Call(turn, "lab:alpha", concurrency, seen, CallCost(100, 1000, None)))


def answer(text):
    return Answer(ParsedReply(text, Marks()), Prompt("", (), "", 0), Usage(output_tokens=7), "", [], False)


def expire(session):
    Session.objects.filter(pk=session["id"]).update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_turn_that_outlasts_its_lease_is_run_once_however_many_drivers_try(api, provider, monkeypatch):
    monkeypatch.setattr("rooms.actions.leases.LEASE_TIME", timedelta(seconds=1))
    monkeypatch.setattr("rooms.engine.renewal.RENEW_SECONDS", 0.1)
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
    opened = open_turn(stale, turn, concurrency=1)
    assert due_sessions() == []
    expire(session)
    assert due_sessions() == [UUID(session["id"])]
    assert claim(session["id"])

    with pytest.raises(LeaseLost):
        post_answer(stale, opened.attempt, turn, answer("Late"))
    assert api.messages(session) == []


def test_a_providers_slots_are_counted_from_open_turns_under_live_leases(api):
    first, second = api.start(), api.start()
    lease = claim(second["id"])
    assert open_turn(claim(first["id"]), first_turn(first), concurrency=1)
    assert not open_turn(lease, first_turn(second), concurrency=1)
    expire(first)

    assert open_turn(lease, first_turn(second), concurrency=1)


def test_a_crash_of_our_own_pauses_the_session_instead_of_looping(api, monkeypatch):
    monkeypatch.setattr("rooms.engine.turn.fit", None)
    session = api.start()
    asyncio.run(advance(UUID(session["id"])))

    assert "Meeting Room itself failed" in api.read(session)["pause_reason"]
    assert due_sessions() == []


def test_a_slot_goes_to_whoever_has_waited_longest_unless_they_have_gone(api):
    busy, waiting, gone = sessions = [api.start() for _ in range(3)]
    leases = {session["id"]: claim(session["id"]) for session in sessions}

    def ask(session):
        return open_turn(leases[session["id"]], first_turn(session), concurrency=1)

    opened, turn = ask(busy), first_turn(busy)
    assert (ask(gone), ask(waiting)) == (None, None)
    post_answer(leases[busy["id"]], opened.attempt, turn, answer("Said."))
    assert (ask(busy), ask(waiting)) == (None, None)
    Waiter.objects.filter(seat=gone["seats"][0]["id"]).update(until=timezone.now() - timedelta(seconds=1))

    assert (ask(busy), bool(ask(waiting))) == (None, True)


def test_repeating_a_write_whose_commit_was_not_confirmed_doubles_nothing(api):
    session = api.start()
    lease, turn = claim(session["id"]), first_turn(session)
    open_turn(lease, turn, concurrency=1)
    opened = open_turn(lease, turn, concurrency=1)
    post_answer(lease, opened.attempt, turn, answer("Once."))
    with pytest.raises(NotDue):
        post_answer(lease, opened.attempt, turn, answer("Once."))

    assert (len(api.messages(session)), api.read(session)["usage"]["output_tokens"]) == (1, 7)


@pytest.mark.parametrize("scenario", ["roundtable", "debate", "deliberation"])
def test_the_record_that_a_driver_keeps_is_the_one_that_is_stored(api, scenario):
    session = api.start(scenario, rounds=2)
    lease = claim(session["id"])
    while due := read_snapshot(lease).record.due:
        opened = open_turn(lease, due[-1], concurrency=8)
        post_answer(lease, opened.attempt, due[-1], answer(f"Point {opened.seq}."))
        if opened.seq == 4 and scenario == "roundtable":
            api.ok("POST", f"/sessions/{session['id']}/seats/{session['seats'][1]['id']}/skip")
        assert read_snapshot(lease).record == read_record(Session.objects.get(pk=session["id"]))

    assert api.read(session)["end_reason"] == "completed"


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite cannot take a lock away.")
def test_a_driver_that_freezes_inside_a_transaction_loses_its_lock_and_then_its_lease(api):
    session = api.start()
    lease, frozen, thawed = claim(session["id"]), threading.Event(), threading.Event()
    expire(session)

    def write():
        with locked_with_lease(lease):
            frozen.set()
            thawed.wait(60)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(asyncio.run, in_database_retrying(write))
        frozen.wait(30)
        assert claim(session["id"]) is None
        eventually(lambda: claim(session["id"]))
        thawed.set()
        with pytest.raises(LeaseLost):
            writing.result(30)
