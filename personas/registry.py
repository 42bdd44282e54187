from pathlib import Path

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, unknown
from personas.cards.markdown import read_card
from personas.models import Persona

BUILTIN = Path(__file__).parent / "builtin"


def load_builtin_personas() -> None:
    for path in sorted(BUILTIN.glob("*.md")):
        Persona.ship(path.stem, **read_card(frontmatter.read_file(path), path.stem).model_dump())


def persona_named(slug: str, *field: str | int) -> Persona:
    offered = Persona.objects.filter(retired=False)
    if persona := offered.filter(slug=slug).first():
        return persona
    raise Invalid(unknown("persona", slug, offered.values_list("slug", flat=True)), *field)
