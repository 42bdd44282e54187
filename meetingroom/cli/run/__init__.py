from dataclasses import replace
from typing import Annotated, NoReturn

import typer

from meetingroom.cli.completion import scenario_names
from meetingroom.cli.run.options import Options, with_options
from meetingroom.home import set_up_django

QUESTION = "The question; - reads it from standard input."
SCENARIO = "A name, such as council, debate or deliberation; or a file."


@with_options
def run(
    scenario: Annotated[str, typer.Argument(help=SCENARIO, autocompletion=scenario_names)],
    topic: Annotated[str, typer.Argument(help=QUESTION)],
    *,
    options: Options,
) -> None:
    """Run a session, and watch it here. Type to steer it; Ctrl-C stops it."""
    _run(scenario, topic, options)


@with_options
def ask(
    question: Annotated[str, typer.Argument(help=QUESTION)],
    scenario: Annotated[str, typer.Option(metavar="NAME", help=SCENARIO, autocompletion=scenario_names)] = "synthesis",
    *,
    options: Options,
) -> None:
    """Ask a question, and print only the answer. What is piped in goes to the seats too."""
    _run(scenario, question, replace(options, answer=True))


def _run(scenario: str, topic: str, options: Options) -> NoReturn:
    set_up_django()
    from meetingroom.cli.run import files, gate
    from meetingroom.cli.run.job import Job
    from meetingroom.cli.terminal import say

    job, named = Job(scenario, options), options.file or []
    takes_the_pipe = topic != "-" and "-" not in named
    request, is_review = job.request(files.question_in(topic, named)), job.scenario.has_findings
    uploads, pipe = files.gather(named, for_review=is_review), gate.Pipe()
    if is_review:
        uploads += pipe.diff_beside(uploads, options.brief, allow_empty=options.allow_empty) if takes_the_pipe else []
        if gate.is_empty(uploads, refused=options.check and not options.allow_empty):
            pipe.refuse_a_late_diff()
            say("The diff is empty, so there is nothing to review.")
            job.end_without_a_session("approve" if options.allow_empty else None)
    elif options.answer and takes_the_pipe:
        uploads += pipe.context_beside(uploads)
    session = job.run(request, uploads)
    pipe.refuse_a_late_diff()
    job.write(session)
    job.exit(session)
