"""Saves, imports, retires and deletes scenarios. `by` is None for the operator."""

import re
from collections.abc import Iterable, Sequence
from secrets import token_hex
from typing import Any

from django.db import transaction

from meetingroom.accounts.audit import add_to_history
from meetingroom.accounts.models import User
from meetingroom.lib import frontmatter
from meetingroom.lib.batches import Source
from meetingroom.lib.db.editing import refuse_if_changed
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict, OverQuota
from personas.directory import default_model
from personas.registry import offered_personas
from rooms.launchers.clis import CLIS
from rooms.models import CSO, HUMAN, Scenario, Seat, Session
from rooms.planning.panel import current_panel
from rooms.planning.scenario_files import slug_of
from rooms.planning.scenarios import check_scenario, read_sources, readable_scenarios
from rooms.protocol.formats import format_named
from rooms.protocol.sides import sides_in
from rooms.tools.choosing import usual_tools

MOST_PER_MEMBER = 200


@transaction.atomic
def save_scenario(
    row: Scenario, source: str, *, private: bool, by: User | None, version: str | None = None
) -> Scenario:
    """Checks and stores a scenario. Only its owner can make it private."""
    scenario = check_scenario(source)
    lock_until_commit("scenarios")
    refuse_if_changed(row, ["source"], version)
    if is_new := row.pk is None:
        if by and by.scenarios.count() >= MOST_PER_MEMBER:
            raise OverQuota(f"You have {MOST_PER_MEMBER} scenarios, which is the limit. Delete some.")
        wanted = row.slug or slug_of(scenario.spec.title or scenario.spec.format)
        # A hidden one must not take a name that someone else will want.
        row.slug, row.owner = Scenario.free_slug(f"{wanted[:60]}-{token_hex(2)}" if private else wanted), by
    row.source, row.private = source.replace("\r\n", "\n"), private and by is not None and row.owner == by
    row.save()
    if not row.private:
        add_to_history(by, row, "Added." if is_new else "Edited.")
    return row


def import_scenarios(
    sources: Sequence[Source], *, by: User | None, private: bool
) -> tuple[list[tuple[Scenario, bool]], list[str]]:
    """Stores scenario files. Returns each scenario with whether it is new, and what is wrong with the other files."""
    good, problems = read_sources(sources, check_scenario)
    known, imported = {row.source.strip(): row for row in readable_scenarios(by)}, []
    for slug, text in good:
        if is_new := text.strip() not in known:
            known[text.strip()] = save_scenario(Scenario(slug=slug), text, private=private, by=by)
        imported.append((known[text.strip()], is_new))
    return imported, problems


@transaction.atomic
def set_retired(rows: Iterable[Scenario], retired: bool, *, by: User) -> None:
    for row in rows:
        Scenario.objects.filter(pk=row.pk).update(retired=retired)
        add_to_history(by, row, "Retired." if retired else "Restored.")


def delete_scenario(row: Scenario) -> None:
    if row.file_digest:
        raise Conflict("It comes from a file, and would come back. Retire it instead.")
    row.delete()


def source_like(session: Session) -> str:
    """Writes the source of a scenario with this session's set-up, for any topic.

    What came from the team's defaults keeps following them.
    """
    personas = dict(offered_personas().values_list("slug", "name"))
    cso = next((seat for seat in session.seats.all() if seat.role == CSO), None)
    usual_models = {*current_panel(), default_model()}
    budget = _given({"tokens": session.max_tokens_given and session.max_tokens, "minutes": session.max_minutes})
    budget |= {"usd": float(session.max_usd or 0)} if session.max_usd_given else {}
    fields = {
        "title": f"{session.scenario_title or session.scenario}, my way"[:100],
        "format": session.format,
        "rounds": None if format_named(session.format).fixed_rounds else session.rounds,
        "tone": session.tone,
        "max_words": session.max_words,
        "blind_first": session.blind_first,
        "sections": session.sections or None,
        "seats": [_seat_like(seat, personas, usual_models, sides_in(session.topic)) for seat in session.cast],
        "cso": {"model": cso.model, "persona": cso.persona, "each_round": session.cso_each_round} if cso else None,
        "budget": budget or None,
    }
    return frontmatter.write(fields, session.brief)


def _seat_like(
    seat: Seat, personas: dict[str, str], usual_models: set[str], sides_of_the_topic: Sequence[str]
) -> dict[str, Any]:
    usual_names = (
        personas.get(seat.persona),
        seat.role.replace("_", " ").capitalize(),
        seat.cli in CLIS and CLIS[seat.cli].title,
    )
    is_named = seat.kind != HUMAN and re.sub(r" \d$", "", seat.name) not in usual_names
    fields = {
        "role": seat.role,
        "name": is_named and seat.name[:60],
        "persona": seat.persona in personas and seat.persona,
        "kind": not seat.model and seat.kind,
        "side": seat.side not in sides_of_the_topic and seat.side,
        "cli": seat.cli,
        "model": seat.model not in usual_models and seat.model,
        "fallback": seat.fallback,
        "check_first": seat.check_first,
        "effort": seat.effort,
        "max_output_tokens": seat.max_output_tokens,
    }
    has_usual_tools = seat.tools in (None, usual_tools(seat.session.format, check_first=seat.check_first))
    return _given(fields) | ({} if has_usual_tools else {"tools": seat.tools})


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
