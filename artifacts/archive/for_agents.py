"""The MCP tool with which an agent that has a member's API token searches the archive."""

from typing import Annotated

from pydantic import Field

from artifacts.archive.related import related_hits
from artifacts.archive.search import MOST_SHOWN, Hit, Search, hits, search
from meetingroom.lib.db.threads import in_slow_thread
from meetingroom.lib.validation import Line
from rooms.access import readable_rooms
from rooms.mcp.registry import Member
from rooms.mcp.results import Result, decision_result, first_that_fit
from rooms.types.agents import MOST_BYTES
from rooms.types.artifacts import DecisionOut

LONGEST_NOTE = 300


async def search_archive(
    member: Member,
    query: Annotated[Line, Field(min_length=1, max_length=500, description="Two or three words. All must match.")],
) -> Result:
    """Searches the team's decisions, sessions, tasks and wiki. Use it before you reopen a settled question. A
    decision outranks what its session advised."""

    def look() -> tuple[list[Result], str]:
        rooms, step = readable_rooms(member.user), "wait_for_result gives a session's whole result."
        if not (found := hits(search(member.user, Search(q=query))[:MOST_SHOWN], query, rooms)):
            found, step = related_hits(query, rooms), f"Nothing has all the words. These decisions have some. {step}"
        return [_hit_result(hit, member) for hit in found], step if found else "Nothing matches. Try fewer words."

    found, step = await in_slow_thread(look)
    return {"hits": first_that_fit(found, MOST_BYTES - 200), "next": step}


def _hit_result(hit: Hit, member: Member) -> Result:
    result: Result = {"kind": hit.kind, "title": hit.title}
    if decision := hit.decision:
        result["decision"] = decision_result(DecisionOut.model_validate(decision), LONGEST_NOTE)
        result |= {"superseded_by": str(decision.superseded_by)} if decision.superseded_by else {}
    result |= {"standing": hit.page.standing} if hit.page else {}
    session = hit.session
    return result | {
        "snippet": hit.snippet.text,
        "session_id": session and str(session.pk),
        "date": session and f"{session.created_at:%Y-%m-%d}",
        "verdict": (session and session.verdict) or None,
        "url": member.server_url + hit.path,
    }
