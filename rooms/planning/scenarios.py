"""Loads, checks and looks up the stored scenarios, and decides who may see or edit each."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from django.db.models import Q, QuerySet

from meetingroom.accounts.models import User
from meetingroom.lib import frontmatter
from meetingroom.lib.batches import Source
from meetingroom.lib.db.file_backed import RESERVED_SLUGS, check_slug
from meetingroom.lib.db.watched_folder import WatchedFolder
from meetingroom.lib.errors import Forbidden, Invalid, NotFound, unknown
from meetingroom.lib.folders import ScenarioFolder
from meetingroom.lib.registry import Registry
from personas.registry import AT_RANDOM, persona_named, slugs_in_group
from rooms.launchers.clis import cli_named
from rooms.models import Scenario, ScenarioVersion
from rooms.planning.scenario_files import ScenarioFile, read_scenario, slug_of
from rooms.tools.choosing import check_tools_exist

BUILT_IN = ScenarioFolder(Path(__file__).parents[1] / "scenarios")


def check_scenario(source: str) -> ScenarioFile:
    """Reads a scenario, and also checks it against the personas, tools and CLIs that there are now."""
    scenario = read_scenario("", source)
    with scenario.document.naming_lines():
        check_tools_exist(scenario.spec.tools, "tools")
        for index, seat in enumerate(scenario.spec.seats):
            check_tools_exist(seat.tools, "seats", index, "tools")
            if seat.cli:
                cli_named(seat.cli, "seats", index, "cli")
            if seat.persona.startswith(AT_RANDOM):
                slugs_in_group(seat.persona.removeprefix(AT_RANDOM), "seats", index, "persona")
            elif seat.persona:
                persona_named(seat.persona, "seats", index, "persona", even_retired=True)
        if scenario.spec.cso:
            persona_named(scenario.spec.cso.persona, "cso", "persona", even_retired=True)
    return scenario


def read_sources(sources: Sequence[Source], check: Callable[[str], object]) -> tuple[list[tuple[str, str]], list[str]]:
    """Returns the slug and the text of each good file, and what is wrong with the others."""
    good, problems = [], []
    for source in sources:
        if not source.chosen and (source.is_about_the_others or source.path.suffix.lower() != ".md"):
            continue
        try:
            if source.problem:
                raise Invalid(source.problem)
            check(text := source.text())
            good.append((slug_of(source.path.stem), text))
        except Invalid as error:
            problems.append(f"{source.name}: {error}")
    return good, problems


def _load_from_home(sources: list[Source]) -> list[str]:
    good, problems = read_sources(sources, partial(read_scenario, ""))  # its personas may be dropped in later
    for slug, text in dict(good).items():
        if slug in RESERVED_SLUGS or Scenario.objects.filter(slug=slug, file_digest="").exists():
            problems.append(f"scenarios/{slug}.md: Another scenario has that name. Rename the file.")
        else:
            Scenario.load_from_home(slug, source=text)
    twice = [slug for slug, count in Counter(slug for slug, _ in good).items() if count > 1]
    return problems + [
        f"scenarios/{slug}.md: Several files have that name, and only the last is used." for slug in twice
    ]


HOME_FOLDER = WatchedFolder("scenarios", _load_from_home)


def readable_scenarios(user: User | None) -> QuerySet[Scenario]:
    """Returns the shared scenarios and the user's own. Being an admin gives access to no private one."""
    HOME_FOLDER.refresh()
    return Scenario.objects.filter(Q(private=False) | Q(owner=user))


def offered_scenarios(user: User | None) -> QuerySet[Scenario]:
    return readable_scenarios(user).filter(retired=False)


def scenario_named(slug: str, user: User | None = None) -> ScenarioFile:
    offered = offered_scenarios(user)
    if row := offered.filter(slug=slug).first():
        return read_scenario(row.slug, row.source)
    raise Invalid(unknown("scenario", slug, offered.values_list("slug", flat=True)), "scenario")


def is_own(slug: str, user: User | None) -> bool:
    """Whether the scenario is the user's own and private, so that nobody else can have changed it."""
    return Scenario.objects.filter(slug=slug, owner=user, private=True).exists()


def scenario_to_read(user: User, slug: str) -> Scenario:
    if row := readable_scenarios(user).filter(slug=slug).first():
        return row
    raise NotFound


def earlier_versions(user: User, scenario: Scenario) -> QuerySet[ScenarioVersion]:
    return scenario.earlier.all() if scenario.owner_id == user.pk else scenario.earlier.filter(private=False)


def may_edit(user: User, scenario: Scenario) -> bool:
    return user.is_admin or (user.can_write and scenario.owner_id == user.pk)


def scenario_to_edit(user: User, slug: str) -> Scenario:
    if not may_edit(user, scenario := scenario_to_read(user, slug)):
        raise Forbidden("Only its owner or an admin can change a scenario. You can make a copy of your own.")
    return scenario


def _check_file(slug: str, path: Path) -> None:
    read_scenario(slug, frontmatter.read_file(path))
    check_slug(slug)


SCENARIO_FILES = Registry("scenario", __name__, ScenarioFolder.files_in, _check_file)


def load_installed_scenarios() -> None:
    """Stores the built-in scenarios and those of plugins.

    One whose plugin has gone stays, since rooms and other scenarios may name it.
    """
    Scenario.load_installed({slug: {"source": frontmatter.read_file(path)} for slug, path in SCENARIO_FILES.items()})
