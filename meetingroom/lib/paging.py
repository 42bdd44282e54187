"""Lists in the REST API: `{"items": [...], "next": URL or null}`."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from meetingroom.lib.links import absolute_url

ItemT = TypeVar("ItemT")
RowT = TypeVar("RowT", bound=Model)
Cursor = Annotated[int, Field(ge=0, lt=2**63)]


class Page(BaseModel, Generic[ItemT]):
    items: list[ItemT]
    next: str | None


class Paging(BaseModel):
    after: Cursor = Field(0, description="Start after the item with this number.")
    limit: int = Field(200, ge=1, le=1000)


class IdPaging(BaseModel):
    after: UUID | None = Field(None, description="Start after the item with this id.")
    limit: int = Field(50, ge=1, le=200)


def page_of(
    request: HttpRequest,
    rows: QuerySet[RowT],
    paging: Paging | IdPaging,
    show: Callable[[RowT], ItemT],
    *,
    by: str = "pk",
) -> Page[ItemT]:
    """Pages by a growing column (`-column` for newest first), so new rows never shift a page."""
    column = by.removeprefix("-")
    if paging.after:
        rows = rows.filter(**{f"{column}__{'gt' if column == by else 'lt'}": paging.after})
    found = list(rows.order_by(by)[: paging.limit + 1])
    following = None
    if len(found) > paging.limit:
        query = request.GET.copy()
        query["after"] = str(getattr(found[-2], column))
        following = absolute_url(request, f"{request.path}?{query.urlencode()}")
    return Page(items=[show(row) for row in found[: paging.limit]], next=following)
