"""Reads a scenario's file. It needs no database."""

from dataclasses import dataclass
from functools import lru_cache

from django.utils.text import slugify

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from rooms.planning.cast import check_roles, name_seats, usual_cast
from rooms.protocol.course import Format
from rooms.protocol.formats import FORMATS, format_named
from rooms.types.replies import ScenarioOut
from rooms.types.requests import LONGEST_BRIEF, ScenarioSpec, SeatSpec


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
        return format_named(self.spec.format)

    @property
    def rounds(self) -> int:
        return self.format.fixed_rounds or self.spec.rounds or self.format.usual_rounds

    @property
    def seats(self) -> list[SeatSpec]:
        return self.spec.seats or usual_cast(self.format)


@lru_cache(maxsize=256)  # each start and each room list reads the same few
def parse_scenario(slug: str, source: str) -> ScenarioFile:
    """Reads a scenario without checking it against its format, so that a stored one opens after its plugin has gone."""
    document = frontmatter.parse(source)
    with document.naming_lines():
        if not document.fields:
            names = ", ".join(sorted(FORMATS))
            raise Invalid(f"A scenario begins with frontmatter between two lines of ---, with a format: {names}.")
        return ScenarioFile(slug, source, document, validate(ScenarioSpec, document.fields))


def read_scenario(slug: str, source: str) -> ScenarioFile:
    """Reads a scenario, and checks that it can be run."""
    scenario = parse_scenario(slug, source)
    spec, document = scenario.spec, scenario.document
    with document.naming_lines():
        if spec.format not in FORMATS:
            raise Invalid(unknown("format", spec.format, FORMATS), "format")
        if spec.sections and not FORMATS[spec.format].has_sections:
            raise Invalid(f"A {spec.format} has no sections. A collaboration does.", "sections")
        if len(document.body) > LONGEST_BRIEF:
            raise Invalid(f"Too long: the limit is {LONGEST_BRIEF:,} characters.", "brief")
        check_roles(scenario.format, scenario.seats)
        name_seats(scenario.seats, [seat.role for seat in scenario.seats])
    return scenario


def slug_of(text: str) -> str:
    """Makes a scenario's slug. It has no dot, since `run` takes a name with one for a path."""
    return slugify(text.replace(".", " "))[:70] or "scenario"


def scenario_out(scenario: ScenarioFile) -> ScenarioOut:
    return ScenarioOut(
        slug=scenario.slug,
        title=scenario.title,
        summary=scenario.spec.summary,
        goal=scenario.spec.goal,
        format=scenario.spec.format,
        roles=[role.name for role in scenario.format.roles],
        has_verdict=scenario.format.has_verdict,
        has_findings=scenario.format.has_findings,
        rounds=scenario.rounds,
        seats=scenario.seats,
        source=scenario.source,
    )
