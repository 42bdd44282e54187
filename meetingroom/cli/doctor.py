import typer
from rich.text import Text

from meetingroom.cli.terminal import harmless, stdout
from meetingroom.home import set_up_django

STYLES = {"ok": "green", "note": "yellow", "fault": "bold red"}


def doctor() -> None:
    """Check the database, Redis, the workers and the providers, and say how to mend each."""
    set_up_django()
    from meetingroom.doctor import examine

    healthy = True
    for finding in examine():
        healthy &= finding.grade != "fault"
        line = Text.assemble(
            (f"{finding.grade:<6}", STYLES[finding.grade]), f"{finding.part:<10}", harmless(finding.text)
        )
        stdout.print(line, soft_wrap=True)
        if finding.remedy:
            stdout.print(Text(f"{'':<16}{finding.remedy}"), soft_wrap=True)
    raise typer.Exit(0 if healthy else 1)
