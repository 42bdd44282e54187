"""Imports, saves, approves, retires and exports personas. `by` is None for the operator, who counts as an admin."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from meetingroom.accounts.audit import Topic, add_to_history, audit
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict, OverQuota
from personas import avatars
from personas.cards.card import Card, ImportedCard, slug_of
from personas.cards.markdown import as_markdown
from personas.models import EarlierVersion, Persona

MOST_PROPOSED = 200  # by one member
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
def save_persona(persona: Persona, *, picture: bytes, by: User | None) -> None:
    """Saves a new or edited persona. A new one from a member who is no admin becomes a proposal."""
    lock_until_commit("personas")
    if is_new := persona.pk is None:
        persona.slug = Persona.free_slug(persona.slug or slug_of(persona.name))
        persona.author, persona.proposed = by, bool(by and not by.is_admin)
        if persona.proposed and Persona.objects.filter(proposed=True, author=by).count() >= MOST_PROPOSED:
            raise OverQuota(f"You have {MOST_PROPOSED} proposals waiting, which is the limit.")
    if picture:
        persona.avatar = avatars.stored(picture)
    persona.save()
    add_to_history(by, persona, "Added." if is_new else "Edited.")


@transaction.atomic
def curate(personas: Iterable[Persona], change: str, *, by: User) -> None:
    """Applies one of `CHANGES` to the personas, and records it in their history."""
    for persona in personas:
        Persona.objects.filter(pk=persona.pk).update(**CHANGES[change])
        add_to_history(by, persona, f"{change.capitalize().removesuffix('e')}ed.")
        if "public" in CHANGES[change]:
            audit(by, Topic.PUBLISHING, f"{change.capitalize()}ed the persona {persona.slug}.")


def drop_proposal(persona: Persona) -> None:
    if not Persona.objects.filter(pk=persona.pk, proposed=True).delete()[0]:
        raise Conflict("It has been approved, and so can only be retired.")


def files_of(personas: Iterable[Persona]) -> dict[str, bytes]:
    """Returns the personas' Markdown files and avatars by file name, in a form that can be imported again."""
    files = {}
    for persona in personas:
        files[f"{persona.slug}.md"] = as_markdown(persona).encode()
        if persona.avatar:
            files[f"{persona.slug}.webp"] = bytes(persona.avatar.data)
    return files
