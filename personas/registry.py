"""Which personas there are, and who sees which."""

from pathlib import Path, PurePosixPath

from django.db.models import Q, QuerySet

from meetingroom.accounts.models import User
from meetingroom.lib import frontmatter
from meetingroom.lib.batches import Source
from meetingroom.lib.db.file_backed import RESERVED_SLUGS, check_slug
from meetingroom.lib.db.watched_folder import WatchedFolder
from meetingroom.lib.errors import Forbidden, Invalid, NotFound, unknown
from meetingroom.lib.folders import PersonaFolder
from meetingroom.lib.registry import Registry
from personas import avatars
from personas.cards.card import Card
from personas.cards.markdown import read_markdown
from personas.cards.reading import read_batch
from personas.curation import import_persona
from personas.models import Persona

BUILT_IN = PersonaFolder(Path(__file__).parent / "builtin")
AT_RANDOM = "random:"  # and then a group, in place of a slug


def _card_in(path: Path) -> Card:
    return read_markdown(frontmatter.read_file(path), PurePosixPath(path.name)).card


def _check_file(slug: str, path: Path) -> None:
    _card_in(path)
    check_slug(slug)


PERSONA_FILES = Registry("persona", __name__, PersonaFolder.files_in, _check_file)


def load_installed_personas() -> None:
    """Stores the built-in personas and the plugins'. One whose plugin has gone stays, since scenarios may name it."""
    Persona.load_installed({slug: _card_in(path).model_dump() for slug, path in PERSONA_FILES.items()})


def _load_from_home(sources: list[Source]) -> list[str]:
    batch, slugs = read_batch(sources), set(RESERVED_SLUGS)
    for _, found in batch.personas:
        is_anothers = found.slug in slugs or Persona.objects.filter(slug=found.slug, file_digest="").exists()
        slugs.add(found.slug)
        if is_anothers:
            import_persona(found, by=None)
            continue
        persona = Persona.load_from_home(found.slug, **found.card.model_dump())
        if found.picture and persona.avatar_id is None and persona.is_unedited:
            Persona.objects.filter(pk=persona.pk).update(avatar=avatars.stored(found.picture))
    return batch.problems


HOME_FOLDER = WatchedFolder("personas", _load_from_home)


def offered_personas() -> QuerySet[Persona]:
    """Returns the personas that can be cast: neither retired nor only proposed."""
    HOME_FOLDER.refresh()
    return Persona.objects.filter(retired=False, proposed=False)


def readable_personas(user: User) -> QuerySet[Persona]:
    HOME_FOLDER.refresh()
    return Persona.objects.all() if user.is_admin else Persona.objects.filter(Q(proposed=False) | Q(author=user))


def persona_to_read(user: User, slug: str) -> Persona:
    if persona := readable_personas(user).filter(slug=slug).first():
        return persona
    raise NotFound


def may_edit(user: User, persona: Persona) -> bool:
    return user.is_admin or (user.can_write and persona.proposed and persona.author_id == user.pk)


def persona_to_edit(user: User, slug: str) -> Persona:
    if not may_edit(user, persona := persona_to_read(user, slug)):
        raise Forbidden("Only an admin can change a persona. You can propose a new one.")
    return persona


def persona_named(slug: str, *field: str | int, even_retired: bool = False) -> Persona:
    """Returns the persona with that slug, or raises `Invalid` for `field`.

    `even_retired` is for a scenario that names a retired one, so that retiring breaks nothing.
    """
    offered = offered_personas()
    if persona := (Persona.objects.filter(proposed=False) if even_retired else offered).filter(slug=slug).first():
        return persona
    raise Invalid(unknown("persona", slug, offered.values_list("slug", flat=True)), *field)


def slugs_in_group(group: str, *field: str | int) -> list[str]:
    rows = offered_personas().exclude(group="").values_list("group", "slug")
    if slugs := [slug for name, slug in rows if name.casefold() == group.strip().casefold()]:
        return slugs
    raise Invalid(unknown("group", group, {name for name, _ in rows}), *field)
