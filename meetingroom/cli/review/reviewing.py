"""Runs the review of a working tree or of a pull request, and posts it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NoReturn

from artifacts import models
from artifacts.bundle.shape import Record
from artifacts.forges import comments
from artifacts.forges.actions import connect
from artifacts.forges.api import ForgeError
from artifacts.forges.forge import Forge
from artifacts.forges.kinds import KINDS, looks_like_a_pull, pull_at
from artifacts.forges.material import Diff, Material, material_of
from artifacts.forges.posting import BEING_REVIEWED, NO_VERDICT, Overtaken, post, show_status
from artifacts.forges.report import Report
from artifacts.forges.visit import Visit, patiently
from artifacts.forges.working_tree import WorkingTree
from meetingroom.cli.run import files
from meetingroom.cli.run.job import Job
from meetingroom.cli.run.options import Options
from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.lib.errors import Invalid
from meetingroom.lib.text import cut_short
from meetingroom.sdk.session import Session
from rooms.protocol.formats.code_review import set_aside_notice
from rooms.protocol.titles import LONGEST_TITLE
from rooms.types.reviews import ReviewSpec

# These need no `forge add`. A token from the environment goes to no other host.
WELL_KNOWN = {
    "https://github.com": ("github", ("GITHUB_TOKEN", "GH_TOKEN")),
    "https://gitlab.com": ("gitlab", ("GITLAB_TOKEN",)),
    "https://codeberg.org": ("gitea", ("CODEBERG_TOKEN",)),
}


def review_the_tree(job: Job, options: Options, base: str) -> NoReturn:
    diff = (tree := WorkingTree(base)).diff()
    if diff.is_empty:
        if options.check and not (options.allow_empty or diff.set_aside):
            raise Invalid(f"Nothing differs from {tree.base}. To let that pass, add --allow-empty.", "--check")
        _say_why_not(diff)
        job.end_without_a_session("approve" if options.allow_empty or diff.set_aside else None)
    session = _run(job, options, tree.material(diff), ReviewSpec(set_aside=diff.set_aside))
    job.write(session)
    job.exit(session)


def review_a_pull(job: Job, options: Options, url: str, *, posts: bool, again: bool) -> NoReturn:
    forge, repository, number = _forge_of(url)
    with forge:
        if posts and not forge.has_token:
            raise Invalid(f"There is no token for {forge.name}.", "--post")
        visit = patiently(lambda: _visit(forge, repository, number))
        report = visit.conversation.report
        if visit.diff.is_empty:
            _say_why_not(visit.diff)
            if posts:
                _post(visit, visit.without_a_review())
            job.end_without_a_session("approve")
        if report and posts and visit.is_reviewed and not again:
            say(f"{visit.pull.head[:10]} has been reviewed, and nobody has replied since. --again reviews it anew.")
            _post(visit, report)
            verdict = "approve" if report.is_approved else "request_changes"
            job.end_without_a_session(verdict, findings=report.so_far.model_dump(mode="json")["findings"])
        material, review = material_of(forge, visit.pull, visit.diff), visit.review()
        # Each run has a room of its own, which a list should tell from that of the last push.
        material = replace(
            material, topic=f"{cut_short(material.topic, LONGEST_TITLE - 20)} (at {visit.pull.head[:7]})"
        )
        if not visit.pull.is_open:
            say("This pull request is closed.", "yellow")
        announce = partial(patiently, lambda: show_status(forge, visit.pull, "pending", BEING_REVIEWED))
        session = _run(job, options, material, review, announce if posts else None)
        job.write(session)
        if posts and session.verdict:
            record = Record.model_validate_json(job.host.record(session.id))
            link = session.url if read_config().token else ""  # only a server's page is there for others to open
            _post(visit, Report.of(record, visit.diff.change, report, (), url=link, **visit.facts))
        elif posts:
            with suppress(ForgeError):  # the session's own failure is the one to report
                forge.set_status(visit.pull, "error", NO_VERDICT, "")
    job.exit(session)


def _forge_of(url: str) -> tuple[Forge, str, int]:
    rows = list(models.Forge.objects.order_by("-encrypted_token"))  # of two at one address, one that has a token
    for row in rows:
        if found := pull_at(url, row.kind, row.base_url):
            return connect(row), *found
    for home, (kind, variables) in WELL_KNOWN.items():
        if found := pull_at(url, kind, home):
            token = next(filter(None, map(os.environ.get, variables)), "").strip()
            return KINDS[kind](home.removeprefix("https://"), home, token), *found
    if looks_like_a_pull(url):
        known = ", ".join([*(f"{row.base_url} ({row.kind})" for row in rows), *WELL_KNOWN])
        raise Invalid(
            f"It is no pull request of a known forge: {known}. Add its own with `meetingroom forge add`.", "URL"
        )
    raise Invalid(
        "Give a pull request's page, such as https://github.com/acme/shop/pull/12. For a branch, use --base.", "URL"
    )


def _visit(forge: Forge, repository: str, number: int) -> Visit:
    try:
        visit = Visit(forge, forge.pull(repository, number))
    except ForgeError as error:
        if error.status in (401, 403, 404) and not error.is_passing:
            raise Invalid(
                f"{repository} has no pull request {number}, or no token may read it. {error}", "URL"
            ) from None
        raise
    _ = visit.facts
    return visit


def _run(
    job: Job, options: Options, material: Material, review: ReviewSpec, announce: Callable[[], object] | None = None
) -> Session:
    request = job.request(material.topic, brief=f"{options.brief}\n\n{material.brief}", review=review)
    return job.run(request, [*material.uploads, *files.gather(options.file or [], for_review=False)], announce)


def _post(visit: Visit, report: Report) -> None:
    try:
        after = visit.conversation.report
        was_missing = patiently(lambda: post(visit.forge, visit.pull, report, visit.diff.change, after=after))
        say(f"{'Posted' if was_missing else 'It had been posted already'}. {comments.verdict_of(report)}.")
    except Overtaken as why:
        say(str(why), "yellow")


def _say_why_not(diff: Diff) -> None:
    say(f"There is nothing to review. {set_aside_notice(diff.set_aside) if diff.set_aside else 'The diff is empty.'}")
