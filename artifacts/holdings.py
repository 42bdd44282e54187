"""Lists what a room's sessions left, and whose writing it is."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q

from artifacts.access import holding_decisions, rooms_open_to_all_readers_of
from artifacts.models import Artifact, Decision, Page, Revision, TaskEdit
from rooms.holdings import Holding, counted, named
from rooms.models import Room


def holdings_left_by(*, room: Room, **_: object) -> list[Holding]:
    return [*_decisions_and_tasks(room), *_pages(room)]


def _decisions_and_tasks(room: Room) -> Iterator[Holding]:
    here = Q(created_at__gte=room.created_at)  # an imported name may be someone else's
    if count := (decisions := Decision.objects.filter(session__room=room)).count():
        yield Holding(counted(count, "decision"), named(decisions.filter(here).values_list("by", flat=True)))
    known = holding_decisions(rooms_open_to_all_readers_of(room))
    for earlier in known.filter(successors__in=known.filter(session__room=room).values("pk")).exclude(
        session__room=room
    ):
        what = f"The superseding of the decision on “{earlier.session.topic}”, which then stands again"
        yield Holding(what, path=earlier.get_absolute_url())
    tasks = Artifact.objects.filter(session__room=room, kind=Artifact.Kind.TASK).exclude(state=Artifact.State.DISMISSED)
    if rows := list(tasks.values_list("state", "assignee__username")):
        editors = TaskEdit.objects.filter(here, task__in=tasks).values_list("by", flat=True)
        owed = [name for state, name in rows if state == Artifact.State.ACCEPTED]
        what = counted(len(rows), "task") + f", {len(owed):,} of them accepted and not done" * bool(owed)
        yield Holding(what, named([*editors, *owed]))


def _pages(room: Room) -> Iterator[Holding]:
    authors = defaultdict[int, list[str]](list)
    for page_id, author in Revision.objects.filter(page__room=room).values_list("page", "author"):
        authors[page_id].append(author)
    for page in room.pages.order_by("key"):
        what = f"The earlier revisions of “{page}”" if page.moved else f"The wiki page “{page}”"
        yield Holding(what, named(authors[page.pk]), page.get_absolute_url())
    given = Q(pk__in=room.pages.values("moved_to")) | Q(revisions__session__room=room)
    for page in Page.objects.filter(given, room=None).distinct().order_by("key"):
        yield Holding(f"“{page}”, in the team's wiki", path=page.get_absolute_url(), stays=True)
