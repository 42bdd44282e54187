"""Past sessions, here or on a server."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any, Protocol
from uuid import UUID

from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.sdk.connection import Connection
from meetingroom.sdk.session import Session
from rooms.types.artifacts import ArtifactOut, DecisionSpec, HitOut, OutcomeOut

LARGEST_PAGE = 200
_NAMED = re.compile(
    r"(?:\S*/)?(?P<id>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?(?:\?session=(?P<at>\d+))?(?:#\S*)?"
)


class Archive(Protocol):
    """`wanted` holds the query parameters of the REST API's route for the same."""

    def sessions(self, limit: int) -> list[Session]: ...

    def session(self, session: UUID) -> Session: ...

    def sessions_in(self, room: UUID) -> list[UUID]: ...

    def search(self, wanted: dict[str, Any], limit: int) -> list[HitOut]: ...

    def related(self, query: str) -> list[HitOut]: ...

    def tasks(self, wanted: dict[str, Any], limit: int) -> list[ArtifactOut]: ...

    def export(self, session: UUID, form: str) -> bytes: ...

    def outcome(self, session: UUID) -> OutcomeOut: ...

    def decide(self, session: UUID, decision: DecisionSpec) -> OutcomeOut: ...


def find_session(archive: Archive, name: str, field: str) -> Session:
    """Takes `last`, a session's id or link, or a room's id, which stands for its latest session."""
    with suppress(NotFound, IndexError):
        if name == "last":
            return archive.sessions(1)[0]
        if not (named := _NAMED.fullmatch(name.strip().lower())):
            raise Invalid(f"{name[:100]!r} is not an id, a link or the word last. `meetingroom list` has ids.", field)
        with suppress(NotFound):
            return archive.session(UUID(named["id"]))
        position = int(named["at"] or 1) if "/" in name else 0  # a link to a room opens its first session
        return archive.session(archive.sessions_in(UUID(named["id"]))[position - 1])
    raise Invalid("There is no such session or room, or it is private to another member.", field)


class RemoteArchive:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._call = connection, connection.call

    def sessions(self, limit: int) -> list[Session]:
        return list(map(Session.model_validate, self._first("/sessions", {}, limit)))

    def session(self, session: UUID) -> Session:
        return Session.model_validate(self._call("GET", f"/sessions/{session}"))

    def sessions_in(self, room: UUID) -> list[UUID]:
        return list(map(UUID, self._call("GET", f"/rooms/{room}")["sessions"]))

    def search(self, wanted: dict[str, Any], limit: int) -> list[HitOut]:
        return list(map(HitOut.model_validate, self._first("/search", wanted, limit)))

    def related(self, query: str) -> list[HitOut]:
        return list(map(HitOut.model_validate, self._connection.items("/search/related", q=query)))

    def tasks(self, wanted: dict[str, Any], limit: int) -> list[ArtifactOut]:
        return list(map(ArtifactOut.model_validate, self._first("/tasks", wanted, limit)))

    def export(self, session: UUID, form: str) -> bytes:
        return self._connection.send("GET", f"/sessions/{session}/export.{form}").content

    def outcome(self, session: UUID) -> OutcomeOut:
        return OutcomeOut.model_validate(self._call("GET", f"/sessions/{session}/outcome"))

    def decide(self, session: UUID, decision: DecisionSpec) -> OutcomeOut:
        body = decision.model_dump(mode="json")
        return OutcomeOut.model_validate(self._call("POST", f"/sessions/{session}/decision", body))

    def _first(self, path: str, wanted: dict[str, Any], limit: int) -> list[dict[str, Any]]:
        return list(islice(self._connection.items(path, **wanted, limit=min(limit, LARGEST_PAGE)), limit))
