"""Sets the admin's default panel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from meetingroom.accounts.audit import Topic, audit
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from personas.actions import call_for_a_test
from personas.directory import check_model, find_model
from personas.models import Provider
from rooms.models import Defaults
from rooms.planning.panel import MOST_ON_THE_PANEL


def set_panel(refs: Sequence[str], *, by: User) -> None:
    """Stores the default panel. It first tests the models with real calls, so use it outside any transaction."""
    panel = list(dict.fromkeys(check_model(ref, user=by) for ref in refs))
    if len(panel) > MOST_ON_THE_PANEL:
        raise Invalid(f"A panel has at most {MOST_ON_THE_PANEL} models.")
    with ThreadPoolExecutor() as threads:
        served = ((ref, find_model(ref)) for ref in panel)
        calls = {
            ref: threads.submit(call_for_a_test, each.endpoint, each.name) for ref, each in served if each.endpoint
        }
    if problems := [f"{ref} does not work. {call.exception()}" for ref, call in calls.items() if call.exception()]:
        raise Invalid(" ".join(problems))
    with transaction.atomic():
        Defaults.change(panel=panel)
        audit(by, Topic.PROVIDERS, f"Set the default panel to {', '.join(panel) or 'nothing'}.")


def drop_from_the_panel(*, instance: Provider, **_: object) -> None:
    """Takes a deleted provider's models off the panel, which would otherwise still be offered."""
    panel = Defaults.current().panel
    if (left := [ref for ref in panel if not ref.startswith(f"{instance.name}:")]) != panel:
        Defaults.change(panel=left)
