"""Searches published sessions. The index holds members' text, so each match is checked against the public text."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef

from artifacts.archive.search import MOST_TERMS, ranked
from artifacts.archive.snippets import Snippet, snippet_of
from artifacts.archive.terms import terms_in
from artifacts.models import Entry
from artifacts.public.masking import Mask
from artifacts.public.redaction import without_file_names
from artifacts.public.shapes import Headline
from rooms.access import published_sessions
from rooms.models import Session
from rooms.protocol.transcript import Phase

MOST_FOUND = 30


@dataclass(frozen=True)
class PublicHit:
    headline: Headline
    number: int | None = None
    snippet: Snippet | None = None
    answer: str = ""


def search(query: str, mask: Mask) -> list[PublicHit]:
    """Finds the published sessions that match, each once, by its best match."""
    published = Exists(published_sessions().filter(pk=OuterRef("session")))
    ids = ranked(Entry.objects.filter(published, kind__in=[Entry.Kind.TOPIC, Entry.Kind.MESSAGE]), query)
    entries = Entry.objects.only("session", "number").in_bulk(ids)
    asked = set(terms_in(query, asked=True)[:MOST_TERMS])
    found: dict[UUID, PublicHit] = {}
    for entry in (entries[id_] for id_ in ids if id_ in entries):
        if not entry.session_id or entry.session_id in found:
            continue
        assert entry.session
        if asked <= set(terms_in(text := mask(_text_of(entry.session, entry.number)))):
            snippet = snippet_of(text, asked) if entry.number else None
            found[entry.session_id] = PublicHit(Headline.of(entry.session, mask), entry.number, snippet)
            if len(found) == MOST_FOUND:
                break
    return list(found.values())


def _text_of(session: Session, number: int | None) -> str:
    if number is None:
        return session.topic
    content, phase = session.messages.values_list("content", "phase").get(number=number)
    return "" if phase == Phase.BALLOT else without_file_names(content, phase)
