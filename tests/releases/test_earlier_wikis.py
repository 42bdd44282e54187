"""Random wikis, as release 0.1.0 stored them: after the upgrade, everyone reads what they read before, and no more."""

import random
from collections import defaultdict

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from artifacts.access import revisions_within
from artifacts.archive.search import Search, hits, search
from artifacts.models import Artifact, Revision
from meetingroom.accounts.models import User
from rooms.access import readable_rooms
from rooms.models import Room

BEFORE = [("artifacts", "0004_erase_what_was_deleted"), ("rooms", "0012_standing")]


@pytest.fixture
def earlier_models(transactional_db):
    (executor := MigrationExecutor(connection)).migrate(BEFORE)
    yield executor.loader.project_state(BEFORE).apps.get_model
    upgrade()


def upgrade():
    (executor := MigrationExecutor(connection)).migrate(executor.loader.graph.leaf_nodes())


def fill(model, chance):
    """Returns the words that each user could read. A revision repeats some of the one before, as edits do."""
    users = [model("accounts.User").objects.create(username=name) for name in "abcd"]
    sessions, readers = [], {}
    for _ in range(12):
        visibility = chance.choice(["private", "private", "private", "team", "public"])
        owner, *members = chance.sample(users, chance.randint(1, 3))
        room = model("rooms.Room").objects.create(owner=owner, visibility=visibility, title="Room")
        for member in members:
            room.memberships.create(user=member, steers=chance.random() < 0.5)
        readers[room.pk] = {each.username for each in ([owner, *members] if visibility == "private" else users)}
        set_up = {"topic": "C# or C++?", "rounds": 1, "max_words": 9, "blind_first": False, "pauses_on_failure": True}
        sessions += [room.sessions.create(position=position, brief="Okapi", **set_up) for position in (1, 2)]
    could_read, revisions = defaultdict(set), defaultdict(set)
    for number in range(120):
        page = model("artifacts.Page").objects.create(title=f"Page {number % 40}", key=f"page {number % 40}")
        allowed, words, session = set("abcd"), [], None
        for step, source in enumerate(chance.sample(sessions, chance.randint(1, 6))):
            word, act = f"w{number}x{step}", chance.choice(["edit", "accept", "accept", "propose"]) if step else "start"
            if act != "edit":
                state = "proposed" if act == "propose" else "accepted"
                source.artifacts.create(kind="wiki", title=page.title, content=word, state=state, page=page)
                for name in readers[source.room_id]:
                    could_read[name].add(word)
            if act != "propose":
                session = session if act == "edit" else source
                words = [each for each in words if chance.random() < 0.8] + [word]
                revision = page.revisions.create(session=session, content=" ".join(words), author="a" * bool(step))
                allowed &= readers[session.room_id]
                for name in allowed:
                    could_read[name].update(words)
                    revisions[name].add(revision.pk)
    sessions[0].decisions.create(choice="rejected", note="Zebra", by="a")
    model("artifacts.Entry").objects.create(session=sessions[0], kind="topic", terms="c or c")
    return could_read, revisions, sessions[0]


def test_nobody_loses_text_and_nobody_gains_sight_of_any(earlier_models, fault_seed):
    could_read, revisions, decided = fill(earlier_models, random.Random(fault_seed))
    stored = dict(earlier_models("artifacts.Revision").objects.values_list("pk", "content"))
    proposed = list(earlier_models("artifacts.Artifact").objects.filter(state="proposed").values_list("pk", "content"))
    upgrade()

    assert dict(Revision.objects.filter(pk__in=stored).values_list("pk", "content")) == stored
    assert all(Artifact.objects.get(pk=id_, page__isnull=False).content == content for id_, content in proposed)
    assert Room.objects.filter(sessions=None).exclude(owner=None).exists()
    assert Revision.objects.filter(page__room=None).exists()
    for user in User.objects.all():
        rooms = readable_rooms(user)
        now = dict(revisions_within(rooms).values_list("pk", "content"))
        texts = [*now.values(), *Artifact.objects.filter(session__room__in=rooms).values_list("content", flat=True)]
        assert now.keys() & stored.keys() == revisions[user.username]
        assert set(" ".join(texts).split()) <= could_read[user.username]
        ids = search(user, Search(q="page"))
        found = {hit.page.pk for hit in hits(ids, "page", rooms)}
        assert found == set(revisions_within(rooms).values_list("page", flat=True))

    owner = User.objects.get(pk=decided.room.owner_id)
    queries = ("zebra", "okapi", "c#", "c")
    kinds = [
        [hit.kind for hit in hits(search(owner, Search(q=q, room=decided.room_id)), q, readable_rooms(owner))]
        for q in queries
    ]
    assert kinds == [["decision"], ["brief", "brief"], ["decision", "topic"], []]
    assert Room.objects.get(pk=decided.room_id).sessions.get(position=1).decision["note"] == "Zebra"
