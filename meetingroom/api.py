"""Assembles the REST API from the apps' routers, and turns refusals into JSON errors."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import get_template
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from ninja.types import DictStrAny
from pydantic_core import to_json

import artifacts.api
import personas.api
import rooms.api.agents
import rooms.api.files
import rooms.api.rooms
import rooms.api.scenarios
import rooms.api.sessions
import rooms.api.threads
from meetingroom.accounts.bearer import BearerAuth
from meetingroom.lib.errors import Invalid, Refusal, Unauthorized
from meetingroom.lib.jsons import refuse_too_many_values
from meetingroom.lib.validation import as_invalid


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> DictStrAny:
        refuse_too_many_values(request.body)
        return super().parse_body(request)


class _Renderer(JSONRenderer):
    """Renders JSON with pydantic. Django's encoder rounds times, so a message would differ from its event's copy."""

    def render(self, request: HttpRequest, data: object, *, response_status: int) -> bytes:
        return to_json(data)


class _Docs(Swagger):
    # The second is what ninja takes when it is no installed app. Its own would load Swagger from a CDN.
    template = template_cdn = str(get_template("api_docs.html").origin.name)  # type: ignore[attr-defined]
    default_settings = {"deepLinking": False}  # it would put a link inside each button, which screen readers lose


api = NinjaAPI(
    title="Meeting Room", version="1", auth=BearerAuth(), parser=_Parser(), renderer=_Renderer(), docs=_Docs()
)
api.add_router("/sessions", rooms.api.sessions.router)
api.add_router("/rooms", rooms.api.rooms.router)
api.add_router("/scenarios", rooms.api.scenarios.router)
api.add_router("", rooms.api.files.router)
api.add_router("", rooms.api.agents.router)
api.add_router("", rooms.api.threads.router)
api.add_router("", personas.api.router)
api.add_router("", artifacts.api.router)


def _refuse(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case Refusal():
            refusal = error
        case HttpError(__cause__=Refusal() as cause):
            refusal = cause
        case AuthenticationError():
            refusal = Unauthorized()
        case ValidationError(errors=[first, *_]):
            # The location begins with where the value came from and, for a body, the name of the view's argument.
            refusal = as_invalid({**first, "loc": first["loc"][2 if first["loc"][0] == "body" else 1 :]})
        case _:
            refusal = Invalid("The body is not valid JSON.")
    return JsonResponse({"detail": str(refusal)}, status=refusal.status)


for _kind in (Refusal, AuthenticationError, ValidationError, HttpError):
    api.add_exception_handler(_kind, _refuse)
