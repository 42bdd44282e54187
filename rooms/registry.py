"""Scenarios: reading their files, and loading the built-in ones."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from rooms.cast import check_roles, usual_cast
from rooms.models import Scenario
from rooms.protocol.course import Format
from rooms.protocol.formats import FORMATS
from rooms.protocol.formats.collaboration import COLLABORATION
from rooms.specs import LONGEST_BRIEF, ScenarioSpec, SeatSpec

BUILTIN = Path(__file__).parent / "scenarios"


@dataclass(frozen=True)
class ScenarioFile:
    slug: str
    source: str
    document: frontmatter.Document
    spec: ScenarioSpec

    @property
    def title(self) -> str:
        return self.spec.title or self.slug

    @property
    def format(self) -> Format:
        return FORMATS[self.spec.format]

    @property
    def rounds(self) -> int:
        return self.format.fixed_rounds or self.spec.rounds or self.format.usual_rounds

    @property
    def seats(self) -> list[SeatSpec]:
        return self.spec.seats or usual_cast(self.format)


@lru_cache(maxsize=256)  # each start and each room list reads the same few
def read_scenario(slug: str, source: str) -> ScenarioFile:
    document = frontmatter.parse(source)
    with document.naming_lines():
        if not document.fields:
            names = ", ".join(sorted(FORMATS))
            raise Invalid(f"A scenario begins with frontmatter between two lines of ---, with a format: {names}.")
        spec = validate(ScenarioSpec, document.fields)
        if spec.format not in FORMATS:
            raise Invalid(unknown("format", spec.format, FORMATS), "format")
        if spec.sections and FORMATS[spec.format] is not COLLABORATION:
            raise Invalid(f"A {spec.format} has no sections. A collaboration does.", "sections")
        if len(document.body) > LONGEST_BRIEF:
            raise Invalid(f"Too long: the limit is {LONGEST_BRIEF:,} characters.", "brief")
        scenario = ScenarioFile(slug, source, document, spec)
        check_roles(scenario.format, scenario.seats)
    return scenario


def scenario_named(slug: str) -> ScenarioFile:
    offered = Scenario.objects.filter(retired=False)
    if row := offered.filter(slug=slug).first():
        return read_scenario(row.slug, row.source)
    raise Invalid(unknown("scenario", slug, offered.values_list("slug", flat=True)), "scenario")


def load_builtin_scenarios() -> None:
    for path in sorted(BUILTIN.glob("*.md")):
        Scenario.ship(path.stem, source=frontmatter.read_file(path))
