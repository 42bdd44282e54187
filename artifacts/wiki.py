"""Every change to the wiki. A page starts in its room, and reaches the team's wiki only by a person's act."""

import re
import unicodedata

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from pydantic import Field

from artifacts.access import may_remove, require_right_to_give
from artifacts.models import Artifact, Page, Revision
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict, Forbidden, Invalid, NotFound
from meetingroom.lib.validation import Input, Line, Text
from rooms.access import readers_of
from rooms.actions.notices import tell_of_removal
from rooms.models import Room
from rooms.types.states import Visibility

LINK = re.compile(r"\[\[([^\[\]\n]{1,200})\]\]")
LONGEST_PAGE = 200_000
ACCEPTED, PROPOSED, DISMISSED = Artifact.State.ACCEPTED, Artifact.State.PROPOSED, Artifact.State.DISMISSED
_WHO_MAY_REMOVE = "a room's steerers, and in the team's wiki an admin or whoever put the page there"

# Sent with `page`, in the transaction that changes its text, its title or its place.
page_changed = Signal()
# Sent in the transaction that deletes text which should leave the database's files too.
text_purged = Signal()


class Edit(Input):
    content: Text = Field(min_length=1, max_length=LONGEST_PAGE)
    base: int = Field(description="The revision that was edited. If there is a later one, nothing is stored.")
    title: Line = Field("", max_length=200, description="Renames the page. Links to its old title keep working.")


def key_of(title: str) -> str:
    """Normalises a title into the key by which links and extraction match pages."""
    return " ".join(re.sub(r"[-_]", " ", unicodedata.normalize("NFKC", title).casefold()).split()).rstrip(".")[:200]


def lock_wiki() -> None:
    """Locks the wiki until the commit, so that two people or sessions do not each start the same page.

    Take it after the session's row.
    """
    lock_until_commit("wiki")


def pages_in(room: Room | None) -> QuerySet[Page]:
    return Page.objects.filter(room=room, moved=False).order_by("pk")


def pages_to_add_to(room: Room) -> list[QuerySet[Page]]:
    """Returns the pages for which a room's texts are proposed, its own first. A private room keeps to itself."""
    return [pages_in(room), *[pages_in(None)] * (room.visibility != Visibility.PRIVATE)]


def namesake_in_the_teams_wiki(page: Page) -> Page | None:
    return pages_in(None).filter(key=page.key).first()


def latest_of(page: Page) -> Revision:
    return page.revisions.latest("pk")


# What extraction does.


@transaction.atomic
def place(text: Artifact) -> None:
    """Starts a page in its room from a new wiki text, or proposes the text for the page that has its title."""
    lock_wiki()
    room, key = text.session.room, key_of(text.title)
    if page := next((page for pages in pages_to_add_to(room) for page in pages.filter(key=key)), None):
        text.page, text.state = page, ACCEPTED if text.content in latest_of(page).content else PROPOSED
        text.save()
    else:
        text.page, text.state = room.pages.create(session=text.session, title=text.title, key=key), ACCEPTED
        text.save()
        _revise(text.page, text.content, source=text)


def is_built_on(text: Artifact) -> bool:
    """Whether it started a page that has since been adopted, or that another text is meant for."""
    page = _page_started_by(text)
    return page is not None and (page.standing == "adopted" or page.artifacts.count() > 1)


def rewrite(text: Artifact) -> None:
    """Updates the wiki after a new extraction changed a text that nothing builds on. Its page keeps its address."""
    if page := _page_started_by(text):
        page.revisions.all().delete()
        _revise(page, text.content, source=text)
    else:
        place(text)


def withdraw(text: Artifact) -> None:
    """Deletes the page that this text started, if any."""
    if page := _page_started_by(text):
        page.delete()


# What people do.


@transaction.atomic
def edit(page: Page, change: Edit, *, by: User) -> None:
    latest = _latest(page, change)
    if (remark := _rename(page, change.title)) or latest.content != change.content:
        _revise(page, change.content, by=by, remark=remark)


@transaction.atomic
def adopt(page: Page, *, by: User) -> None:
    latest = _latest(page)
    if page.standing != "adopted":
        _revise(page, latest.content, by=by, remark="Adopted it")


@transaction.atomic
def accept(proposal: Artifact, change: Edit, *, by: User) -> None:
    if (page := proposal.page) is None:
        raise Conflict("Its page has been deleted.")
    if page.room is None:
        require_right_to_give(by, proposal.session.room)
    _latest(page, change)
    _close(proposal, ACCEPTED)
    _revise(page, change.content, by=by, source=proposal, remark=_rename(page, change.title))


def dismiss(proposal: Artifact) -> None:
    _close(proposal, DISMISSED)


@transaction.atomic
def move_to_the_team(page: Page, change: Edit, *, by: User) -> Page:
    """Puts a text into the team's wiki in place of a room's page, and returns the page that it is now.

    If that wiki has the title already, the text and the base are that page's. The earlier revisions stay in the room,
    since they may hold what someone struck out.
    """
    if page.room is None:
        raise Conflict("This page is in the team's wiki already.")
    require_right_to_give(by, page.room)
    _latest(page)
    namesake = namesake_in_the_teams_wiki(page)
    _latest(namesake or page, change)
    target = namesake or Page.objects.create(title=page.title, key=page.key, former_keys=page.former_keys)
    _rename(target, change.title)
    source = page.artifacts.filter(session=page.session_id).first()
    page.artifacts.update(page=target, touched=True)
    page.moved, page.moved_to = True, target
    page.save()
    page_changed.send(Page, page=page)
    _revise(target, change.content, by=by, source=source, remark="Brought it from a room")
    return target


def require_right_to_delete(user: User, page: Page) -> None:
    if not may_remove(user, page):
        raise Forbidden(f"A page can be deleted by {_WHO_MAY_REMOVE}.")


@transaction.atomic
def delete_page(page: Page, *, by: User) -> None:
    require_right_to_delete(by, page)
    lock_wiki()
    _tell_authors(page, page.revisions.all(), f"{by} deleted the wiki page “{page}”, in which you had written.", by)
    proposals = list(page.artifacts.filter(state=PROPOSED).order_by("pk"))
    # Their titles stay, so that no extraction brings the page back.
    page.artifacts.exclude(state=PROPOSED).update(state=DISMISSED, content="", touched=True)
    page.delete()
    for proposal in proposals:
        place(proposal)
    text_purged.send(Page)


@transaction.atomic
def purge(page: Page, revision_id: int, *, by: User) -> None:
    """Deletes one revision for good. If it was the latest, the page goes back to the one before."""
    lock_wiki()
    if not (revision := page.revisions.filter(pk=revision_id)):
        raise NotFound
    if revision[0].author != by.username and not may_remove(by, page):
        raise Forbidden(f"A revision can be purged by its author, or by {_WHO_MAY_REMOVE}.")
    if page.revisions.count() == 1:
        raise Conflict("This is the page's only revision. Delete the page instead.")
    _tell_authors(page, revision, f"{by} purged a revision of yours from the wiki page “{page}”.", by)
    revision.delete()
    _spread(page, latest_of(page).content)
    text_purged.send(Page)


def _page_started_by(text: Artifact) -> Page | None:
    page = text.page
    return page if page and page.session_id == text.session_id and text.state == ACCEPTED else None


def _latest(page: Page, change: Edit | None = None) -> Revision:
    """Locks the wiki, and returns the page's latest revision. It refuses a change that is based on another."""
    lock_wiki()
    try:
        page.refresh_from_db()
    except Page.DoesNotExist:
        raise Conflict("This page has been deleted.") from None
    if page.moved:
        raise Conflict("This page has moved to the team's wiki.")
    latest = latest_of(page)
    if change and latest.pk != change.base:
        raise Conflict("Someone has changed this page meanwhile. Compare your text with theirs, and save again.")
    return latest


def _rename(page: Page, title: str) -> str:
    """Gives the page a title that is not yet saved. Returns a remark for its history, if the title is new."""
    if not title or title == page.title:
        return ""
    if not (key := key_of(title)) or pages_in(page.room).filter(key=key).exclude(pk=page.pk).exists():
        raise Invalid("Another page here has this title." if key else "It needs a word.", "title")
    remark = f"Renamed it from “{page.title}”"
    page.former_keys = f"{page.former_keys or chr(10)}{page.key}\n"
    page.title, page.key = title, key
    return remark


def _close(proposal: Artifact, state: Artifact.State) -> None:
    if not Artifact.objects.filter(pk=proposal.pk, state=PROPOSED).update(state=state, touched=True):
        raise Conflict("This proposal has been decided already.")


def _revise(
    page: Page, content: str, *, by: User | None = None, source: Artifact | None = None, remark: str = ""
) -> None:
    page.revisions.create(
        content=content,
        links="\n".join(["", *dict.fromkeys(map(key_of, LINK.findall(content))), ""]),
        # An edit names its page's session, as a program that reads it expects.
        session_id=source.session_id if source else page.session_id,
        sources=source.sources if source else [],
        author=by.username if by else "",
        remark=remark,
    )
    if by:
        page.adopted_at = timezone.now()
        page.save()
        page.artifacts.filter(state=ACCEPTED).update(touched=True)
    _spread(page, content)


def _spread(page: Page, content: str) -> None:
    """Has the sessions' texts follow their page, so that exports have its corrections and not what was struck."""
    texts = page.artifacts.filter(state=ACCEPTED)
    (texts.filter(session__room=page.room) if page.room else texts).update(title=page.title, content=content)
    page_changed.send(Page, page=page)


def _tell_authors(page: Page, revisions: QuerySet[Revision], text: str, by: User) -> None:
    authors = set(revisions.values_list("author", flat=True))
    if page.room:
        shut_out = authors - set(readers_of(page.room).values_list("username", flat=True))
        tell_of_removal(shut_out, f"{by} deleted writing of yours from a room that is not open to you.", by=by)
        authors -= shut_out
    tell_of_removal(authors, text, by=by)
