from typing import Annotated

import typer

from meetingroom.cli.run.options import Options, with_options
from meetingroom.cli.terminal import say
from meetingroom.home import prepare_home


@with_options
def run(
    scenario: Annotated[str, typer.Argument(help="A name, such as roundtable, debate or deliberation; or a file.")],
    topic: Annotated[str, typer.Argument(help="The question.")],
    *,
    options: Options,
) -> None:
    """Run a session, and watch it here. Type to steer it; Ctrl-C stops it."""
    prepare_home()
    from meetingroom.cli.run import files, gate
    from meetingroom.cli.run.job import Job

    job, named = Job(scenario, options), options.file or []
    request, is_review = job.request(topic), job.scenario.has_findings
    uploads, pipe = files.gather(named, for_review=is_review), gate.Pipe()
    if is_review:
        uploads += [] if "-" in named else pipe.diff_beside(uploads, options.brief, allow_empty=options.allow_empty)
        if gate.is_empty(uploads, refused=options.check and not options.allow_empty):
            pipe.refuse_a_late_diff()
            say("The diff is empty, so there is nothing to review.")
            job.end_without_a_session("approve" if options.allow_empty else None)
    session = job.run(request, uploads)
    pipe.refuse_a_late_diff()
    job.write(session)
    job.exit(session)
