"""Reads a batch of files into personas, and collects what was wrong with the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from meetingroom.lib.batches import Source
from meetingroom.lib.errors import Invalid, TooLarge
from personas import avatars
from personas.cards.card import LONGEST_NAME, ImportedCard, NoPersona
from personas.cards.character import PNG, card_in_png, read_character
from personas.cards.crewai import read_crew
from personas.cards.markdown import read_markdown
from personas.cards.prompt_table import read_table

MOST_PERSONAS = 2000
ONE_EACH = (".md", ".json")  # a picture of the same name is their avatar
KINDS = "Markdown, a character card as JSON or PNG, CSV, or CrewAI's YAML"


@dataclass
class Batch:
    personas: list[tuple[str, ImportedCard]] = field(default_factory=list)  # each with its file's name
    problems: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)


def read_batch(sources: Sequence[Source]) -> Batch:
    batch = Batch()
    pictures = {_without_suffix(each): each for each in sources if each.path.suffix.lower() in avatars.SUFFIXES}
    cards = {_without_suffix(each) for each in sources if each.path.suffix.lower() in ONE_EACH}
    for source in sources:
        try:
            for item in _read(source):
                if isinstance(item, Invalid):
                    batch.problems.append(f"{source.name}: {item}")
                else:
                    beside = pictures.get(_without_suffix(source)) if source.path.suffix.lower() in ONE_EACH else None
                    _add_picture(item, source if source.data.startswith(PNG) else beside)
                    item.remarks.extend(filter(None, [source.remark]))
                    batch.personas.append((source.name, item))
                if len(batch.personas) + len(batch.problems) > MOST_PERSONAS:
                    raise TooLarge(f"One import takes {MOST_PERSONAS:,} personas. Nothing was imported.")
        except NoPersona as error:
            if _without_suffix(source) in cards and source.path.suffix.lower() in avatars.SUFFIXES:
                continue  # it is the avatar of the card beside it
            (batch.problems if source.chosen else batch.passed_over).append(f"{source.name}: {error}")
        except Invalid as error:
            batch.problems.append(f"{source.name}: {error}")
    return batch


def _read(source: Source) -> Iterable[ImportedCard | Invalid]:
    suffix = source.path.suffix.lower()
    if source.problem:
        raise Invalid(source.problem)
    if source.is_about_the_others or (source.path.name == "package.json" and not source.chosen):
        raise NoPersona("It is about the other files.")
    if source.data.startswith(PNG):
        return [read_character(card_in_png(source.data))]
    if suffix == ".json":
        return [read_character(source.text())]
    if suffix in (".csv", ".tsv"):
        return read_table(source.text(), group=source.path.stem[:LONGEST_NAME])
    if suffix in (".yaml", ".yml"):
        return read_crew(source.text())
    if suffix in (".md", ".markdown") or (suffix == ".txt" and source.chosen):
        return [read_markdown(source.text(), source.path)]
    raise Invalid("It is no PNG picture, or it is damaged.") if suffix == ".png" else NoPersona(f"It is not {KINDS}.")


def _add_picture(persona: ImportedCard, picture: Source | None) -> None:
    try:
        persona.picture = avatars.encoded(picture.data) if picture else b""
    except Invalid as error:
        persona.remarks.append(f"It gets no avatar. {error}")


def _without_suffix(source: Source) -> str:
    return source.name.removesuffix(source.path.suffix)
