"""Finding, ranking and showing matches. Every character of a query is text: there are no operators."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from artifacts.access import decisions_of, pages_within
from artifacts.archive.matching import newest_matches
from artifacts.archive.snippets import Snippet, snippet_of
from artifacts.archive.terms import terms_in
from artifacts.models import Decision, Entry, Page
from meetingroom.accounts.models import User
from meetingroom.lib.validation import Input, Line
from rooms.access import readable_rooms
from rooms.models import Message, Room, Session

MOST_RANKED, MOST_SHOWN, MOST_TERMS = 1000, 20, 40
WEIGHTS: dict[str, float] = {
    "decision": 3,
    "room": 2,
    "topic": 2,
    "outcome": 2,
    "wiki": 1.6,
    "task": 1.4,
    "brief": 1.2,
    "message": 1,
}
IN_ORDER = 1.5  # for the query's words side by side


class Search(Input):
    q: Line = Field("", max_length=500, description="Words that must all be there.")
    kind: Entry.Kind | None = None
    scenario: Line = Field("", max_length=80)
    verdict: Literal["agreed", "no_agreement", "approve", "request_changes"] | None = None
    room: UUID | None = None
    since: date | None = Field(None, description="Of the session's start.")
    until: date | None = None


@dataclass(frozen=True)
class Hit:
    kind: str
    session: Session | None
    number: int | None
    title: str
    author: str
    path: str
    snippet: Snippet
    decision: Decision | None  # that holds for its session
    page: Page | None


def entries_within(rooms: QuerySet[Room]) -> QuerySet[Entry]:
    """Returns the index entries that the readers of `rooms` may see.

    It has no join, with which PostgreSQL would read every match before it took the newest.
    """
    of_no_session = Q(session=None, revision__in=pages_within(rooms).values("revisions"))
    return Entry.objects.filter(Q(session__in=Session.objects.filter(room__in=rooms)) | of_no_session)


def search(user: User | None, wanted: Search) -> list[int]:
    conditions = {
        "kind": wanted.kind,
        "session__scenario": wanted.scenario,
        "session__verdict": wanted.verdict,
        "session__room": wanted.room,
        "session__created_at__gte": wanted.since and datetime.combine(wanted.since, time.min, UTC),
        "session__created_at__lte": wanted.until and datetime.combine(wanted.until, time.max, UTC),
    }
    given = {name: value for name, value in conditions.items() if value}
    return ranked(entries_within(readable_rooms(user)).filter(**given), wanted.q)


def ranked(entries: QuerySet[Entry], query: str) -> list[int]:
    """Returns the ids of the newest matches, best first. It uses BM25 without IDF, since every match has every term."""
    asked = terms_in(query, asked=True)[:MOST_TERMS]
    rows = list(newest_matches(entries, asked, MOST_RANKED).values_list("pk", "kind", "terms", "session"))
    usual = sum(len(row[2]) for row in rows) / max(len(rows), 1)

    def score(row: tuple[int, str, str, UUID]) -> float:
        terms = f" {row[2]} "
        damping = 1.2 * (0.25 + 0.75 * len(terms) / usual)
        counts = (terms.count(f" {term} ") for term in set(asked))
        together = IN_ORDER if f" {' '.join(asked)} " in terms else 1
        return WEIGHTS[row[1]] * together * sum(count / (count + damping) for count in counts)

    # A session's decision goes before whatever else matches in it.
    decisions = {session: id_ for id_, kind, _, session in rows if kind == Entry.Kind.DECISION}
    best_first = sorted(rows, key=score, reverse=True)
    return list(dict.fromkeys(id_ for own, _, _, session in best_first for id_ in (decisions.get(session, own), own)))


def sessions_matching(entries: QuerySet[Entry], query: str, enough: int) -> set[UUID]:
    asked = terms_in(query, asked=True)[:MOST_TERMS]
    found: set[UUID] = set()
    older = entries
    while rows := list(newest_matches(older, asked, MOST_RANKED).values_list("pk", "session")):
        found |= {session for _, session in rows if session}
        if len(found) >= enough or len(rows) < MOST_RANKED:
            break
        older = entries.filter(pk__lt=rows[-1][0])
    return found


def hits(ids: Sequence[int], query: str, rooms: QuerySet[Room]) -> list[Hit]:
    """Loads the entries with these ids as search hits, each with a snippet, for the readers of `rooms`."""
    rows = Entry.objects.select_related("session__room", "artifact", "revision__page")
    entries = rows.defer("terms", "session__brief", "session__scenario_source").in_bulk(ids)
    cited = [Q(session=entry.session_id, number=entry.number) for entry in entries.values() if entry.number]
    messages = Message.objects.filter(Q(*cited, _connector=Q.OR)).defer("reasoning", "task") if cited else ()
    said = {(each.session_id, each.number): each for each in messages}
    decisions = decisions_of((each.session_id for each in entries.values()), rooms)
    asked = set(terms_in(query, asked=True))

    def hit(entry: Entry) -> Hit:
        message = said.get((entry.session_id, entry.number)) if entry.session_id else None
        title, text, path = _shown(entry, message)
        return Hit(
            kind=entry.kind,
            session=entry.session,
            number=entry.number,
            title=title,
            author=message.author if message else "",
            path=path,
            snippet=snippet_of(text, asked),
            decision=decisions.get(entry.session_id) if entry.session_id else None,
            page=entry.revision.page if entry.revision else None,
        )

    return [hit(entries[id_]) for id_ in ids if id_ in entries]


def _shown(entry: Entry, message: Message | None) -> tuple[str, str, str]:
    """Returns a hit's title, the text for its snippet, and its path."""
    if entry.revision:
        return entry.revision.page.title, entry.revision.content, entry.revision.page.get_absolute_url()
    session = entry.session
    assert session, "only a wiki page has none"
    path = session.get_absolute_url()
    if message:
        return session.topic, message.content, f"{path}#m{message.number}"
    if artifact := entry.artifact:
        artifact.session = session
        return artifact.title, artifact.content or artifact.title, artifact.get_absolute_url()
    if entry.kind == Entry.Kind.DECISION:
        notes = (
            f"{each.get_choice_display()}{': ' * bool(each.gist)}{each.gist}" for each in session.decisions.reverse()
        )
        return session.topic, " · Before: ".join(notes), f"{path}#outcome"
    if entry.kind == Entry.Kind.ROOM:
        return session.room.title, session.room.title, path
    return (
        (session.topic, session.brief, f"{path}#brief")
        if entry.kind == Entry.Kind.BRIEF
        else (session.topic, session.question, path)
    )
