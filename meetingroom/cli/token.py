from typing import Annotated

import typer

from meetingroom.home import prepare_home

app = typer.Typer(help="API tokens.", no_args_is_help=True)


@app.command()
def create(name: Annotated[str, typer.Argument(help="The user whose token it is.")]) -> None:
    """Print a new API token. It cannot be shown again."""
    prepare_home()
    from meetingroom.accounts.actions import user_named
    from meetingroom.accounts.tokens import create_token

    print(create_token(user_named(name)))
