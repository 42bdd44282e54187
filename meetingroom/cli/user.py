import sys
from typing import Annotated, Literal

import typer

from meetingroom.cli.terminal import say
from meetingroom.home import prepare_home

app = typer.Typer(help="Accounts.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    role: Annotated[Literal["admin", "member", "viewer"], typer.Option()] = "member",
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
        say(f"With no password they cannot log in. Set one with: meetingroom manage changepassword {user.username}")
