"""Keeps the search index up to date, in the transaction that stores each text."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from artifacts.archive.terms import terms_in
from artifacts.models import Artifact, Entry, Revision
from meetingroom.lib.db.writes import insert
from rooms.models import Session
from rooms.types import events


def stored_terms(*texts: str) -> str:
    return " ".join(terms_in("\n".join(texts)))


def message_entry(session: Session, number: int, content: str) -> Entry:
    return Entry(session_id=session.pk, kind=Entry.Kind.MESSAGE, number=number, terms=stored_terms(content))


def index_revision(revision: Revision) -> None:
    """Indexes a revision in place of its page's earlier ones, since only the latest is searched."""
    Entry.objects.filter(revision__page=revision.page).delete()
    terms = stored_terms(revision.page.title, revision.content)
    Entry.objects.create(session_id=revision.session_id, kind=Entry.Kind.WIKI, revision=revision, terms=terms)


def on_event(*, session: Session, event: events.StoredEvent, **_: object) -> None:
    """Indexes a message when it is posted. Any earlier, a search could see into a blind round."""
    if isinstance(event, events.MessagePosted) and not session.internal:
        insert(message_entry(session, event.message.number, event.message.content))


def on_session_saved(*, instance: Session, created: bool, **_: object) -> None:
    if created and not instance.internal:
        Entry.objects.create(session=instance, kind=Entry.Kind.TOPIC, terms=stored_terms(instance.topic))


def on_artifact_saved(*, instance: Artifact, created: bool, **_: object) -> None:
    """Indexes an outcome or a task. Manifestos are found as messages, and wiki texts as pages."""
    if instance.kind in (Artifact.Kind.OUTCOME, Artifact.Kind.TASK):
        if not created:
            Entry.objects.filter(artifact=instance).delete()
        terms = stored_terms(instance.title, instance.content)
        Entry.objects.create(session_id=instance.session_id, kind=instance.kind, artifact=instance, terms=terms)


def on_revision_saved(*, instance: Revision, **_: object) -> None:
    index_revision(instance)


@transaction.atomic
def on_room_deleted(**_: object) -> None:
    """Indexes the revisions that are their pages' latest again, now that the room's own are gone."""
    later = Revision.objects.filter(page=OuterRef("page"), pk__gt=OuterRef("pk"))
    for revision in Revision.objects.filter(~Exists(later), entry=None):
        index_revision(revision)
