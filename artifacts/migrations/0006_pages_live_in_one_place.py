"""Gives each wiki page one place to live, so that everyone reads exactly the revisions that they read before.

A revision could be read by whoever could read its own room and the rooms of all revisions before it. So a page is split
wherever that set of readers narrows, and each part goes to a place that has just those readers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db import migrations

from artifacts.wiki import LINK, key_of

Readers = frozenset[int | None] | None  # None is the whole team


@dataclass
class Part:
    readers: Readers
    rooms: list[Any]  # all that its text may have come from
    revisions: list[Any] = field(default_factory=list)


def readers_of(room: Any) -> Readers:
    if room.visibility != "private":
        return None
    return frozenset({room.owner_id, *room.memberships.values_list("user", flat=True)})


def parts_of(page: Any) -> list[Part]:
    parts: list[Part] = []
    rooms: list[Any] = []
    readers: Readers = None
    for revision in page.revisions.select_related("session__room").order_by("pk"):
        if (room := revision.session.room) not in rooms:
            rooms = [*rooms, room]
            if (own := readers_of(room)) is not None:
                readers = own if readers is None else readers & own
        if not parts or parts[-1].readers != readers:
            parts.append(Part(readers, rooms))
        parts[-1].rooms = rooms
        parts[-1].revisions.append(revision)
    return parts


class Mover:
    def __init__(self, apps: Any) -> None:
        self.pages, self.rooms = apps.get_model("artifacts", "Page").objects, apps.get_model("rooms", "Room").objects
        self.holders: dict[tuple[Readers, int | None], Any] = {}

    def settle(self, page: Any) -> Iterator[Any]:
        """Settles one page, and yields the sessions' texts that are left without one."""
        texts = list(page.artifacts.select_related("session").exclude(state="dismissed").order_by("pk"))
        homes: list[tuple[Any, Part]] = []
        for part in parts_of(page):
            home = self.pages.create(title=page.title, key=page.key) if homes else page
            home.room = self.place_for(part)
            home.session = next((each.session for each in part.revisions if each.session.room == home.room), None)
            home.adopted_at = max((each.created_at for each in part.revisions if each.author), default=None)
            home.save()
            home.revisions.add(*part.revisions)
            homes.append((home, part))
        if not homes:
            page.delete()
        yield from (text for text in texts if not self.relink(text, homes))

    def relink(self, text: Any, homes: list[tuple[Any, Part]]) -> bool:
        """Links a text to the part that it was written into, or else to the last one if its room may add to that."""
        wrote = [
            (home, part)
            for home, part in homes
            if text.state == "accepted" and any(each.session == text.session for each in part.revisions)
        ]
        for home, part in (wrote or homes)[-1:]:
            is_its_own = home.room_id in (None, text.session.room_id)
            if is_its_own and text.state == "accepted":
                text.content = part.revisions[-1].content
            if wrote or is_its_own:
                text.page = home
                text.save()
                return True
        return False

    def place_for(self, part: Part) -> Any:
        private = [room for room in part.rooms if room.visibility == "private"]
        if len(places := private or part.rooms) == 1:
            return places[0]
        # Several rooms wrote it, so no one of them may take it along when it is shared or deleted.
        return self.holder_for(part.readers, private) if part.readers is not None else None

    def holder_for(self, readers: frozenset[int | None], rooms: list[Any]) -> Any:
        """Returns a private room with no session, for the pages that just these people read."""
        people = sorted(filter(None, readers))
        owner = next((room.owner_id for room in rooms if room.owner_id in people), next(iter(people), None))
        if (readers, owner) not in self.holders:
            self.holders[readers, owner] = self.rooms.create(owner_id=owner, title="Wiki pages from several rooms")
        holder = self.holders[readers, owner]
        for person in set(people) - {owner}:
            steers = any(room.owner_id == person or room.memberships.filter(user=person, steers=True) for room in rooms)
            holder.memberships.update_or_create(user_id=person, defaults={"steers": True} if steers else {})
        return holder

    def start_page(self, text: Any) -> None:
        """Gives a text that was meant for another room's page a place in its own."""
        room, key = text.session.room_id, key_of(text.title)
        text.page, text.state = self.pages.filter(room=room, key=key).first(), "proposed"
        if text.page is None:
            text.page = self.pages.create(room_id=room, session=text.session, title=text.title, key=key)
            links = "\n".join(["", *dict.fromkeys(map(key_of, LINK.findall(text.content))), ""])
            text.page.revisions.create(session=text.session, content=text.content, sources=text.sources, links=links)
            text.state = "accepted"
        text.save()


def settle_pages(apps: Any, _editor: Any) -> None:
    mover = Mover(apps)
    for text in [text for page in list(mover.pages.order_by("pk")) for text in mover.settle(page)]:
        mover.start_page(text)


class Migration(migrations.Migration):
    dependencies = [("artifacts", "0005_decisions")]
    operations = [migrations.RunPython(settle_pages, migrations.RunPython.noop)]
