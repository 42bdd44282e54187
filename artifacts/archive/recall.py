"""The tool by which seats recall earlier decisions."""

from typing import Annotated

from pydantic import Field

from artifacts.access import rooms_open_to_all_readers_of
from artifacts.archive.search import Hit, entries_within, hits, ranked
from artifacts.briefing import describe
from artifacts.models import Artifact, Decision, Entry
from meetingroom.lib.validation import Line
from meetingroom.lib.wording import words
from rooms.models import Room, Session
from rooms.protocol.lines import quote
from rooms.tools.registry import Desk, tool_with
from rooms.types.states import Visibility

MOST_RECALLED = 5


@tool_with(reach="The decisions and results of earlier sessions that all of this room's readers may read.")
def search_archive(
    desk: Desk, query: Annotated[Line, Field(min_length=1, max_length=300, description="Two or three key words.")]
) -> str:
    """Finds the team's earlier questions that have all these words: what the team decided, and what was advised."""
    room = Room.objects.get(sessions=desk.session)
    rooms = rooms_open_to_all_readers_of(room)
    # A published session's notes and tasks are not public, so they are kept from a room whose transcript may be.
    is_public = room.visibility == Visibility.PUBLIC
    entries = entries_within(rooms).filter(kind__in=[Entry.Kind.OUTCOME, Entry.Kind.DECISION])
    entries = entries.filter(session__published=True, kind=Entry.Kind.OUTCOME) if is_public else entries
    by_session = {hit.session: hit for hit in hits(ranked(entries, query)[: 2 * MOST_RECALLED], query, rooms)}
    found = sorted(by_session.values(), key=_weight)[:MOST_RECALLED]
    size = desk.max_tokens * 3 // max(len(found), 1)
    described = (_describe(hit.session, hit.decision, size, in_public=is_public) for hit in found if hit.session)
    return "\n\n".join(described) or "Nothing matches. Try fewer words."


def _weight(hit: Hit) -> tuple[bool, bool]:
    return hit.decision is None, bool(hit.decision and hit.decision.superseded_by)


def _describe(session: Session, decision: Decision | None, size: int, *, in_public: bool) -> str:
    tasks = session.artifacts.filter(kind=Artifact.Kind.TASK, state=Artifact.State.ACCEPTED).order_by("pk")
    if decision and in_public:
        decision.note, decision.by, decision.revisit_on = "", "a person", None
    verdict = f" ({words(session.verdict)})" if session.verdict else ""
    fate = {"rejected": ", and the team rejected", "amended": ", before the team's changes"}
    advised = f"What the seats advised{verdict}{fate.get(decision.choice, '') if decision else ''}:"
    decided = describe(session, decision, () if in_public else list(tasks))
    whole = f"An earlier session, of {session.created_at:%Y-%m-%d}. {decided}\n{advised}\n{quote(session.result)}"
    shown = whole.encode()[: max(size - 10, 0)].decode(errors="ignore")
    return shown + " …" * (shown != whole)
