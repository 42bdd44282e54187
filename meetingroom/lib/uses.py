"""Asks the apps what still uses a provider, a persona or a scenario."""

from django.db.models import Model
from django.dispatch import Signal

# Sent with the `row`. Each receiver yields phrases, such as "the team's panel".
uses_asked = Signal()


def uses_of(row: Model) -> str:
    """Returns a sentence, or "" if nothing uses it."""
    uses = [use for _, found in uses_asked.send(type(row), row=row) for use in found or ()]
    return f"It is used by {'; '.join(uses)}." if uses else ""
