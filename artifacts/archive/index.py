"""Keeps the search index up to date, in the transaction that stores each text."""

from artifacts.archive.terms import terms_in
from artifacts.models import Artifact, Entry, Page
from meetingroom.lib.db.writes import insert
from rooms.models import Room, Session
from rooms.types import events


def stored_terms(*texts: str) -> str:
    return " ".join(terms_in("\n".join(texts)))


def message_entry(session: Session, number: int, content: str) -> Entry:
    return Entry(session_id=session.pk, kind=Entry.Kind.MESSAGE, number=number, terms=stored_terms(content))


def index_decisions(session: Session) -> None:
    """Indexes a session's decisions in one entry, that of the one which holds."""
    Entry.objects.filter(decision__session=session).delete()
    if decisions := list(session.decisions.reverse()):
        terms = stored_terms(session.topic, *(each.gist for each in decisions))
        Entry.objects.create(session_id=session.pk, kind=Entry.Kind.DECISION, decision=decisions[0], terms=terms)


def on_event(*, session: Session, event: events.StoredEvent, **_: object) -> None:
    """Indexes a message when it is posted. Any earlier, a search could see into a blind round."""
    if isinstance(event, events.MessagePosted) and not session.internal:
        insert(message_entry(session, event.message.number, event.message.content))
    elif isinstance(event, events.OutcomeDecided):
        index_decisions(session)


def on_session_saved(*, instance: Session, created: bool, **_: object) -> None:
    if created and not instance.internal:
        insert(Entry(session=instance, kind=Entry.Kind.TOPIC, terms=stored_terms(instance.question)))
        if instance.brief:
            insert(Entry(session=instance, kind=Entry.Kind.BRIEF, terms=stored_terms(instance.brief)))


def on_room_saved(*, instance: Room, update_fields: frozenset[str] | None, **_: object) -> None:
    if "title" in (update_fields or ()) and (
        first := instance.sessions.filter(position=1).only("room", "topic").first()
    ):
        Entry.objects.filter(session=first, kind=Entry.Kind.ROOM).delete()
        if instance.title != first.topic:
            Entry.objects.create(session=first, kind=Entry.Kind.ROOM, terms=stored_terms(instance.title))


def on_artifact_saved(*, instance: Artifact, created: bool, **_: object) -> None:
    """Indexes an outcome or a task. Manifestos are found as messages, and wiki texts as pages."""
    if instance.kind in (Artifact.Kind.OUTCOME, Artifact.Kind.TASK):
        if not created:
            Entry.objects.filter(artifact=instance).delete()
        terms = stored_terms(instance.title, instance.content)
        insert(Entry(session_id=instance.session_id, kind=instance.kind, artifact=instance, terms=terms))


def on_page_changed(*, page: Page, **_: object) -> None:
    """Indexes a page's latest revision in place of its earlier ones."""
    Entry.objects.filter(revision__page=page).delete()
    if not page.moved:
        latest = page.revisions.latest("pk")
        terms = stored_terms(page.title, latest.content)
        Entry.objects.create(session_id=page.session_id, kind=Entry.Kind.WIKI, revision=latest, terms=terms)
