from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter
from rich.table import Table
from rich.text import Text

from meetingroom.cli.terminal import say, stdout
from meetingroom.evaluation.comparison import Comparison
from meetingroom.evaluation.page import page_of
from meetingroom.evaluation.report import Report, report_of
from meetingroom.lib.wording import usd, words

HEADINGS = (
    "Method",
    "Right",
    "95% range",
    "Tokens",
    "Cost",
    "Time",
    "Right → wrong",
    "Wrong → right",
    "Agreed, but wrong",
)


def show(run: Comparison, folder: Path, *, title: str, as_json: bool) -> None:
    if not run.rounds:
        say(f"No question is done. {run.failures[-1] if run.failures else run.stopped_because}", "red")
        return
    report = report_of(run)
    written = TypeAdapter(Report).dump_json(report, indent=2).decode()
    (folder / "report.json").write_text(written, encoding="utf-8")
    (folder / "report.html").write_text(page_of(report, title), encoding="utf-8")
    if as_json:
        print(written)
    else:
        stdout.print(_table(report))
        print(f"\nTokens, cost and time are for one question, of {report.questions:,}.")
        print(*_trust(report), sep="\n")
        print(*(finding.sentence for finding in report.comparisons), sep="\n")
    for remark in report.remarks:
        say(remark, "yellow")
    if len(run.rounds) < len(run.questions):
        say("Run the same command again to go on.")
    say(f"The report, with a plot: {folder / 'report.html'}")


def _table(report: Report) -> Table:
    table = Table(*HEADINGS, box=None, pad_edge=False, padding=(0, 1, 0, 0))
    table.columns[0].no_wrap, table.columns[2].min_width = True, len("100%–100%")
    for each in report.methods:
        table.add_row(
            Text(each.name),
            f"{each.accuracy:.0%}",
            "{:.0%}–{:.0%}".format(*each.interval),
            f"{each.tokens:,.0f}",
            usd(each.usd).removeprefix("cost "),
            f"{each.seconds:.1f} s",
            str(each.right_to_wrong),
            str(each.wrong_to_right),
            "" if each.agreed is None else f"{each.agreed_but_wrong} of {each.agreed}",
        )
    return table


def _trust(report: Report) -> Iterator[str]:
    for each in report.methods:
        if each.guessed:
            yield f"{each.name} had a reply with no Answer line on {each.guessed} of the questions."
        if each.lost:
            yield f"{each.name} lost a right answer that it held: {each.lost}."
        for firmness, share in each.right_by_firmness.items():
            yield f"{each.name} was right when {words(firmness)}: {share}."
