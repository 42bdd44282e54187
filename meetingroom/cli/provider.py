import json
import sys
from typing import Annotated

import typer
from rich.text import Text

from meetingroom.cli.terminal import print_finding, say, stdout, without_controls
from meetingroom.home import prepare_home, require_the_shared_secret
from meetingroom.lib.wording import usd
from personas.providers.types import Endpoint, Kind

app = typer.Typer(help="Endpoints that serve models.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    base_url: Annotated[str, typer.Option(metavar="URL", help="Such as http://127.0.0.1:8080/v1")],
    kind: Annotated[str, typer.Option(help=f"The wire protocol: {', '.join(Kind)}.")] = Kind.OPENAI_COMPATIBLE.value,
    api_key_env: Annotated[
        str, typer.Option(metavar="VARIABLE", help="Holds the key, of which an encrypted copy is stored.")
    ] = "",
    header: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VARIABLE", help="A further header, stored like the key.")
    ] = None,
    context: Annotated[int | None, typer.Option(metavar="TOKENS", help="Its models' window.")] = None,
    max_output_tokens: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="The limit of a reply with its reasoning.")
    ] = None,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Calls at once.")] = Endpoint.concurrency,
    replace: Annotated[bool, typer.Option("--replace", help="Change the provider if it exists.")] = False,
) -> None:
    """Add a provider, whose models are then named NAME:MODEL."""
    prepare_home()
    require_the_shared_secret()
    from personas.actions import add_provider
    from personas.directory import ask_for_models

    provider = add_provider(
        name=name,
        base_url=base_url,
        kind=kind,
        key_variable=api_key_env,
        header_pairs=header or [],
        context=context,
        max_output_tokens=max_output_tokens,
        concurrency=concurrency,
        replace=replace,
    )
    say(f"Added {name}. Its models are named {name}:MODEL.")
    if api_key_env and not provider.encrypted_key:
        say(f"{api_key_env} is not set here, so it must be set wherever Meeting Room runs.", "yellow")
    elif (listing := ask_for_models([name])[0]).problem:
        say(listing.problem, "yellow")
    elif listing.models:
        say(f"It lists {len(listing.models)}, such as {', '.join(listing.models[:3])}.")
    say(f"`meetingroom provider check {name}` tries what sessions need on it.", "dim")


@app.command()
def check(
    name: str,
    model: Annotated[str, typer.Option(help="By default its model on the panel, or else its cheapest.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Try what sessions need on a real model, in a few short calls. Exit with 1 if something fails."""
    prepare_home()
    from personas.directory import local_notice
    from rooms.actions.checkups import check_provider

    say(f"Checking. {local_notice(f'{name}:{model}') if model else ''}".strip(), "dim")
    checkup = check_provider(name, model, by=None)
    if as_json:
        cost = {"calls": len(checkup.calls), "tokens": checkup.tokens, "usd": checkup.usd}
        found = {"model": checkup.model, "ok": checkup.passed, "checks": [vars(row) for row in checkup.rows], **cost}
        print(json.dumps(found, indent=2, default=float))
    else:
        stdout.print(Text(without_controls(checkup.model), "bold"))
        for row in checkup.rows:
            print_finding(row.status, row.name.capitalize(), row.detail, row.remedy)
        calls = f"{len(checkup.calls)} call{'s' * (len(checkup.calls) != 1)}"
        print(f"This check took {calls} and {checkup.tokens:,} tokens: {usd(checkup.usd)}.")
    raise typer.Exit(0 if checkup.passed else 1)


@app.command("list")
def list_() -> None:
    """Print the models of every provider that was added or has a key."""
    prepare_home()
    from personas.directory import offered_models

    models, problems = offered_models()
    for model in models:
        print(without_controls(model))
    for problem in problems:
        say(problem, "yellow")


@app.command()
def remove(name: str) -> None:
    """Remove a provider, with its key and prices. Sessions that still use it pause."""
    prepare_home()
    from meetingroom.lib.uses import uses_of
    from personas.actions import remove_provider
    from personas.models import Provider

    if uses := (row := Provider.objects.filter(name=name).first()) and uses_of(row):
        say(uses, "yellow")
        if sys.stdin and sys.stdin.isatty():
            typer.confirm("Remove it all the same?", abort=True, err=True)
    remove_provider(name)
    say(f"Removed {name}.")
