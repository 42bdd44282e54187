"""The wiki. A session starts a page, or proposes an addition to the one that its readers already have."""

import re
import unicodedata

from django.db import transaction
from pydantic import Field

from artifacts.access import current_revisions, require_editor, rooms_open_to_all_readers_of, rooms_with_the_readers_of
from artifacts.models import Artifact, Page, Revision
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict
from meetingroom.lib.validation import Input, Text
from rooms.access import readable_rooms
from rooms.models import Room, Session

LINK = re.compile(r"\[\[([^\[\]\n]{1,200})\]\]")
LONGEST_PAGE = 200_000


class Edit(Input):
    content: Text = Field(min_length=1, max_length=LONGEST_PAGE)
    base: int = Field(description="The revision that was edited. If there is a later one, nothing is stored.")


def key_of(title: str) -> str:
    """Normalises a title into the key by which links and extraction match pages."""
    return " ".join(re.sub(r"[-_]", " ", unicodedata.normalize("NFKC", title).casefold()).split()).rstrip(".")[:200]


def lock_wiki() -> None:
    """Locks the wiki until the commit, so that two sessions that end together do not each start the same page.

    Take it after the session's row.
    """
    lock_until_commit("wiki")


@transaction.atomic
def place(artifact: Artifact) -> None:
    """Starts a page from a new wiki text, or proposes the text for the page that has its title."""
    lock_wiki()
    pages = current_revisions(rooms_with_the_readers_of(artifact.session.room)).filter(page__key=key_of(artifact.title))
    if current := pages.order_by("page").first():
        is_said = artifact.content in current.content
        artifact.page, artifact.state = current.page, Artifact.State.ACCEPTED if is_said else Artifact.State.PROPOSED
    else:
        artifact.page = Page.objects.create(title=artifact.title, key=key_of(artifact.title))
        artifact.state = Artifact.State.ACCEPTED
        _revise(artifact.page, artifact.session, artifact.content, artifact.sources)
    artifact.save()


def is_built_on(artifact: Artifact) -> bool:
    """Whether it started a page that has since become more than its own text."""
    page = _page_started_by(artifact)
    return page is not None and (page.revisions.count() > 1 or page.artifacts.count() > 1)


def rewrite(artifact: Artifact) -> None:
    """Updates the wiki after a new extraction changed a text that nothing builds on. Its page keeps its address."""
    if page := _page_started_by(artifact):
        page.revisions.all().delete()
        _revise(page, artifact.session, artifact.content, artifact.sources)
    else:
        place(artifact)


def withdraw(artifact: Artifact) -> None:
    """Deletes the page that this text started, if any."""
    if page := _page_started_by(artifact):
        page.delete()


def merged(proposal: Artifact, current: Revision) -> str:
    return f"{current.content}\n\n{proposal.content}"


@transaction.atomic
def edit(current: Revision, change: Edit, *, by: User) -> None:
    require_editor(by, current.session.room)
    if _latest(current.page, change, by).content != change.content:
        # What a session leaves is exported from its own texts, so one that began the page follows its edits.
        for artifact in current.page.artifacts.filter(session=current.session):
            if _page_started_by(artifact):
                current.page.artifacts.filter(pk=artifact.pk).update(content=change.content, touched=True)
        _revise(current.page, current.session, change.content, [], by.username)


@transaction.atomic
def accept(proposal: Artifact, change: Edit, *, by: User) -> None:
    if proposal.page is None:
        raise Conflict("Its page has been deleted.")
    require_editor(by, _latest(proposal.page, change, by).session.room)
    _close(proposal, Artifact.State.ACCEPTED)
    if not may_join(proposal):
        raise Conflict("The page and this room no longer have the same readers, so it would reach others.")
    _revise(proposal.page, proposal.session, change.content, proposal.sources, by.username)


def may_join(proposal: Artifact) -> bool:
    """Whether the proposal's room still has the same readers as every room that wrote its page."""
    revisions = Revision.objects.filter(page=proposal.page_id)
    return not revisions.exclude(session__room__in=rooms_with_the_readers_of(proposal.session.room)).exists()


def dismiss(proposal: Artifact) -> None:
    _close(proposal, Artifact.State.DISMISSED)


def merge_duplicate_pages(*, instance: Room, created: bool, **_: object) -> None:
    """After a room is saved, turns its pages into proposals for the same-titled pages that its readers now have.

    Sharing a room can cause such duplicates. A page that has been built on stays.
    """
    if created:
        return
    pages = current_revisions(rooms_with_the_readers_of(instance))
    for artifact in Artifact.objects.filter(session__room=instance, page__isnull=False).order_by("pk"):
        duplicates = pages.filter(page__key=key_of(artifact.title)).exclude(page=artifact.page_id)
        if _page_started_by(artifact) and not is_built_on(artifact) and duplicates.exists():
            withdraw(artifact)
            place(artifact)


def drop_leaking_revisions(*, instance: Room, **_: object) -> None:
    """Before a room is deleted, removes the later revisions that would show its text to new readers.

    A later revision repeats the room's text, and only the room's own revision kept that hidden.
    """
    lock_wiki()
    for ours in Revision.objects.filter(session__room=instance).order_by("pk"):
        later = Revision.objects.filter(page=ours.page_id, pk__gt=ours.pk)
        for theirs in later.exclude(session__room=instance).order_by("pk"):
            if not rooms_open_to_all_readers_of(theirs.session.room).filter(pk=instance.pk).exists():
                undone = later.filter(pk__gte=theirs.pk)
                texts = Artifact.objects.filter(page=ours.page_id, session__in=undone.values("session"))
                texts.filter(state=Artifact.State.ACCEPTED).update(state=Artifact.State.PROPOSED)
                undone.delete()
                break


@transaction.atomic
def delete_empty_pages(**_: object) -> None:
    """After a room is deleted, deletes the pages that are left with no revision.

    Other rooms' texts for such a page start it again.
    """
    lock_wiki()
    empty = Page.objects.filter(revisions=None)
    orphans = list(Artifact.objects.filter(page__in=empty).exclude(state=Artifact.State.DISMISSED).order_by("pk"))
    empty.delete()
    for orphan in orphans:
        place(orphan)


def _page_started_by(artifact: Artifact) -> Page | None:
    first = Revision.objects.filter(page=artifact.page_id).order_by("pk").first() if artifact.page_id else None
    return artifact.page if first and first.session_id == artifact.session_id else None


def _latest(page: Page, change: Edit, user: User) -> Revision:
    lock_wiki()
    latest = page.revisions.order_by("pk").last()
    if latest is None or not current_revisions(readable_rooms(user)).filter(pk=latest.pk).exists():
        raise Conflict("This page has gone, or has later revisions from a room that you cannot see.")
    if latest.pk != change.base:
        raise Conflict("Someone has changed this page meanwhile. Compare your text with theirs, and save again.")
    return latest


def _close(proposal: Artifact, state: Artifact.State) -> None:
    if not Artifact.objects.filter(pk=proposal.pk, state=Artifact.State.PROPOSED).update(state=state, touched=True):
        raise Conflict("This proposal has been decided already.")


def _revise(page: Page, session: Session, content: str, sources: list[int], author: str = "") -> None:
    links = "\n".join(["", *dict.fromkeys(map(key_of, LINK.findall(content))), ""])
    page.revisions.create(session=session, content=content, sources=sources, links=links, author=author)
