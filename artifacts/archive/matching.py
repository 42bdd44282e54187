"""The full-text query, for SQLite and for PostgreSQL. It gives only the newest matches, so size matters little."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from artifacts.models import Entry

_VECTOR = "artifacts_entry.vector"  # a column that PostgreSQL generates, and that the model does not name


def newest_matches(entries: QuerySet[Entry], terms: Sequence[str], most: int) -> QuerySet[Entry]:
    """Returns the newest `most` entries that have every term.

    A term has no ASCII but letters and digits, so quoting it is enough.
    """
    if not terms:
        return entries.none()
    if connection.vendor == "postgresql":
        query = " & ".join(f"'{term}'" for term in terms)
        return entries.filter(RawSQL(f"{_VECTOR} @@ %s::tsquery", [query], BooleanField())).order_by("-pk")[:most]
    allowed, parameters = entries.filter(pk=RawSQL("hit.rowid", [])).values("pk").query.sql_with_params()
    newest = f"SELECT rowid FROM artifacts_terms(%s) AS hit WHERE EXISTS({allowed}) ORDER BY rowid DESC LIMIT %s"
    query = " ".join(f'"{term}"' for term in terms)
    return Entry.objects.filter(pk__in=RawSQL(newest, [query, *parameters, most])).order_by("-pk")
