from typing import Annotated

import typer

from meetingroom.home import prepare_home

app = typer.Typer(help="API tokens.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The user whose token it is.")],
    read_only: Annotated[bool, typer.Option("--read-only")] = False,
    days: Annotated[
        int | None, typer.Option(min=1, max=3650, metavar="N", help="Until it expires. By default, never.")
    ] = None,
) -> None:
    """Print a new API token. It cannot be shown again."""
    prepare_home()
    from meetingroom.accounts.actions import user_named
    from meetingroom.accounts.tokens import create_token

    print(create_token(user_named(name), scope="read" if read_only else "full", days=days))
