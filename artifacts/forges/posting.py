"""Makes a pull request show a report. It posts only what is not there yet, so it can be repeated after any failure."""

from contextlib import suppress

from artifacts.forges import comments
from artifacts.forges.api import ForgeError
from artifacts.forges.conversation import read_conversation
from artifacts.forges.forge import MARK, STATUS_NAME, Answer, Forge, LineComment, Pull, Status
from artifacts.forges.report import Report
from rooms.documents.change import Change

BEING_REVIEWED = "Being reviewed."
NO_VERDICT = "The review ended with no verdict."


class Overtaken(Exception):
    """Another push, or another run's review, came first."""


def post(forge: Forge, pull: Pull, report: Report, change: Change, *, after: Report | None) -> bool:
    """Returns whether anything was missing. `after` is the report that the pull request had when this review began."""
    if forge.pull(pull.repository, pull.number).head != report.head:
        raise Overtaken("It has been pushed to since, so this review was not posted.")
    now = read_conversation(forge, pull)
    if now.report and _is_the_same(now.report, report):
        report = now.report
    elif now.report and not (after and _is_the_same(now.report, after)):
        raise Overtaken("Another run has posted its review meanwhile, so this one was not posted.")
    standing = {each.number: each for each in report.so_far.findings if not each.overruled_by}
    new = {
        number: LineComment(spot, comments.at_its_line(each, report.backings.get(number), spot, forge.SUGGESTION))
        for number, each in standing.items()
        if not (number in now.threads or number in report.unplaced or each.is_misquoted)
        if (spot := change.spot_at(each.path, each.line, each.quote))
    }
    # The summary goes first. It holds the findings, so a run that dies after it is finished by the next, not redone.
    summary = now.summary.id if now.summary else None
    text = comments.summary(report, {*now.threads, *new})
    if is_news := text != (now.summary and now.summary.text):
        summary = forge.write_summary(pull, text, summary)
    try:
        if new:
            forge.post_review(pull, f"{MARK}review -->\n{comments.verdict_of(report)}.", list(new.values()))
    except ForgeError as error:
        if error.status not in (400, 422):  # as for a line of a file that it will not show
            raise
        report = report.model_copy(update={"unplaced": [*report.unplaced, *new]})
        forge.write_summary(pull, comments.summary(report, now.threads), summary)
    if ended := sorted(now.threads.keys() - standing.keys() - now.answered):
        in_use = [thread for number, thread in now.threads.items() if number in standing]
        answers = [
            Answer(
                thread := now.threads[each], now.findings[each], comments.closing(each, report), thread not in in_use
            )
            for each in ended
        ]
        forge.close_threads(pull, answers)
    status: Status = "success" if report.is_approved else "failure"
    return show_status(forge, pull, status, comments.verdict_of(report), report.url) or bool(is_news or new or ended)


def show_status(forge: Forge, pull: Pull, status: Status, text: str, url: str = "") -> bool:
    """Sets the commit's status, and returns whether it had another."""
    with suppress(ForgeError):  # a second status does less harm than none
        if (STATUS_NAME, status, text) in forge.statuses(pull):
            return False
    forge.set_status(pull, status, text, url)
    return True


def _is_the_same(one: Report, other: Report) -> bool:
    return one.model_dump(exclude={"unplaced"}) == other.model_dump(exclude={"unplaced"})
