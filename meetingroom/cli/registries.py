"""`persona import` and `scenario import`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from meetingroom.cli.terminal import say, without_controls
from meetingroom.home import prepare_home

personas = typer.Typer(help="The persona registry.", no_args_is_help=True)
scenarios = typer.Typer(help="The scenario registry.", no_args_is_help=True)
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or ZIP files.")]


@personas.command("import")
def import_personas(
    paths: Paths,
    group: Annotated[str, typer.Option(metavar="NAME", help="Put them all into this group.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print them as Markdown, and store nothing.")] = False,
) -> None:
    """Import Markdown, Claude Code subagents, character cards, prompt CSVs and CrewAI agents. Prints their slugs."""
    prepare_home()
    from meetingroom.lib.batches import from_paths
    from meetingroom.lib.validation import validate
    from personas.cards.card import Card
    from personas.cards.markdown import as_markdown
    from personas.cards.reading import read_batch
    from personas.curation import import_persona

    group = validate(Card, {"name": "-", "prompt": "-", "group": group}).group
    batch, added = read_batch(from_paths(paths)), []
    for _, found in batch.personas:
        if dry_run:
            print(without_controls(as_markdown(found.card)))
            if found.remarks:
                say(f"{found.card.name}: {' '.join(found.remarks)}", "dim")
            continue
        persona, is_new = import_persona(found, by=None, group=group)
        added.append(is_new)
        print(persona.slug)
        if is_new and found.remarks:
            say(f"{persona.slug}: {' '.join(found.remarks)}", "dim")
    for passed_over in batch.passed_over[:20]:
        say(f"Passed over {passed_over}", "dim")
    _finish(added, batch.problems, found_any=bool(batch.personas), what="persona")


@scenarios.command("import")
def import_scenarios(paths: Paths) -> None:
    """Import Markdown files, for the whole team. Prints their slugs."""
    prepare_home()
    from meetingroom.lib.batches import from_paths, remarks_on
    from rooms.actions import scenarios as actions
    from rooms.models import Scenario

    taken = set(Scenario.objects.values_list("slug", flat=True))
    imported, problems = actions.import_scenarios(sources := from_paths(paths), by=None, private=False)
    for remark in remarks_on(sources):
        say(remark, "yellow")
    for scenario, is_new in imported:
        print(scenario.slug)
        if is_new and (clash := re.fullmatch(r"(.+)-\d+", scenario.slug)) and clash[1] in taken:
            say(f"{scenario.slug}: The name {clash[1]} was taken.", "dim")
    _finish([is_new for _, is_new in imported], problems, found_any=bool(imported), what="scenario")


def _finish(added: list[bool], problems: list[str], *, found_any: bool, what: str) -> None:
    for problem in problems:
        say(f"Error: {problem}", "red")
    if added:
        say(f"Imported {sum(added):,}; {added.count(False):,} had been imported before.")
    if not (found_any or problems):
        say(f"Error: There is no {what} in those.", "red")
    raise typer.Exit(2 if problems or not found_any else 0)
