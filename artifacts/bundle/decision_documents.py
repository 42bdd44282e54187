"""Renders what was decided: as an architecture decision record, and as a memo of one page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from artifacts.bundle import sections
from artifacts.bundle.markdown import bullets, document, escape_markdown, section, with_frontmatter
from artifacts.bundle.shape import Record
from artifacts.models import Artifact, Decision
from meetingroom.lib.text import cut_short
from meetingroom.lib.wording import words
from rooms.protocol.lines import quote

MOST_FILES = 50
MEMO_ITEMS, MEMO_TASKS = 3, 6
MEMO_LINE, MEMO_NOTE, MEMO_ADVICE = 160, 600, 800  # characters
_AGREED_ON = (Artifact.State.ACCEPTED, Artifact.State.DONE)
_APPENDIX = re.compile(r"\n## (?:Objections that stand|Positions)\n")
_NOT_DECIDED = "No person has decided yet."


@dataclass(frozen=True)
class Link:
    text: str
    url: str

    def __str__(self) -> str:
        return f"[{escape_markdown(self.text)}]({self.url})"


@dataclass(frozen=True)
class Surroundings:
    """What a portable record lacks, since it is of this installation or depends on the reader."""

    url: str
    files: Sequence[str]
    supersedes: Link | None
    superseded_by: Link | None

    @property
    def succession(self) -> str:
        links = {"It has been superseded by": self.superseded_by, "It supersedes": self.supersedes}
        return " ".join(f"{lead} {link}." for lead, link in links.items() if link)


def decision_record(record: Record, around: Surroundings) -> str:
    """Renders Nygard's sections, with the frontmatter of MADR."""
    last = record.decisions[-1] if record.decisions else None
    status = "proposed" if not last else "rejected" if last.choice == Decision.Choice.REJECTED else "accepted"
    facts = {
        "status": "superseded" if around.superseded_by else status,
        "date": (last.created_at if last else record.finished_at or record.created_at).date(),
        "decision-makers": [last.by] if last else [],
        "consulted": sections.writers(record),
        "session": str(record.id),
        **({"revisit": last.revisit_on} if last and last.revisit_on else {}),
    }
    history = "\n\nBefore that: ".join(map(sections.decided, reversed(record.decisions)))
    files = _the_first([escape_markdown(name) for name in around.files], MOST_FILES)
    question = quote(record.long_question) or escape_markdown(record.topic)
    context = (question, quote(record.brief), files and f"The room's files:\n\n{files}")
    advice = document(sections.advised(record), quote(record.result or ""), *sections.flaws_of_result(record))
    as_advised = _is_as_advised(record)
    cited = [each for each in record.evidence if each.number in sections.cited_in_outcome(record)]
    return with_frontmatter(
        facts,
        document(
            f"# {escape_markdown(record.topic)}",
            section("Status", document(around.succession, history or f"Proposed. {_NOT_DECIDED}")),
            section("Context", document(*context)),
            section("Decision", document(_decision(record), advice * as_advised)),
            section("Consequences", bullets(sections.tasks(record, *_AGREED_ON)) or "No task has been accepted."),
            section("Advice", advice * (not as_advised)),
            section("Objections", sections.objections(record)),
            section("Evidence", sections.evidence(record, cited, "###")),
        ),
    )


def memo(record: Record, around: Surroundings) -> str:
    """Renders what a colleague with two minutes needs. Whatever it shortens, it says so."""
    decision = _NOT_DECIDED
    if record.decisions:
        last = record.decisions[-1]
        short = last.model_copy(update={"note": cut_short(last.note, MEMO_NOTE)})
        decision = document(f"**{sections.decided(last)}**", around.succession, sections.decision_in_full(short))
    checks = _the_first(sections.checks(record), MEMO_ITEMS)
    tasks = _the_first(sections.tasks(record, *_AGREED_ON), MEMO_TASKS)
    proposed = len(sections.tasks(record, Artifact.State.PROPOSED))
    models = ", ".join(dict.fromkeys(sections.played_by(each, record) for each in record.messages if each.seat))
    return document(
        f"# {escape_markdown(record.topic)}",
        section("Decision", decision),
        section("What the room advised", _advice_in_short(record)),
        section("Who still objects", _the_first(_dissent(record), MEMO_ITEMS)),
        section("What was checked", checks or "Nothing was checked with a tool."),
        section("Tasks", document(tasks or "None has been accepted.", f"Proposed: {proposed}." * bool(proposed))),
        f"*{record.created_at:%Y-%m-%d}, with {escape_markdown(models)}.* [The whole record]({around.url})",
    )


def _is_as_advised(record: Record) -> bool:
    last = record.decisions[-1] if record.decisions else None
    return bool(last and last.choice == Decision.Choice.ADOPTED and last.conclusion in ("", record.conclusion))


def _decision(record: Record) -> str:
    if not record.decisions:
        return _NOT_DECIDED
    last = record.decisions[-1]
    lead = "The team does not follow the room's advice." * (last.choice == Decision.Choice.REJECTED)
    lead += "The advice below holds only as far as these changes leave it." * (
        last.choice == "amended" and not last.position
    )
    held = {each.id: each.after[0].message for each in record.positions if each.after}
    number = held.get(last.position)
    case = next((each for each in record.messages if each.number == number or f"#{each.number}" == last.position), None)
    argued = (
        f"As it was argued in #{case.number}:\n\n{quote(case.content)}" if case and not _is_as_advised(record) else ""
    )
    return document(lead, sections.decision_in_full(last), argued)


def _advice_in_short(record: Record) -> str:
    said = {each.number: each for each in record.messages}
    firmness = record.how_firm or words(record.verdict or "").capitalize()
    notices = [escape_markdown(cut_short(each, MEMO_LINE)) for each in record.outcome.notices]
    if record.outcome.answer or not record.outcome.positions:
        given_apart = {f"> {each}" for each in record.outcome.notices}
        given_apart |= {record.how_firm, f"**Answer:** {record.conclusion}"} if record.how_firm else set()
        result = "\n".join(line for line in (record.result or "").splitlines() if line not in given_apart)
        advice = quote(cut_short(_APPENDIX.split(result, maxsplit=1)[0].strip(), MEMO_ADVICE))
    else:
        each_one = MEMO_ADVICE // len(record.outcome.positions)
        last_words = (f"{said[n].author}: {cut_short(said[n].content, each_one)}" for n in record.outcome.positions)
        advice = f"It came to no one answer.\n\n{bullets(map(escape_markdown, last_words))}"
    lead = f"**{escape_markdown(record.conclusion)}**" if record.conclusion else ""
    flaws = sections.flaws_of_result(record)
    return document(lead, escape_markdown(firmness), advice, *flaws, _the_first(notices, MEMO_ITEMS))


def _dissent(record: Record) -> list[str]:
    standing = sorted(
        (each for each in record.objections if each.status == "open"), key=lambda each: each.severity != "blocker"
    )
    lines = [
        f"{record.author_of(each.raised_in, each.seat)} ({each.severity or 'objection'}): {each.text}"
        for each in standing
    ]
    others = (each for each in record.positions if record.conclusion and each.conclusion != record.conclusion)
    lines += [f"{', '.join(holder.author for holder in each.after)}: {each.conclusion}" for each in others]
    return [escape_markdown(cut_short(line, MEMO_LINE)) for line in lines]


def _the_first(lines: Sequence[str], most: int) -> str:
    return bullets([*lines[:most], *[f"and {len(lines) - most:,} more"] * (len(lines) > most)])
