"""Says which repositories' reviews use a provider or a scenario."""

from collections.abc import Iterator

from django.db.models import Model
from django.template.defaultfilters import pluralize

from artifacts.models import Repository
from personas.models import Provider
from rooms.models import Scenario


def uses_in_reviews(*, row: Model, **_: object) -> Iterator[str]:
    rows = Repository.objects.none()
    if isinstance(row, Provider):
        rows = Repository.objects.filter(model__startswith=f"{row.name}:")
    elif isinstance(row, Scenario):
        rows = Repository.objects.filter(scenario=row.slug)
    if count := rows.count():
        yield f"the reviews of {count} repositor{pluralize(count, 'y,ies')}"
