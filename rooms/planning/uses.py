"""Says what uses a provider, a persona or a scenario. It only counts what an admin may not read."""

from collections.abc import Callable, Iterator

from django.db.models import Model, Q
from django.template.defaultfilters import pluralize

from personas.models import Persona, Provider
from rooms.models import Defaults, Scenario, Session
from rooms.planning.scenario_files import parse_scenario
from rooms.types.states import Status

PAIR = ("answerer", "reviewer")


def uses_in_rooms(*, row: Model, **_: object) -> Iterator[str]:
    defaults, unfinished = Defaults.current(), Session.objects.exclude(status=Status.FINISHED)
    if isinstance(row, Provider):
        prefix = f"{row.name}:"
        settings = {
            "the team's panel": defaults.panel,
            "extraction": [defaults.extraction_model],
            "Ask's pair": [getattr(defaults, f"{role}_model") for role in PAIR],
        }
        yield from (name for name, models in settings.items() if any(each.startswith(prefix) for each in models))
        yield from _scenarios_naming(("model", "fallback"), lambda value: value.startswith(prefix))
        seated = Q(seats__model__startswith=prefix) | Q(seats__fallback__startswith=prefix)
        if count := unfinished.filter(seated).distinct().count():
            yield f"{count} unfinished session{pluralize(count)}, which would pause"
    elif isinstance(row, Persona):
        if any(getattr(defaults, f"{role}_persona") == row.slug for role in PAIR):
            yield "Ask's pair"
        yield from _scenarios_naming(("persona",), row.slug.__eq__)


def _scenarios_naming(fields: tuple[str, ...], matches: Callable[[str], bool]) -> Iterator[str]:
    found = []
    for row in Scenario.objects.all():
        scenario = parse_scenario(row.slug, row.source)
        if any(matches(getattr(seat, name, "")) for seat in (*scenario.seats, scenario.spec.cso) for name in fields):
            found.append(row)
    if shared := [row.slug for row in found if not row.private]:
        yield f"the scenario{pluralize(shared)} {', '.join(shared)}"
    if private := len(found) - len(shared):
        yield f"{private} private scenario{pluralize(private)}"
