"""The tool by which seats recall earlier decisions."""

from typing import Annotated

from pydantic import Field

from artifacts.access import rooms_open_to_all_readers_of
from artifacts.archive.search import entries_within, hits, ranked
from artifacts.models import Entry
from meetingroom.lib.validation import Line
from rooms.models import Room, Session
from rooms.protocol.lines import quote
from rooms.tools.registry import Desk, tool_with
from rooms.types.states import Visibility

MOST_RECALLED = 5


@tool_with(reach="The results of earlier sessions that all of this room's readers may read.")
def search_archive(
    desk: Desk, query: Annotated[Line, Field(min_length=1, max_length=300, description="Two or three key words.")]
) -> str:
    """Finds the results of the team's earlier sessions that have all these words, and what was decided about each."""
    room = Room.objects.get(sessions=desk.session)
    outcomes = entries_within(rooms_open_to_all_readers_of(room)).filter(kind=Entry.Kind.OUTCOME)
    if room.visibility == Visibility.PUBLIC:
        outcomes = outcomes.filter(session__published=True)
    found = hits(ranked(outcomes, query)[:MOST_RECALLED], query)
    return (
        "\n\n".join(_describe_session(hit.session, desk.max_tokens * 3 // len(found)) for hit in found)
        or "Nothing matches. Try fewer words."
    )


def _describe_session(session: Session, size: int) -> str:
    decision = session.decisions.last()
    decided = f"{decision.get_choice_display().lower()} by a person" if decision else "no person has decided on it"
    facts = filter(None, [f"{session.created_at:%Y-%m-%d}", session.verdict.replace("_", " "), decided])
    whole = quote("\n".join(filter(None, [session.topic, decision.note if decision else "", session.result])))
    shown = whole.encode()[: max(size - 120, 0)].decode(errors="ignore")
    return f"An earlier session ({'; '.join(facts)}):\n{shown}{' …' * (shown != whole)}"
