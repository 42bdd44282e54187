"""What a seat was sent reads back exactly, whatever else happens in its room."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import UUID
from zipfile import ZipFile

import pytest
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from hypothesis import given
from hypothesis import strategies as st

from personas.providers.types import ChatMessage, ChatRequest
from rooms.actions import pieces
from rooms.actions.leases import Lease
from rooms.actions.pieces import Tree, cut, join, pack
from rooms.actions.sent import requests_for, store_request
from rooms.engine.sweep import Engine
from rooms.models import Message, Piece, Sent, Session
from tests.conftest import on_a_thread
from tests.scripted import use

ATOMS = st.sampled_from(["\n", "\n\n", "\r", "\0", "\ud800", "\udcff", "ÿþ☕", "L", "B", "x" * 800, "a line\n" * 400])
TEXTS = st.lists(ATOMS | st.text(), max_size=12).map("".join)
REQUESTS = st.lists(st.tuples(st.sampled_from(["system", "user", "tool call"]), TEXTS), max_size=8)
FILES = [{"name": "a.txt", "text": "\n".join(f"line {number}" for number in range(4000))}]


def paragraphs(count):
    chance = random.Random(1)
    return [chance.randbytes(500).hex() for _ in range(count)]


@given(st.lists(REQUESTS, max_size=4))
def test_any_texts_come_back_as_they_were(requests):
    stored, tree, expected = {}, Tree(), []
    for parts in [*requests, [part for each in requests for part in each]]:
        tree, new = cut(parts, tree)
        stored |= {digest: pack(piece) for digest, piece in new.items()}
        expected.append((tree.top, parts))

    assert [(top, join(top, lambda _: stored)) for top, _ in expected] == expected


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_a_window_that_slides_over_a_long_text_stores_little_more_than_what_is_new(gap):
    texts = paragraphs(2001)
    before, _ = cut([("user", gap.join(texts[:-1]))], Tree())
    tree, new = cut([("user", gap.join(texts[1:]))], before)

    assert len(tree.top) + sum(map(len, new.values())) < 5000


def test_text_that_repeats_itself_makes_few_pieces():
    for line in map(str, range(300)):
        tree, new = cut([("user", f"{line}\n" * 3000)], Tree())
        (leaves,) = tree.leaves.values()
        assert len(leaves) < 80
        assert len(new) < 10


def test_only_the_new_parts_of_a_request_are_cut(monkeypatch):
    parts, leaves, seen = [("user", text) for text in paragraphs(50)], pieces._leaves, []
    before, _ = cut(parts[:-1], Tree())
    monkeypatch.setattr(pieces, "_leaves", lambda *part: seen.append(part) or leaves(*part))
    cut(parts, before)

    assert seen == parts[-1:]


def everything():
    return {message.pk: requests_for(message) for message in Message.objects.all()}


def request_of(text):
    return ChatRequest("alpha", "System.", (ChatMessage("user", text),), 100, 1000)


def test_pieces_that_were_rolled_back_are_stored_again_and_a_huge_request_is_whole(api, engine):
    api.run("single")
    message, request = Message.objects.get(), request_of("\n\n".join(paragraphs(2500)))
    lease = Lease(message.session_id, message.session_id)
    with transaction.atomic():
        store_request(lease, message.attempt, request)
        transaction.set_rollback(True)
    store_request(lease, message.attempt, request)
    count = Piece.objects.count()
    store_request(Lease(message.session_id, message.session_id), message.attempt, request)  # as another driver

    assert [each.parts for each in requests_for(message)[1:]] == [request.parts()] * 2
    assert Piece.objects.count() == count


def test_a_request_outlasts_its_file_and_the_session_that_first_stored_its_words(api, engine):
    first = api.run("single", files=FILES, tools=[])
    later = api.run("single", room=first["room"], tools=[])
    before = requests_for(message := Message.objects.get(session=later["id"]))
    api.ok("DELETE", f"/files/{api.ok('GET', '/rooms/' + first['room'] + '/files')['items'][0]['id']}")
    Session.objects.filter(pk=first["id"]).delete()

    assert "| line 17\n" in before[0].parts[1][1]
    assert requests_for(message) == before


def test_a_deleted_room_takes_its_pieces_and_none_of_a_room_with_the_same_words(api, engine, provider):
    provider.script = lambda call: "The same."
    doomed, kept = api.run("single", files=FILES), api.run("single", files=FILES)
    before, count = requests_for(message := Message.objects.get(session=kept["id"])), Piece.objects.count()
    api.ok("DELETE", f"/rooms/{doomed['room']}")

    assert [str(room) for room in Piece.objects.values_list("room", flat=True)] == [kept["room"]] * (count // 2)
    assert Sent.objects.count() == 1
    assert requests_for(message) == before


@pytest.mark.long
def test_the_migration_goes_both_ways(api, provider):
    provider.queue = [use("read_file", path="a.txt", start=5, end=900)]
    with on_a_thread(Engine().run):
        session = api.run(rounds=3, files=FILES)
        api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 3}), "finished")
        api.run(rounds=3, files=FILES)
    before, latest = everything(), MigrationExecutor(connection).loader.graph.leaf_nodes()
    try:
        old = MigrationExecutor(connection).migrate([("rooms", "0004_fair_shares")]).apps.get_model("rooms", "Sent")
        then = replayed(old.objects.order_by("pk").values_list("seat", "attempt", "keeps", "adds"))
        assert old.objects.filter(keeps__gt=1).exists()
    finally:
        MigrationExecutor(connection).migrate(latest)

    assert everything() == before
    for message in Message.objects.filter(attempt__in=then):
        assert [each.parts for each in before[message.pk]] == then.pop(message.attempt_id)
    assert then == {}


def replayed(rows):
    """By attempt, as release 0.1.0 read them."""
    last, requests = {}, {}
    for seat, attempt, keeps, adds in rows:
        last[seat] = [*last.get(seat, [])[:keeps], *map(tuple, json.loads(adds) if isinstance(adds, str) else adds)]
        requests.setdefault(attempt, []).append(last[seat])
    return requests


@pytest.mark.long
def test_the_prompts_of_the_first_release_read_as_they_did(fresh, provider):
    ZipFile(Path(__file__).parents[2] / "releases" / "0.1.0.zip").extractall(fresh.folder)
    with closing(sqlite3.connect(fresh.home / "meetingroom.sqlite3")) as database, database:
        database.execute("UPDATE personas_provider SET base_url = ?", [provider.url])
        then = replayed(database.execute("SELECT seat_id, attempt_id, keeps, adds FROM rooms_sent ORDER BY id"))
        messages = database.execute("SELECT attempt_id, session_id, number FROM rooms_message WHERE number").fetchall()
    fresh.tokens["ada"] = json.loads((fresh.folder / "known.json").read_text())["token"]
    fresh.serve()
    messages = [each for each in messages if each[0] in then]

    assert len(messages) > 5
    for attempt, session, number in messages:
        now = fresh.api().ok("GET", f"/sessions/{UUID(session)}/messages/{number}/requests")["requests"]
        assert [[(part["role"], part["text"]) for part in each["parts"]] for each in now] == then[attempt]
