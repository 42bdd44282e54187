import sys
from typing import Annotated, Literal

import typer

from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.home import prepare_home

app = typer.Typer(help="Accounts.", no_args_is_help=True)
RoleOption = Annotated[Literal["admin", "member", "viewer"], typer.Option()]


@app.command()
def add(
    name: str,
    role: RoleOption = "member",
    password_stdin: Annotated[bool, typer.Option("--password-stdin", help="Read it from standard input.")] = False,
) -> None:
    """Add a user. In a terminal it asks for the password."""
    prepare_home()
    from meetingroom.accounts.actions import add_user

    password = None
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    elif sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    user = add_user(name=name, role=role, password=password)
    say(f"Added {user.username} as {role}.")
    if password is None:
        say(f"With no password they cannot log in. They can choose one after: meetingroom user reset {user.username}")


@app.command()
def invite(role: RoleOption = "member") -> None:
    """Print a link that makes one account, within a week."""
    prepare_home()
    from meetingroom.accounts import invitations

    print(read_config().server_url + invitations.invite(role=role, note="", by=None))


@app.command()
def reset(
    name: str,
    two_factor: Annotated[bool, typer.Option("--two-factor", help="Also turn their second factor off.")] = False,
) -> None:
    """Print a link by which that user chooses a new password, within a day. Using it revokes their API tokens."""
    prepare_home()
    from meetingroom.accounts.actions import password_reset_path, remove_second_factor, user_named

    user = user_named(name)
    if two_factor:
        remove_second_factor(user, by=None)
    print(read_config().server_url + password_reset_path(user, by=None))
