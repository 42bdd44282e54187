"""Checks the arguments of `eval`, and runs it with a progress bar."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from meetingroom.cli.run.request import scenario_file
from meetingroom.cli.signals import until_interrupted
from meetingroom.cli.terminal import say, stderr
from meetingroom.evaluation.comparison import Comparison
from meetingroom.evaluation.grading import SINGLE, VOTE
from meetingroom.evaluation.journal import Journal
from meetingroom.evaluation.questions import read_questions
from meetingroom.evaluation.trials import Options, Setting, delete_rooms
from meetingroom.lib.batches import read_source, remarks_on
from meetingroom.lib.errors import Invalid
from meetingroom.lib.wording import usd as in_dollars
from personas.directory import Model, check_model, described, find_model, local_notice
from personas.providers import local
from personas.providers.errors import ProviderError
from rooms.planning.estimate import estimate_of
from rooms.planning.plan import plan_internal
from rooms.planning.scenario_files import slug_of
from rooms.planning.scenarios import scenario_named
from rooms.tools.choosing import checked_tools
from rooms.types.replies import Estimate

MOST_AT_ONCE = 8


def compare(
    path: Path,
    refs: Sequence[str],
    names: Sequence[str],
    options: Options,
    *,
    limit: int | None,
    minutes: float | None,
    usd: float | None,
    out: Path | None,
) -> tuple[Comparison, Path, bool]:
    """Also gives its folder, and whether it was interrupted."""
    questions = read_questions(source := read_source(path))[:limit]
    for remark in remarks_on([source]):
        say(remark, "yellow")
    models = list(dict.fromkeys(check_model(ref, user=None) for ref in refs))
    checked_tools(list(options.tools or ()), None, "--tool")
    chosen = _settings(names, models, options)
    estimates = [estimate_of(plan_internal(each.request(questions[0]), user=None)) for each in chosen]
    seated = list(dict.fromkeys([*models, *(seat["model"] for each in chosen for seat in each.seats)]))
    if usd and (unpriced := [ref for ref in seated if described(ref)[1] is None]):
        raise Invalid(f"The price of {', '.join(unpriced)} is unknown. Use --limit instead.", "--budget-usd")
    for notice in filter(None, map(local_notice, seated)):
        say(notice, "yellow")
    say(_in_all(chosen, estimates, len(questions)), "dim")
    folder = out or settings.HOME / "evaluations" / slug_of(path.stem)
    with _journal_in(folder) as journal, _progress(len(questions)) as (on_progress, on_loading):
        run = Comparison(questions, models, chosen, journal, minutes, usd, on_progress)
        try:
            asyncio.run(until_interrupted(_run(run, list(map(find_model, seated)), on_loading)))
        except asyncio.CancelledError:
            run.stopped_because = "It was interrupted."
            return run, folder, True
        finally:
            local.stop()
    return run, folder, False


def _settings(names: Sequence[str], models: Sequence[str], options: Options) -> list[Setting]:
    chosen: dict[str, Setting] = {}
    for name in dict.fromkeys(names):
        scenario = scenario_file(name) or scenario_named(name)
        if scenario.slug == SINGLE:
            continue  # it is always run
        if scenario.slug in (VOTE, *chosen):
            raise Invalid(f"Two methods would be named {scenario.slug}. Rename the file.", "--scenario")
        if scenario.format.has_findings:
            raise Invalid("A code review answers no question.", "--scenario")
        chosen[scenario.slug] = Setting.of(scenario, models, options)
    if not chosen:
        raise Invalid("One model alone is always run. Name a scenario to compare it with.", "--scenario")
    return list(chosen.values())


def _in_all(chosen: Sequence[Setting], estimates: Sequence[Estimate], questions: int) -> str:
    """Votes with the same tools share their lone answers, and so cost what the costliest of their scenarios does."""
    by_cost = sorted(zip(chosen, estimates, strict=True), key=lambda pair: pair[1].tokens)
    paid = [*estimates, *{setting.tools: estimate for setting, estimate in by_cost}.values()]
    prices = [each.usd for each in paid if each.usd is not None]
    usd = sum(prices) * questions if len(prices) == len(paid) else None
    most = f"{sum(each.tokens for each in paid) * questions:,} tokens, {in_dollars(usd)}"
    return f"Questions: {questions:,}. If every turn is taken, about {most}. --limit and --budget-usd cap that."


async def _run(run: Comparison, models: Sequence[Model], on_loading: Callable[[str, float | None], None]) -> None:
    try:
        for model in models:
            await model.reach(on_loading)  # or loading it would count as the time of one method
    except ProviderError as error:
        run.failures.append(str(error))
        return
    await run.run(min(MOST_AT_ONCE, *(model.concurrency for model in models)))


@contextmanager
def _journal_in(folder: Path) -> Iterator[Journal]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
        journal = Journal(folder / "sessions.jsonl")
    except Timeout:
        raise Invalid(f"Another evaluation is running in {folder}.", "--out") from None
    except OSError as error:
        raise Invalid(f"Cannot write in {folder}: {error.strerror}.", "--out") from None
    with lock:
        delete_rooms(journal.rooms[-100 * MOST_AT_ONCE :])
        if journal.trials:
            say(f"{len(journal.trials):,} earlier sessions are reused. To start afresh, delete {folder}")
        yield journal


@contextmanager
def _progress(total: int) -> Iterator[tuple[Callable[[Comparison], None], Callable[[str, float | None], None]]]:
    """A bar in a terminal, and elsewhere a line for each question."""
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    told = 0

    def on_progress(run: Comparison) -> None:
        nonlocal told
        done = len(run.rounds) + len(run.failures)
        words = f"{run.sessions_run:,} new sessions" + f", {in_dollars(run.usd_spent)}" * bool(run.usd_spent)
        words += f", {len(run.failures):,} questions failed" * bool(run.failures)
        bar.update(task, completed=done, description=words)
        if bar.disable and done > told:
            say(f"Question {(told := done):,} of {total:,}: {words}.")

    def on_loading(text: str, fraction: float | None) -> None:
        bar.update(task, description=text if fraction is None else f"{text}: {fraction:.0%}")

    bar = Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal, speed_estimate_period=3600)
    with bar:
        task = bar.add_task("", total=total)
        yield on_progress, on_loading
