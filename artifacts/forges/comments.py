"""Words what is posted: a finding at its line, the answer that closes it, and the summary."""

import re
from collections.abc import Collection, Iterator

from artifacts.forges.defusing import defused, fenced
from artifacts.forges.forge import MARK
from artifacts.forges.report import LONGEST_TITLE, MOST_CLOSED, Backing, Report
from artifacts.forges.suggestions import replacement
from meetingroom.lib.text import cut_short
from rooms.documents.change import Spot
from rooms.protocol.forms import Severity
from rooms.protocol.lines import one_line, quote
from rooms.protocol.objections import fix_in_words
from rooms.types.reviews import Finding

LONGEST_COMMENT = 65_000
HOW_TO_ANSWER = (
    "Reply in a finding's thread, and the reviewers read it at the next review. With write access, set one aside with "
    "a reply or a comment such as `overrule O1: the reason`."
)
MISQUOTED = "Code did not find what these quote, so they may be false. A blocker among them blocks until it is closed."


def at_its_line(finding: Finding, backing: Backing | None, spot: Spot, suggestion: str) -> str:
    """`suggestion` is the language of a block that the forge can apply, if it can."""
    fix = defused(fix_in_words(finding.fix))
    if (new := replacement(finding, spot)) is not None:
        as_a_diff = "\n".join([f"-{spot.code}", *(f"+{line}" for line in new.splitlines())])
        fix = fenced(new, suggestion) if suggestion else defused(f"**Fix:**\n\n{fenced(as_a_diff, 'diff')}")
    return _joined(f"{MARK}finding {finding.id} -->", *_in_full(finding, backing, fix))


def closing(number: int, report: Report) -> str:
    return f"{MARK}closed O{number} -->\n**O{number}**: {_fate(number, report)}"


def verdict_of(report: Report) -> str:
    standing = [each for each in report.so_far.findings if not each.overruled_by]
    blockers = sum(each.severity is Severity.BLOCKER for each in standing)
    counts = {"blocker": blockers, "suggestion": len(standing) - blockers}
    told = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)
    return ("Approved" if report.is_approved else "Changes requested") + f": {told}" * bool(told)


def summary(report: Report, placed: Collection[int]) -> str:
    """`placed` are the findings that have a thread. The others are given in full, as far as there is room."""
    findings = sorted(report.so_far.findings, key=lambda each: each.severity is not Severity.BLOCKER)
    standing = [each for each in findings if not each.overruled_by]
    sound, misquoted = ([it for it in standing if it.is_misquoted == kind] for kind in (False, True))
    closed = sorted({*report.closed, *(each.number for each in findings if each.overruled_by)})
    facts = [f"Commit: {report.head}.", defused(f" Models: {', '.join(report.reviewers)}.") * bool(report.reviewers)]
    opening = [report.hidden, f"## {verdict_of(report)}", *(quote(defused(each)) for each in report.notices)]
    middle = [
        defused(report.write_up),
        *_section("At their lines", "\n".join(_listed(each) for each in sound if each.number in placed)),
        *_section("Not verified", misquoted and "\n".join([MISQUOTED, "", *map(_claimed, misquoted)])),
        *_section("Closed", "\n".join(_closed(number, report) for number in closed[-MOST_CLOSED:])),
    ]
    elsewhere = [
        _joined(*_in_full(each, report.backings.get(each.number), defused(fix_in_words(each.fix))))
        for each in sound
        if each.number not in placed
    ]
    ending = [
        "---",
        "".join(facts)
        + f" [The whole discussion]({report.url})." * bool(report.url)
        + f" {HOW_TO_ANSWER}" * bool(standing),
    ]
    blocks = [*middle[:1], *(["### Outside the diff", *elsewhere] if elsewhere else []), *middle[1:]]
    room, kept = LONGEST_COMMENT - len(_joined(*opening, *ending)) - 200, list[str]()
    for block in blocks:
        if len(block) + 2 <= room:
            kept, room = [*kept, block], room - len(block) - 2
    return _joined(*opening, *kept, "More was found than a comment can hold." * (kept != blocks), *ending)


def _in_full(finding: Finding, backing: Backing | None, fix: str) -> Iterator[str]:
    yield f"**{finding.id} · {finding.severity}** · {_how_checked(backing)}"
    yield defused(finding.detail or finding.title)
    yield fix
    for each in backing.exhibits if backing else ():
        if each.call:
            yield _folded(
                "What was run", defused(_joined(fenced(each.call.strip()), "It gave:", fenced(each.result.strip())))
            )
    if backing and backing.defence:
        yield _folded("The defence", defused(backing.defence))


def _how_checked(backing: Backing | None) -> str:
    tools = ", ".join(dict.fromkeys(each.tool for each in backing.exhibits)) if backing else ""
    return defused(f"checked with {tools}") if tools else "argued, not reproduced"


def _fate(number: int, report: Report) -> str:
    for each in report.so_far.findings:
        if each.number == number:
            reason = f": {each.overruled_because}" if each.overruled_because else "."
            return defused(one_line(f"Overruled by {each.overruled_by}{reason}"))
    return {"fixed": "Fixed.", "withdrawn": "Withdrawn by its reviewer."}.get(report.closed.get(number, ""), "Closed.")


def _closed(number: int, report: Report) -> str:
    title = report.fixed_titles.get(number, "")
    return f"- **O{number}**: {_fate(number, report)} {defused(one_line(title))}".rstrip()


def _listed(finding: Finding) -> str:
    title = re.sub(rf"^{re.escape(finding.path)}:\S* ?", "", finding.title)
    text = one_line(f"{finding.path}:{finding.line} {title}")
    return f"- **{finding.id}** ({finding.severity}) " + defused(cut_short(text, LONGEST_TITLE))


def _claimed(finding: Finding) -> str:
    return f"- **{finding.id}** ({finding.severity}) claims: " + defused(
        cut_short(one_line(finding.title), LONGEST_TITLE)
    )


def _section(heading: str, body: object) -> list[str]:
    return [f"### {heading}\n\n{body}"] if body else []


def _folded(label: str, text: str) -> str:
    return f"<details><summary>{label}</summary>\n\n{text}\n\n</details>"


def _joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
