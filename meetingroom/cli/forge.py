from typing import Annotated

import typer

from meetingroom.cli.terminal import say
from meetingroom.home import prepare_home, require_the_shared_secret

app = typer.Typer(help="GitHub, GitLab, Gitea and Forgejo, for reviews of pull requests.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    kind: Annotated[str, typer.Option(metavar="github|gitlab|gitea", help="Forgejo is of the kind gitea.")],
    base_url: Annotated[str, typer.Option(metavar="URL", help="Its home page.")],
    token_env: Annotated[
        str, typer.Option(metavar="VARIABLE", help="Holds the token, of which an encrypted copy is stored.")
    ] = "",
    secret_env: Annotated[
        str, typer.Option(metavar="VARIABLE", help="Holds its webhook's secret. By default, `forge secret` makes one.")
    ] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Change the forge if it exists.")] = False,
) -> None:
    """Add a forge, whose pull requests `review` can then read."""
    prepare_home()
    require_the_shared_secret()
    from artifacts.forges.actions import add_forge, trouble_with

    row = add_forge(name, kind, base_url, token_env=token_env, secret_env=secret_env, replace=replace)
    say(f"Added {name}.")
    if token_env and not row.encrypted_token:
        say(f"{token_env} is not set here, so it must be set wherever Meeting Room runs.", "yellow")
    elif trouble := trouble_with(row):
        say(f"Its token could not be used. {trouble} Correct it with --replace.", "yellow")


@app.command()
def secret(name: str) -> None:
    """Print a new secret for a forge's webhook, which replaces the last."""
    prepare_home()
    require_the_shared_secret()
    from artifacts.forges.actions import replace_secret

    print(replace_secret(name))
    say(f"Send its webhooks to /forges/{name}/webhook on this server.", "dim")


@app.command("open")
def open_(
    name: str,
    repository: Annotated[str, typer.Argument(help="Such as acme/shop.")],
    payer: Annotated[str, typer.Option(metavar="USER", help="Pays for its reviews, and owns their rooms.")] = "",
    reader: Annotated[
        list[str] | None, typer.Option(metavar="USER", help="May read all of its code. These replace the present ones.")
    ] = None,
    no_readers: Annotated[bool, typer.Option("--no-readers", help="Remove the present readers.")] = False,
    team: Annotated[bool | None, typer.Option(help="Everyone who can log in is a reader.")] = None,
    scenario: Annotated[str | None, typer.Option(metavar="NAME", help="By default, code-review.")] = None,
    model: Annotated[str | None, typer.Option(metavar="REF", help="For the seats that name none.")] = None,
    post: Annotated[bool | None, typer.Option(help="Leave each review on its pull request, as by default.")] = None,
) -> None:
    """Open a repository to members and to webhooks. Of one that is open, it changes what you name."""
    prepare_home()
    from artifacts.forges.actions import describe, open_repository, trouble_with

    choices = {"for_the_team": team, "scenario": scenario, "model": model, "posts": post}
    row = open_repository(name, repository, payer=payer, readers=reader or ([] if no_readers else None), **choices)
    say(f"Opened {describe(row)}")
    if trouble := trouble_with(row.forge, row.name):
        say(f"It could not be found with the token of {name}. {trouble}", "yellow")


@app.command("list")
def list_() -> None:
    """Print the forges, each with its open repositories."""
    prepare_home()
    from artifacts.forges.actions import describe
    from artifacts.models import Forge

    for each in Forge.objects.prefetch_related("repositories"):
        print(each.name, each.kind, each.base_url, sep="\t")
        for repository in each.repositories.all():
            print(f"\t{describe(repository)}")


@app.command()
def remove(name: str) -> None:
    """Remove a forge with its token. The rooms of its pull requests stay."""
    prepare_home()
    from artifacts.forges.actions import remove_forge

    remove_forge(name)
    say(f"Removed {name}.")
