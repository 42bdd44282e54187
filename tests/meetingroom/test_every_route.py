"""Every route, socket and MCP tool, as each kind of caller. One that has no expectation here fails the test."""

import asyncio
import json
import re
from uuid import uuid4

import pytest
from asgiref.testing import ApplicationCommunicator
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from artifacts import wiki
from artifacts.models import Forge
from meetingroom import asgi
from meetingroom.accounts import invitations
from meetingroom.accounts.actions import add_user
from meetingroom.accounts.models import IdentityProvider, Invitation
from meetingroom.accounts.tokens import create_token
from meetingroom.api import api as ninja_api
from personas import avatars
from personas.models import Persona
from rooms.actions import sharing
from rooms.mcp.server import MEMBER_TOOLS, SEAT_TOOLS, THREAD_TOOLS
from rooms.models import Picture, Scenario, Session
from rooms.tools.registry import TOOLS
from tests.installation import PASSWORD
from tests.rooms.files.samples import DIFF, inline, picture

# The member owns the room. The steerer and the watcher are named in it; the outsider is a member who is not.
CALLERS = {
    "anonymous": None,
    "viewer": "vic",
    "outsider": "max",
    "watcher": "wes",
    "steerer": "sue",
    "member": "mel",
    "admin": "ada",
}
IN, ASKED, FORBIDDEN, HIDDEN = "in", "asked to log in", "forbidden", "hidden"
_LETTERS = {"+": IN, "?": ASKED, "-": FORBIDDEN, ".": HIDDEN}

# For each rule: a letter for each caller above, in a private room and in one of the team's; then its routes.
RULES = {
    "anyone": (
        "+++++++",
        None,
        """
        GET /accounts/login/  GET /accounts/inactive/  GET /accounts/connections/cancelled/
        GET /accounts/password/reset/  GET /accounts/password/reset/done/  GET /accounts/password/reset/key/{reset}/
        GET /accounts/oidc/{provider_id}/login/  GET /invite/{token}/  GET /api/v1/docs  GET /api/v1/openapi.json
        GET /mirror/  GET /mirror/feed.atom  GET /mirror/personas/
    """,
    ),
    "only with a secret of its own": (
        "???????",
        None,
        """
        POST /forges/{name}/webhook
        POST /api/v1/agents/join  POST /api/v1/agents/report  GET /accounts/oidc/{provider_id}/login/callback/
    """,
    ),
    "nobody": (".......", None, "GET /setup/{token}/  GET /api/v1/"),
    "nobody, until it is published": (
        ".......",
        ".......",
        """
        GET /mirror/{session_id}/  GET /mirror/{session_id}/export.md  GET /mirror/{session_id}/theater/
        GET /mirror/{session_id}/theater.html  STREAM /mirror/{session_id}/stream
        GET /mirror/{session_id}/evidence/{number}/  GET /mirror/{session_id}/pictures/{picture_id}
        GET /mirror/personas/{slug}/card.{form}  GET /mirror/avatars/{digest}.webp
    """,
    ),
    "logged in": (
        "?++++++",
        None,
        """
        GET /  GET /rooms/  GET /inbox/  GET /inbox/unread/  GET /usage/  GET /search/  GET /tasks/
        GET /tasks/tasks.csv  GET /accounts/logout/  GET /decisions/  POST /decisions/related/  GET /api/v1/decisions
        GET /wiki/  GET /settings/  GET /settings/tokens/  GET /accounts/email/  GET /accounts/password/
        GET /accounts/password/set/  GET /accounts/reauthenticate/  GET /accounts/connections/  GET /accounts/2fa/
        GET /accounts/2fa/authenticate/  GET /accounts/2fa/reauthenticate/  GET /accounts/2fa/totp/activate/
        GET /accounts/2fa/recovery-codes/generate/
        GET /personas/  GET /personas.zip  GET /avatars/{digest}.webp  GET /scenarios/
        GET /api/v1/sessions  GET /api/v1/rooms  GET /api/v1/scenarios  GET /api/v1/personas  GET /api/v1/search
        GET /api/v1/tasks  GET /api/v1/tasks.csv  GET /api/v1/wiki  GET /api/v1/search/related
        TOOL search_archive  TOOL list_scenarios  TOOL list_personas  TOOL get_persona
        GET /pull-requests/  GET /threads/  GET /api/v1/threads  TOOL list_threads
    """,
    ),
    "those with a second factor": (
        "?......",
        None,
        """
        GET /accounts/2fa/totp/deactivate/  GET /accounts/2fa/recovery-codes/
        GET /accounts/2fa/recovery-codes/download/
    """,
    ),
    "members": (
        "?-+++++",
        None,
        """
        GET /ask/  GET /rooms/new/  GET /rooms/new/models/  POST /rooms/new/estimate/  POST /files/stage/
        POST /files/unignored/  GET /import/  GET /settings/cli-tools/  GET /personas/new/  GET /personas/import/
        GET /scenarios/new/  POST /scenarios/import/  POST /scenarios/preview/
        POST /api/v1/sessions/estimate  POST /api/v1/attachments  POST /api/v1/imports  POST /api/v1/agents/offer
        GET /settings/extension/  GET /settings/extension.zip  POST /api/v1/threads  GET /api/v1/threads/choices
    """,
    ),
    "those to whom an admin has opened the repository": ("?-..++.", None, "POST /pull-requests/{pull_id}/review/"),
    "admins": (
        "?-----+",
        None,
        """
        GET /settings/team/  POST /settings/team/{user_id}/  POST /settings/invitations/{invitation_id}/withdraw/
        GET /settings/activity/  POST /settings/activity/{user_id}/stop/
        GET /settings/provider-check/  POST /settings/provider-check/
        GET /settings/audit/  POST /settings/reviewers/  GET /settings/setup/  GET /settings/setup/{step}/
    """,
    ),
    "whoever proposed it, and admins": (
        "?....++",
        None,
        """
        GET /personas/{slug}/  GET /personas/{slug}/card.{form}  GET /personas/{slug}/edit/
    """,
    ),
    "admins, of a proposal": ("?....-+", None, "POST /personas/{slug}/curate/"),
    "its owner alone": (
        "?....+.",
        None,
        """
        GET /scenarios/{slug}/  GET /scenarios/{slug}.md  GET /scenarios/{slug}/edit/  POST /scenarios/{slug}/curate/
        POST /settings/tokens/{token_id}/revoke/
        GET /threads/{thread_id}/  POST /threads/{thread_id}/drafts/  GET /threads/{thread_id}/drafts/
        POST /threads/{thread_id}/delete/  POST /drafts/{draft_id}/
        GET /api/v1/threads/{thread_id}  DELETE /api/v1/threads/{thread_id}  POST /api/v1/threads/{thread_id}/drafts
        GET /api/v1/drafts/{draft_id}  PATCH /api/v1/drafts/{draft_id}  POST /api/v1/drafts/{draft_id}/approve
        POST /api/v1/drafts/{draft_id}/send-back  POST /api/v1/drafts/{draft_id}/discard
        TOOL get_thread  TOOL submit_draft  TOOL wait_for_verdict
    """,
    ),
    "readers": (
        "?..+++.",
        "?++++++",
        """
        GET /rooms/{room_id}/  GET /ask/{room_id}/  GET /rooms/{room_id}/files/  GET /files/{file_id}/
        GET /sessions/{session_id}/changes/  GET /sessions/{session_id}/review/
        GET /sessions/{session_id}/outcome-details/  GET /sessions/{session_id}/evidence/{number}/
        GET /sessions/{session_id}/compare/{other_id}/  GET /sessions/{session_id}/messages/{number}/sent/
        GET /sessions/{session_id}/export.{form}  GET /sessions/{session_id}/manifestos.md
        GET /sessions/{session_id}/review.sarif  GET /wiki/{page_id}/  GET /tasks/{task_id}/
        GET /sessions/{session_id}/theater/  GET /sessions/{session_id}/theater.html
        GET /api/v1/rooms/{room_id}  GET /api/v1/rooms/{room_id}/files  GET /api/v1/files/{file_id}
        GET /pictures/{picture_id}  GET /api/v1/pictures/{picture_id}
        GET /api/v1/sessions/{session_id}  GET /api/v1/sessions/{session_id}/messages
        GET /api/v1/sessions/{session_id}/events  GET /api/v1/sessions/{session_id}/artifacts
        GET /api/v1/sessions/{session_id}/outcome  GET /api/v1/sessions/{session_id}/export.sarif
        GET /api/v1/sessions/{session_id}/export.{form}  GET /api/v1/sessions/{session_id}/messages/{number}/requests
        GET /api/v1/wiki/{page_id}/revisions  GET /api/v1/sessions/{session_id}/evidence
        GET /api/v1/tasks/{task_id}/history
        STREAM /api/v1/sessions/{session_id}/stream  TOOL wait_for_result  TOOL read_result
    """,
    ),
    "readers, where a refusal has no status": ("...+++.", ".++++++", "SOCKET /ws/sessions/{session_id}/"),
    "steerers": (
        "?..-++.",
        "?---++-",
        """
        POST /ask/{room_id}/  POST /rooms/{room_id}/files/  POST /files/{file_id}/remove/
        POST /sessions/{session_id}/{action}/  POST /sessions/{session_id}/fork/{after}/
        POST /sessions/{session_id}/seats/{seat_id}/model/  POST /sessions/{session_id}/seats/{seat_id}/skip/
        POST /sessions/{session_id}/seats/{seat_id}/token/  POST /sessions/{session_id}/decide/
        POST /sessions/{session_id}/extract/  POST /rooms/{room_id}/rename/  POST /wiki/{page_id}/delete/
        POST /wiki/{page_id}/revisions/{revision_id}/purge/
        DELETE /api/v1/wiki/{page_id}  DELETE /api/v1/wiki/{page_id}/revisions/{revision_id}
        POST /api/v1/rooms/{room_id}/files  DELETE /api/v1/files/{file_id}  POST /api/v1/sessions
        POST /api/v1/sessions/{session_id}/pause  POST /api/v1/sessions/{session_id}/resume
        POST /api/v1/sessions/{session_id}/stop  POST /api/v1/sessions/{session_id}/step
        POST /api/v1/sessions/{session_id}/wrap-up  POST /api/v1/sessions/{session_id}/rounds
        POST /api/v1/sessions/{session_id}/boss  POST /api/v1/sessions/{session_id}/cso
        POST /api/v1/sessions/{session_id}/objections/{objection_id}/overrule  POST /api/v1/sessions/{session_id}/fork
        PATCH /api/v1/sessions/{session_id}/seats/{seat_id}  POST /api/v1/sessions/{session_id}/seats/{seat_id}/skip
        POST /api/v1/sessions/{session_id}/seats/{seat_id}/token  POST /api/v1/sessions/{session_id}/decision
        POST /api/v1/sessions/{session_id}/extract  GET /api/v1/sessions/{session_id}/deliveries  TOOL start_session
    """,
    ),
    "steerers, and in a team's room any member": (
        "?..-++.",
        "?-+++++",
        """
        POST /sessions/{session_id}/tasks/  POST /tasks/{task_id}/  POST /wiki/{page_id}/edit/
        POST /wiki/proposals/{artifact_id}/  POST /wiki/{page_id}/adopt/  POST /api/v1/wiki/{page_id}/adopt
        POST /api/v1/sessions/{session_id}/tasks  PATCH /api/v1/tasks/{task_id}  PUT /api/v1/wiki/{page_id}
        POST /api/v1/proposals/{artifact_id}/accept  POST /api/v1/proposals/{artifact_id}/dismiss
    """,
    ),
    "the owner, and in a team's room any member": (
        "?..--+.",
        "?-+++++",
        "POST /wiki/{page_id}/move/  POST /api/v1/wiki/{page_id}/move",
    ),
    "the owner, and in a team's room its steerers": (
        "?..--+.",
        "?---++-",
        """
        POST /sessions/{session_id}/deliver/  POST /deliveries/{delivery_id}/again/
        POST /api/v1/sessions/{session_id}/deliver  POST /api/v1/deliveries/{delivery_id}/again
    """,
    ),
    "the owner, who also holds the seat": (
        "?..--+.",
        "?----+-",
        """
        POST /rooms/{room_id}/share/  POST /rooms/{room_id}/delete/  POST /sessions/{session_id}/seats/{seat_id}/speak/
        POST /sessions/{session_id}/publish/  POST /sessions/{session_id}/unpublish/  POST /rooms/{room_id}/owner/
        PATCH /api/v1/rooms/{room_id}  DELETE /api/v1/rooms/{room_id}
        POST /api/v1/sessions/{session_id}/seats/{seat_id}/messages
    """,
    ),
    "a seat token alone": (
        "?......",
        None,
        """
        TOOL get_kickoff  TOOL wait_for_turn  TOOL send_message  TOOL get_conversation_status  TOOL read_more
        TOOL list_files  TOOL read_file  TOOL search_files  TOOL fetch_url  TOOL web_search  TOOL run_python
        TOOL run_command
    """,
    ),
    "anyone, outside Django": ("+++++++", None, "STREAM /healthz"),
    "any token": ("?++++++", None, "MCP /mcp  MCP /mcp/  STREAM /v1/{path:path}"),
    "an admin's token": ("?-----+", None, "STREAM /metrics"),
}
EXPECTED = {
    (method, path): (private, team)
    for private, team, routes in RULES.values()
    for method, path in re.findall(r"([A-Z]+) (\S+)", routes)
}
# Enough for each request to pass its checks of form, which may come before those of access.
BODY = {
    "visibility": "team",
    "model": "lab:alpha",
    "content": "So.",
    "after": 0,
    "choice": "adopted",
    "title": "Do it",
    "base": 0,
    "scenario": "single",
    "topic": "Why?",
    "code": "x",
    "name": "attic",
    "process": str(uuid4()),
    "first": True,
    "versions": {},
    "query": "tabs",
    "timeout": 0,
    "slug": "skeptic",
    "url": "https://forum.example/t/1",
    "comments": [{"id": "1", "text": "Tabs."}],
    "target": "1",
    "side": "Spaces.",
    "writer": "agent",
    "text": "So.",
    "note": "Shorter.",
}
ACCOUNT_TOOLS = MEMBER_TOOLS | THREAD_TOOLS


def django_routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(
            r"<(?:\w+:)?(\w+)>", r"{\1}", re.sub(r"\(\?P<uidb36.*\)", "{reset}", str(each.pattern)).strip("^$")
        )
        yield from django_routes(each.url_patterns, path) if isinstance(each, URLResolver) else [path]


def operations():
    schema = ninja_api.get_openapi_schema(path_prefix="/api/v1/")
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            shape = re.search(r"schemas/(\w+)", str(operation.get("requestBody")))
            yield (method.upper(), path), schema["components"]["schemas"][shape[1]]["properties"] if shape else {}


FIELDS = dict(operations())


def test_every_route_has_an_expectation():
    routers = asgi.application.application_mapping.values()
    outside = {f"/{each.pattern}".replace("<", "{").replace(">", "}") for router in routers for each in router.routes}
    found = {*django_routes(), *outside, *SEAT_TOOLS, *ACCOUNT_TOOLS, *TOOLS}

    assert {path for path in found if not path.startswith("/admin/")} == {path for _, path in EXPECTED}
    assert set(FIELDS) - set(EXPECTED) == set()


@pytest.fixture
def ids(api, team):
    team |= {name: add_user(name=name, role="member", password=PASSWORD) for name in ("wes", "sue")}
    seats = [{"role": "moderator", "kind": "human"}, *({"role": role} for role in ("defender", "attacker", "security"))]
    session = api.start(
        "code-review", "Tabs?", seats=seats, files=[{"name": "a.diff", "text": DIFF}, inline("a.png", picture())]
    )
    api.ok("POST", f"/sessions/{session['id']}/boss", {"content": "Hello."})
    row = Session.objects.get()
    sharing.add_member(row.room, "wes", steers=False)
    sharing.add_member(row.room, "sue", steers=True)
    task, page, proposal, _ = (
        row.artifacts.create(kind=kind, title="Tabs", content=content, state="proposed")
        for kind, content in (("task", ""), ("wiki", "One."), ("wiki", "Two."), ("manifestos", "Mine."))
    )
    earlier = row.attempts.create(seat=row.seats.first(), phase="review", round=0, number=9, state="answered")
    earlier.steps.create(number=1, name="run_python", failed=False)
    row.messages.filter(number=1).update(attempt=earlier)  # so that readers may see its call
    wiki.place(page)
    wiki.place(proposal)
    Persona.objects.create(slug="mine", name="Mine", prompt="So.", proposed=True, author=team["mel"])
    Scenario.objects.create(slug="mine", source="---\nformat: single\n---", private=True, owner=team["mel"])
    IdentityProvider.objects.create(slug="work", name="Work", issuer="http://127.0.0.1:9")
    forge = Forge.objects.create(name="work", kind="gitea", base_url="http://127.0.0.1:9")
    repository = forge.repositories.create(name="acme/shop", payer=team["mel"])
    repository.readers.set([team["sue"], team["vic"]])
    thread = api.ok("POST", "/threads", {name: BODY[name] for name in ("url", "comments")})
    draft = api.ok(
        "POST", f"/threads/{thread['id']}/drafts", {name: BODY[name] for name in ("target", "side", "writer")}
    )
    secret = {
        "thread_id": thread["id"],
        "draft_id": draft["id"],
        "room_id": session["room"],
        "session_id": session["id"],
        "other_id": session["id"],
        "slug": "mine",
        "seat_id": session["seats"][0]["id"],
        "picture_id": Picture.objects.filter(file__attachment__room=session["room"]).get().pk,
        "file_id": api.ok("GET", f"/rooms/{session['room']}/files")["items"][0]["id"],
        "task_id": task.pk,
        "page_id": page.page_id,
        "revision_id": page.page.revisions.get().pk,
        "artifact_id": proposal.pk,
        "delivery_id": row.deliveries.create(event="started", sink="gone").pk,
        "pull_id": repository.pull_requests.create(number=1).pk,
        "token_id": team["mel"].api_tokens.get().pk,
    }
    others = {
        "token": invitations.invite(role="member", note="", by=None).split("/")[2],
        "invitation_id": Invitation.objects.get().pk,
        "user_id": team["max"].pk,
        "digest": avatars.stored(b"x").pk,
        "provider_id": "work",
        "name": "work",
        "reset": "1-x",
        "step": "team",
        "objection_id": "O1",
        "after": 0,
        "number": 1,
        "action": "pause",
        "form": "zip",
    }
    missing = {name: 999_999 if isinstance(value, int) else str(uuid4()) for name, value in secret.items()}
    return others | secret, others | missing


class Caller:
    def __init__(self, user, scope="full"):
        self.client = Client()
        self.headers = {"Authorization": f"Bearer {create_token(user, scope=scope)}"} if user else {}
        if user:
            self.client.force_login(user)

    def ask(self, method, route, ids):
        """What came of it, and the answer's text."""
        path, fields = route.replace("{path:path}", "models").format(**ids), {**ids, **BODY, "room": ids["room_id"]}
        if method == "TOOL":
            taken = ACCOUNT_TOOLS[route].arguments.model_fields if route in ACCOUNT_TOOLS else ()
            return self._call_tool(route, {name: fields[name] for name in taken if name in fields})
        if method in ("STREAM", "SOCKET", "MCP"):
            status, text = asyncio.run(self._over_asgi(method, path, {"method": "tools/list"}))
            return _outcome(status), text
        taken = set(FIELDS.get((method, route), ())) - ({"title"} if route.startswith("/api/v1/rooms") else set())
        body = json.dumps({name: fields[name] for name in taken if name in fields})
        with transaction.atomic():
            if path.startswith("/api/"):
                response = Client().generic(method, path, body, "application/json", headers=self.headers)
            else:
                response = self.client.generic(method, path)
            transaction.set_rollback(True)
        is_asked = response.headers.get("Location", "").startswith(("/accounts/login/", "/admin/login/"))
        return ASKED if is_asked else _outcome(response.status_code), response.content

    def _call_tool(self, name, arguments):
        request = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        status, text = asyncio.run(self._over_asgi("MCP", "/mcp", request))
        refusals = {"Not found": HIDDEN, "Unknown tool": HIDDEN, "Viewers can": FORBIDDEN, "Only the": FORBIDDEN}
        return next((outcome for words, outcome in refusals.items() if words in text), _outcome(status)), text

    async def _over_asgi(self, method, path, request):
        headers = {
            "Host": "localhost",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        scope = {
            "type": "websocket" if method == "SOCKET" else "http",
            "method": "POST" if method == "MCP" else "GET",
            "path": path,
            "query_string": b"",
            "client": ("127.0.0.1", 1),
            "headers": [(k.lower().encode(), v.encode()) for k, v in (headers | self.headers).items()],
        }
        talk, body = (
            ApplicationCommunicator(asgi.application, scope),
            json.dumps({"jsonrpc": "2.0", "id": 1, **request}),
        )
        await talk.send_input(
            {"type": "websocket.connect" if method == "SOCKET" else "http.request", "body": body.encode()}
        )
        start = await talk.receive_output(30)
        text = "" if method == "SOCKET" else (await talk.receive_output(30))["body"].decode()
        await talk.send_input({"type": f"{scope['type']}.disconnect"})
        await talk.wait(30)
        return start.get("status", 200 if start["type"] == "websocket.accept" else 404), text


def _outcome(status):
    assert status < 500
    return {401: ASKED, 403: FORBIDDEN, 404: HIDDEN}.get(status, IN)


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.embedded
def test_each_caller_gets_what_the_rules_say(ids, team, caller):
    (real, missing), column = ids, list(CALLERS).index(caller)
    asking, seen, wanted = Caller(team.get(CALLERS[caller])), {}, {}
    for route, (private, _) in EXPECTED.items():
        seen["private", *route], text = asking.ask(*route, real)
        wanted["private", *route] = _LETTERS[private[column]]
        if seen["private", *route] == HIDDEN:
            assert asking.ask(*route, missing) == (HIDDEN, text), route
    sharing.set_visibility(Session.objects.first().room, "team")
    for route, (_, shared) in EXPECTED.items():
        if shared:
            seen["team", *route], wanted["team", *route] = asking.ask(*route, real)[0], _LETTERS[shared[column]]

    assert {route: (seen[route], wanted[route]) for route in seen if seen[route] != wanted[route]} == {}


@pytest.mark.embedded
@pytest.mark.parametrize("caller", ["anonymous", "viewer", "member"])
def test_the_admin_opens_to_admins_alone(team, caller):
    asking = Caller(team.get(CALLERS[caller]))
    paths = {re.sub(r"\{\w+\}|\(.*\)", "1", path) for path in django_routes() if path.startswith("/admin/")}
    outcomes = {path: asking.ask("GET", path, {"room_id": "", "session_id": ""})[0] for path in paths}

    assert {path for path, outcome in outcomes.items() if outcome not in (ASKED, FORBIDDEN)} == {"/admin/logout/"}


@pytest.mark.embedded
def test_a_token_for_threads_opens_nothing_else(ids, team):
    asking = Caller(team["mel"], scope="threads")
    routes = [route for route in EXPECTED if route[1].startswith(("/api/", "/ws/")) or route[0] == "TOOL"]
    opened = {path for method, path in routes if asking.ask(method, path, ids[0])[0] == IN}
    ours = {path for _, path in routes if path.startswith(("/api/v1/threads", "/api/v1/drafts"))}
    assert opened == {*ours, *THREAD_TOOLS, "/api/v1/docs", "/api/v1/openapi.json"}
