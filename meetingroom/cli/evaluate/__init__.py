from pathlib import Path
from typing import Annotated

import typer

from meetingroom.home import prepare_home


def evaluate(
    questions: Annotated[Path, typer.Argument(help="JSON Lines or CSV, with the fields question and answer.")],
    model: Annotated[list[str], typer.Option(metavar="REF", help="Repeat it for each. The first answers alone.")],
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name or a file; repeatable. By default, deliberation.")
    ] = None,
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For every method; repeatable. By default, the scenario's.")
    ] = None,
    effort: Annotated[str | None, typer.Option(metavar="LEVEL", help="none, low, medium or high.")] = None,
    max_output_tokens: Annotated[int | None, typer.Option(metavar="N", help="The limit of each reply.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first N questions.")] = None,
    budget_minutes: Annotated[
        float | None, typer.Option(metavar="N", min=0.001, help="Then begin no question.")
    ] = None,
    budget_usd: Annotated[float | None, typer.Option(metavar="N", min=0.000001, help="Likewise.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the report, and what has been run.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Compare one model, a vote at the same cost, and scenarios. Run it again to resume."""
    prepare_home()
    from meetingroom.cli.evaluate.running import compare
    from meetingroom.cli.evaluate.showing import show
    from meetingroom.evaluation.trials import Options

    options = Options(tuple(tool) if tool else None, effort, max_output_tokens)
    run, folder, interrupted = compare(
        questions,
        model,
        scenario or ["deliberation"],
        options,
        limit=limit,
        minutes=budget_minutes,
        usd=budget_usd,
        out=out,
    )
    show(run, folder, title=questions.name, as_json=as_json)
    raise typer.Exit(130 if interrupted else 1 if run.failures else 0)
