import typer

from meetingroom.home import prepare_home

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def manage(context: typer.Context) -> None:
    """Run a Django management command, such as changepassword."""
    prepare_home()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["meetingroom manage", *context.args])
