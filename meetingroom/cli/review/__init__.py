from dataclasses import replace
from typing import Annotated

import typer

from meetingroom.cli.run.options import Options, with_options
from meetingroom.home import prepare_home
from meetingroom.lib.errors import Invalid


@with_options
def review(
    url: Annotated[str, typer.Argument(help="A pull request's page. Without it, the working tree.")] = "",
    base: Annotated[str, typer.Option(metavar="REF", help="What the working tree is compared with.")] = "",
    post: Annotated[bool, typer.Option("--post", help="Leave the review on the pull request.")] = False,
    again: Annotated[bool, typer.Option("--again", help="With --post, review a commit that has been.")] = False,
    scenario: Annotated[str, typer.Option(metavar="NAME", help="A code review's name, or a file.")] = "code-review",
    *,
    options: Options,
) -> None:
    """Review a pull request, or the working tree's changes."""
    if url and base:
        raise Invalid("A pull request has a base of its own.", "--base")
    if post and not url:
        raise Invalid("Give the address of the pull request to post to.", "--post")
    prepare_home()  # which has the forges
    from meetingroom.cli.review.reviewing import review_a_pull, review_the_tree
    from meetingroom.cli.run.job import Job

    options = replace(options, extract=bool(options.extract or (options.out and options.extract is None)))
    job = Job(scenario, options)
    if not job.scenario.has_findings:
        raise Invalid(f"A {job.scenario.format} is no code review.", "--scenario")
    job.request("?")
    if url:
        review_a_pull(job, options, url, posts=post, again=again)
    review_the_tree(job, options, base)
