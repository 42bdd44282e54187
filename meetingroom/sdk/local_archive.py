"""Past sessions in this computer's data folder, as its first admin sees them. Import it once the home is prepared."""

from typing import Any
from uuid import UUID

from artifacts.archive import search
from artifacts.archive.related import related_hits
from artifacts.bundle.downloads import exported
from artifacts.decisions import decide
from artifacts.serialisers import artifact_out, hit_out, outcome_out
from artifacts.task_list import TaskFilter, find_tasks
from meetingroom.accounts.actions import first_admin
from meetingroom.config import read_config
from meetingroom.lib.validation import validate
from meetingroom.sdk.session import Session
from rooms import access
from rooms.serialisers import session_out
from rooms.types.artifacts import ArtifactOut, DecisionSpec, HitOut, OutcomeOut


class LocalArchive:
    def __init__(self) -> None:
        self._user, self._url = first_admin(), read_config().server_url
        self._rooms = access.readable_rooms(self._user)

    def sessions(self, limit: int) -> list[Session]:
        rows = access.readable_sessions(self._user).filter(internal=False).prefetch_related("seats").order_by("-pk")
        return [Session(**dict(session_out(row, self._url))) for row in rows[:limit]]

    def session(self, session: UUID) -> Session:
        return Session(**dict(session_out(access.session_to_read(self._user, session), self._url)))

    def sessions_in(self, room: UUID) -> list[UUID]:
        return list(access.room_to_read(self._user, room).sessions.order_by("position").values_list("pk", flat=True))

    def search(self, wanted: dict[str, Any], limit: int) -> list[HitOut]:
        ids = search.search(self._user, asked := validate(search.Search, wanted))[:limit]
        pages = (ids[at : at + search.MOST_SHOWN] for at in range(0, len(ids), search.MOST_SHOWN))
        return [hit_out(hit, self._url) for page in pages for hit in search.hits(page, asked.q, self._rooms)]

    def related(self, query: str) -> list[HitOut]:
        return [hit_out(hit, self._url) for hit in related_hits(query, self._rooms)]

    def tasks(self, wanted: dict[str, Any], limit: int) -> list[ArtifactOut]:
        return list(map(artifact_out, find_tasks(self._user, validate(TaskFilter, wanted)).order_by("-pk")[:limit]))

    def export(self, session: UUID, form: str) -> bytes:
        return exported(access.session_to_read(self._user, session), form, self._rooms, self._url)

    def outcome(self, session: UUID) -> OutcomeOut:
        return outcome_out(access.session_to_read(self._user, session), self._rooms)

    def decide(self, session: UUID, decision: DecisionSpec) -> OutcomeOut:
        row = access.session_to_read(self._user, session)
        if self._user:
            access.room_to_steer(self._user, row.room_id)
        decide(session, decision, by=self._user)
        return outcome_out(row, self._rooms)
