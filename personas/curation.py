"""Imports, saves, approves, retires and exports personas. `by` is None for the operator, who counts as an admin."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from meetingroom.accounts.audit import Topic, add_to_history, audit
from meetingroom.accounts.models import User
from meetingroom.lib.db.editing import refuse_if_changed, version_of
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict, OverQuota
from personas import avatars
from personas.cards.card import Card, ImportedCard, slug_of
from personas.cards.markdown import as_markdown
from personas.models import EarlierVersion, Persona
from personas.signals import proposal_changed

MOST_PROPOSED = 200  # by one member
EDITED = (*Persona.FILE_FIELDS, "avatar")
CHANGES = {
    "approve": {"proposed": False},
    "retire": {"retired": True},
    "restore": {"retired": False},
    "publish": {"public": True},
    "unpublish": {"public": False},
}


def duplicate_of(card: Card) -> Persona | None:
    """Returns the persona with the same name and prompt, now or in an earlier version."""
    earlier = EarlierVersion.objects.filter(name=card.name, prompt=card.prompt).values("persona")
    return Persona.objects.filter(Q(name=card.name, prompt=card.prompt) | Q(pk__in=earlier)).first()


@transaction.atomic
def import_persona(found: ImportedCard, *, by: User | None, group: str = "") -> tuple[Persona, bool]:
    """Stores an imported card, unless it is a duplicate. Returns the persona, and whether it is new."""
    lock_until_commit("personas")
    if duplicate := duplicate_of(found.card):
        return duplicate, False
    persona = Persona(slug=found.slug, **{**found.card.model_dump(), "group": group or found.card.group})
    save_persona(persona, picture=found.picture, by=by)
    return persona, True


@transaction.atomic
def save_persona(persona: Persona, *, picture: bytes, by: User | None, version: str | None = None) -> None:
    """Saves a new or edited persona. A new one from a member who is no admin becomes a proposal."""
    lock_until_commit("personas")
    refuse_if_changed(persona, EDITED, version)
    if is_new := persona.pk is None:
        persona.slug = Persona.free_slug(persona.slug or slug_of(persona.name))
        persona.author, persona.proposed = by, bool(by and not by.is_admin)
        if persona.proposed and Persona.objects.filter(proposed=True, author=by).count() >= MOST_PROPOSED:
            raise OverQuota(f"You have {MOST_PROPOSED} proposals waiting, which is the limit.")
    else:
        _take_its_standing(persona, by)
    if picture:
        persona.avatar = avatars.stored(picture)
    persona.save()
    add_to_history(by, persona, "Added." if is_new else "Edited.")
    if is_new and persona.proposed:
        proposal_changed.send(Persona, persona=persona, change="proposed", by=by)


def _take_its_standing(persona: Persona, by: User | None) -> None:
    """Reads what curating has changed since the row was loaded, which saving it would undo."""
    try:
        persona.refresh_from_db(fields=["proposed", "retired", "public"])
    except Persona.DoesNotExist:
        raise Conflict("It was declined while you had it open.") from None
    if by and not (by.is_admin or persona.proposed):
        raise Conflict("It was approved while you had it open, so only an admin can change it now.")


@transaction.atomic
def approve(persona: Persona, version: str | None, *, by: User) -> None:
    """Approves a proposal as the admin read it."""
    lock_until_commit("personas")
    if version and version != version_of(persona, EDITED):
        raise Conflict(f"{persona} was changed after you opened it, so it is not approved. Read it again.")
    curate([persona], "approve", by=by)


@transaction.atomic
def curate(personas: Iterable[Persona], change: str, *, by: User) -> None:
    """Applies one of `CHANGES` to the personas, and records it in their history."""
    lock_until_commit("personas")
    for persona in personas:
        if change == "approve" and persona.proposed:
            proposal_changed.send(Persona, persona=persona, change="approved", by=by)
        Persona.objects.filter(pk=persona.pk).update(**CHANGES[change])
        add_to_history(by, persona, f"{change.capitalize().removesuffix('e')}ed.")
        if "public" in CHANGES[change]:
            audit(by, Topic.PUBLISHING, f"{change.capitalize()}ed the persona {persona.slug}.")


@transaction.atomic
def drop_proposal(persona: Persona, *, by: User) -> None:
    if not Persona.objects.filter(pk=persona.pk, proposed=True).delete()[0]:
        raise Conflict("It has been approved, and so can only be retired.")
    proposal_changed.send(Persona, persona=persona, change="declined", by=by)


def files_of(personas: Iterable[Persona]) -> dict[str, bytes]:
    """Returns the personas' Markdown files and avatars by file name, in a form that can be imported again."""
    files = {}
    for persona in personas:
        files[f"{persona.slug}.md"] = as_markdown(persona).encode()
        if persona.avatar:
            files[f"{persona.slug}.webp"] = bytes(persona.avatar.data)
    return files
