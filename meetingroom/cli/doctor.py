import typer

from meetingroom.cli.terminal import print_finding
from meetingroom.home import set_up_django


def doctor() -> None:
    """Check the database, Redis, the workers and the providers, and say how to mend each."""
    set_up_django()
    from meetingroom.doctor import examine

    healthy = True
    for finding in examine():
        healthy &= finding.grade != "fault"
        print_finding(finding.grade, finding.part, finding.text, finding.remedy)
    raise typer.Exit(0 if healthy else 1)
