"""The MCP tool with which an agent that has a member's API token searches the archive."""

from typing import Annotated

from pydantic import Field

from artifacts.archive.search import MOST_SHOWN, Hit, Search, hits, search
from meetingroom.lib.db.threads import in_slow_thread
from meetingroom.lib.validation import Line
from rooms.mcp.registry import Member
from rooms.mcp.results import Result, first_that_fit
from rooms.types.agents import MOST_BYTES


async def search_archive(
    member: Member,
    query: Annotated[Line, Field(min_length=1, max_length=500, description="Two or three words. All must match.")],
) -> Result:
    """Searches the team's earlier sessions, results, tasks and wiki. Use it before you reopen a settled question."""
    found = await in_slow_thread(lambda: hits(search(member.user, Search(q=query))[:MOST_SHOWN], query))
    step = "wait_for_result gives a session's whole result." if found else "Nothing matches. Try fewer words."
    return {"hits": first_that_fit([_hit_result(hit, member) for hit in found], MOST_BYTES - 200), "next": step}


def _hit_result(hit: Hit, member: Member) -> Result:
    return {
        "kind": hit.kind,
        "title": hit.title,
        "snippet": hit.snippet.text,
        "session_id": str(hit.session.pk),
        "date": f"{hit.session.created_at:%Y-%m-%d}",
        "verdict": hit.session.verdict or None,
        "url": member.server_url + hit.path,
    }
