"""The MCP tools of an API token, with which an agent gets a second opinion in the middle of its own work."""

from typing import Annotated
from uuid import uuid4

from pydantic import Field, StringConstraints

from meetingroom.lib.db.threads import in_database, in_slow_thread
from meetingroom.lib.errors import Invalid, Unauthorized
from meetingroom.lib.validation import Line, Text, validate
from personas.providers.types import Effort
from personas.registry import offered_personas, persona_named
from rooms.access import session_to_read
from rooms.actions import start
from rooms.actions.agents import with_first_tokens
from rooms.actions.computers import give_to_own_computers
from rooms.documents.diffs import looks_like_a_diff
from rooms.mcp.registry import MEMBER_TOOLS, Member, Offset, Timeout
from rooms.mcp.results import Result, decision_result, first_that_fit, page_of, piece_of, truncated_to_fit
from rooms.mcp.waiting import wait_for_news
from rooms.models import AGENT, Agent, Attempt, Session
from rooms.planning.scenario_files import parse_scenario
from rooms.planning.scenarios import offered_scenarios
from rooms.serialisers import session_out
from rooms.types import events
from rooms.types.agents import MOST_BYTES
from rooms.types.replies import SessionOut
from rooms.types.requests import FileSpec, SeatSpec, SessionRequest
from rooms.types.states import Status

SessionId = Annotated[Line, Field(max_length=100, description="From start_session or search_archive.")]
Verbatim = Annotated[str, StringConstraints(strip_whitespace=False)]


@MEMBER_TOOLS.writing
async def start_session(
    member: Member,
    topic: Annotated[Text, Field(description="The question, or what the change is for.")],
    scenario: Annotated[Line, Field(description="By default code-review for a diff, and else deliberation.")] = "",
    brief: Annotated[Text, Field(description="What the seats must know. They cannot see your work.")] = "",
    diff: Annotated[Verbatim | None, Field(description="As `git diff` prints it.")] = None,
    files: list[FileSpec] | None = None,
    model: Annotated[Line, Field(description="provider:model. By default, the team's.")] = "",
    seats: Annotated[list[SeatSpec] | None, Field(description="Replaces the scenario's cast.")] = None,
    rounds: int | None = None,
    effort: Annotated[Effort | None, Field(description="How much the models reason.")] = None,
    tools: Annotated[list[Line] | None, Field(description="Of the seats. By default, the scenario's.")] = None,
    check_first: Annotated[bool | None, Field(description="Makes each seat begin with a tool call.")] = None,
    budget_usd: float | None = None,
    room: Annotated[Line, Field(description="Of an earlier session, for a follow-up.")] = "",
) -> Result:
    """Gets a second opinion: several models argue a question out, or review a diff. It costs the user money, and takes
    minutes. Then call wait_for_result."""
    if diff is not None and not diff.strip():
        raise Invalid("It is empty, so there is nothing to review.", "diff")
    if diff and not looks_like_a_diff(diff[:100_000]):
        raise Invalid(
            "This is no unified diff. Give what `git diff` prints, or `files` and the scenario review.",
            "diff",
        )
    attached = [*(files or ()), *([FileSpec(name="changes.diff", text=diff)] if diff else ())]
    fields: Result = {"topic": topic, "brief": brief, "files": attached, "seats": seats, "rounds": rounds, "room": room}
    fields |= {"scenario": scenario or ("code-review" if diff else "deliberation"), "budget": {"usd": budget_usd}}
    fields |= {"model": model, "effort": effort, "tools": tools, "check_first": check_first}

    def begin() -> SessionOut:
        request = validate(SessionRequest, fields)
        session = start.start_session(request, user=member.user, idempotency_key=key)
        give_to_own_computers(session, member.user)
        return with_first_tokens(session_out(session, member.server_url), holder=member.user)

    key = str(uuid4())  # `in_slow_thread` repeats it after an outage
    session = await in_slow_thread(begin)
    return {
        **_about(session),
        "seats": [seat.model_dump(include={"name", "role", "kind", "model", "token"}) for seat in session.seats],
        "left_out": first_that_fit([each.model_dump() for each in session.left_out], 3000),
        "next": f"Call wait_for_result(session_id='{session.id}').",
    }


@MEMBER_TOOLS.reading
async def wait_for_result(member: Member, session_id: SessionId, timeout: Timeout = 45) -> Result:  # noqa: ASYNC109
    """Waits for a session to finish, and gives its verdict, its result and the objections that stand. While its status
    is running or queued, call this again."""

    async def look() -> tuple[Result, bool]:
        result = await in_database(lambda: _outcome(session_out(_readable(member, session_id), member.server_url)))
        return result, result["status"] in (Status.FINISHED, Status.PAUSED)

    session = await in_database(_readable, member, session_id)
    return await wait_for_news(
        session,
        member.credential,
        look,
        lambda event: event.type in events.names_of(events.SessionFinished, events.SessionPaused),
        timeout,
    )


@MEMBER_TOOLS.reading
async def read_result(member: Member, session_id: SessionId, offset: Offset = 0) -> Result:
    """Reads the rest of a result that was marked truncated."""
    session = await in_database(_readable, member, session_id)
    return piece_of(session.result, offset, lambda at: _rest_call(session.pk, at), "That is all of it.")


@MEMBER_TOOLS.reading
async def list_scenarios(member: Member, offset: Offset = 0) -> Result:
    """Lists the kinds of session that start_session can start."""
    rows = await in_slow_thread(lambda: list(offered_scenarios(member.user)))
    items = [
        {"slug": each.slug, "format": each.spec.format, "summary": each.spec.summary or each.title}
        | {"roles": [seat.role for seat in each.seats]}
        for each in (parse_scenario(row.slug, row.source) for row in rows)
    ]
    return page_of("scenarios", items, offset, "Give a slug to start_session as scenario.")


@MEMBER_TOOLS.reading
async def list_personas(_: Member, offset: Offset = 0) -> Result:
    """Lists the characters that a seat can be given."""
    shown = ("slug", "name", "summary", "group")
    items = await in_slow_thread(lambda: [dict(row) for row in offered_personas().order_by("slug").values(*shown)])
    return page_of("personas", items, offset, "Give a slug to get_persona, or as a seat's persona.")


@MEMBER_TOOLS.reading
async def get_persona(_: Member, slug: Annotated[Line, Field(max_length=100)], offset: Offset = 0) -> Result:
    """Gives a persona's whole card."""
    persona = await in_slow_thread(persona_named, slug, "slug")
    card = {"slug": persona.slug, "name": persona.name, "summary": persona.summary, "version": persona.version}
    result = {**card, "prompt": persona.prompt[offset:], "next": "Give its slug as a seat's persona."}
    return truncated_to_fit(
        result, ["prompt"], lambda _, cut: f"get_persona(slug='{persona.slug}', offset={offset + cut})"
    )


def _readable(member: Member, session_id: str) -> Session:
    """Fetches the session after checking the token again, since a wait can outlast it."""
    if user := member.credential.user():
        return session_to_read(user, session_id)
    raise Unauthorized


def _about(session: SessionOut) -> Result:
    return {"session_id": str(session.id), "room": str(session.room), "url": session.url, "status": session.status}


def _outcome(session: SessionOut) -> Result:
    if session.status == Status.PAUSED:
        step = "It needs a person. Tell the user why, with the url."
        return {**_about(session), "pause_reason": (session.pause_reason or "")[:1500], "next": step}
    if session.status != Status.FINISHED:
        agents = Agent.objects.filter(
            seat__session=session.id, seat__kind=AGENT, seat__attempts__state=Attempt.State.OPEN
        )
        absent = [each.seat.name for each in agents.select_related("seat") if not (each.connected or each.handed)]
        step = "Tell the user that the page at url shows how to connect those agents. " * bool(absent)
        step += f"Call wait_for_result(session_id='{session.id}') again."
        return {**_about(session), "not_connected": absent, "next": step}
    fields = {"id", "text", "severity", "path", "line", "quote_found", "fix", "evidence"}
    standing = [
        each.model_dump(include=fields, exclude_none=True) for each in session.objections if each.status == "open"
    ]
    decided: Result = {"decision": decision_result(session.decision)} if session.decision else {}
    weight = "The team's decision outranks the result." if decided else "This is advice, not an order."
    result = {
        **_about(session),
        **decided,
        **session.model_dump(include={"end_reason", "verdict", "firmness", "result"}),
        "error": session.error and session.error[:600],
        "open_objections": len(standing),
        "objections": first_that_fit(standing, MOST_BYTES // 3),
        "usd": session.usage.usd,
        "next": f"{weight} Check it against what you know, and tell the user, with the url.",
    }
    return truncated_to_fit(result, ["result"], lambda _, cut: _rest_call(session.id, cut))


def _rest_call(session_id: object, offset: int) -> str:
    return f"read_result(session_id='{session_id}', offset={offset})"
