"""The REST route that lists personas."""

from django.http import HttpRequest
from ninja import Query, Router, Schema

from meetingroom.lib.paging import Page, Paging, page_of
from personas.registry import offered_personas

router = Router(tags=["Registries"])


class PersonaOut(Schema):
    slug: str
    name: str
    summary: str
    group: str
    tags: list[str]
    prompt: str
    version: int


@router.get("/personas", response=Page[PersonaOut])
def list_personas(request: HttpRequest, paging: Query[Paging]) -> Page[PersonaOut]:
    return page_of(request, offered_personas(), paging, PersonaOut.from_orm)
