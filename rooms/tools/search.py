"""The tool with which a seat searches the web."""

from typing import Annotated

from pydantic import Field

from meetingroom.accounts.models import User
from meetingroom.lib.db.threads import in_database_retrying
from meetingroom.lib.errors import Forbidden
from meetingroom.lib.validation import Line
from rooms.models import SearchEngine
from rooms.tools.addresses import address_line
from rooms.tools.registry import Desk, Output, lines_that_fit, tool_with
from rooms.tools.search_engines import search

NO_ENGINE = "web_search needs a search engine. An admin can name one under Admin, Search engines."
REACH = "The web, by the team's search engine. Each query goes to that engine, and can carry this room's words."


def _why_not(_: User | None) -> str:
    return "" if SearchEngine.objects.exists() else NO_ENGINE


@tool_with(reach=REACH, why_not=_why_not)
async def web_search(
    desk: Desk, query: Annotated[Line, Field(min_length=1, max_length=400, description="A few key words.")]
) -> Output:
    """Searches the web, and gives each result's title, address and an excerpt. The query leaves this room, so put
    nothing confidential in it."""
    if (engine := await in_database_retrying(SearchEngine.objects.first)) is None:
        raise Forbidden(NO_ENGINE)
    hits = await search(engine, query)
    lines = [
        line
        for number, hit in enumerate(hits, 1)
        for line in (
            f"{number}. {hit.title}",
            address_line(hit.url, query),
            *[f"Excerpt: {hit.excerpt}"] * bool(hit.excerpt),
        )
    ]
    shown = lines_that_fit(lines, desk)
    text = "\n".join([*shown, *["No more fits."] * (shown != lines)])
    return Output(text or "Nothing was found. Try other words.", source=str(engine))
