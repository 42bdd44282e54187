"""Renders a record as Markdown.

What seats and people wrote is quoted, so it cannot pass for the document's own parts.
"""

import re
from collections.abc import Iterable, Iterator

import yaml

from artifacts.bundle.evidence import backing, call_and_result, doubts
from artifacts.bundle.shape import ExportedArtifact, ExportedEvidence, Record, Seat
from artifacts.models import Artifact, Decision
from meetingroom.lib.wording import usd, words
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.first_check import FOUND_NOTHING
from rooms.protocol.forms import BallotForm
from rooms.protocol.lines import quote
from rooms.protocol.objections import list_item
from rooms.protocol.references import cited_numbers
from rooms.protocol.transcript import Phase
from rooms.protocol.ways import FILE_TOOLS
from rooms.types.replies import ObjectionOut

_ADR_STATUS = {
    Decision.Choice.ADOPTED: "accepted",
    Decision.Choice.AMENDED: "accepted",
    Decision.Choice.REJECTED: "rejected",
}
_SIGNS = {"added": "Added", "dropped": "Dropped", "changed": "Changed"}


def topic(record: Record) -> str:
    return document(f"# {escape_markdown(record.topic)}", record.brief)


def transcript(record: Record) -> str:
    return document(f"# Transcript: {escape_markdown(record.topic)}", *_turns(record, "##"))


def outcome(record: Record) -> str:
    return document(f"# {escape_markdown(record.topic)}", *_outcome(record))


def evidence(record: Record) -> str:
    return document(f"# Evidence: {escape_markdown(record.topic)}", _evidence(record, record.evidence, "##"))


def everything(record: Record) -> str:
    brief = section("Brief", quote(record.brief))
    return document(
        f"# {escape_markdown(record.topic)}",
        *_outcome(record),
        brief,
        "## Transcript",
        *_turns(record, "###"),
        section("Evidence", _evidence(record, record.evidence, "###")),
    )


def decision_record(record: Record) -> str:
    """Renders an architecture decision record, with Nygard's sections and the frontmatter of MADR."""
    last = record.decisions[-1] if record.decisions else None
    facts = {
        "status": _ADR_STATUS[last.choice] if last else "proposed",
        "date": (last.created_at if last else record.finished_at or record.created_at).date(),
        "decision-makers": [last.by] if last else [],
        "consulted": [_seat(seat) for seat in record.seats],
        "session": str(record.id),
    }
    advice = (
        f"The room advised{f' ({words(record.verdict)})' if record.verdict else ''}:\n\n{quote(record.result or '')}"
    )
    cited = _cited_in_outcome(record)
    return with_frontmatter(
        facts,
        document(
            f"# {escape_markdown(record.topic)}",
            section("Status", _decisions(record) or "Proposed. No person has decided yet."),
            section("Context", document(escape_markdown(record.topic), quote(record.brief))),
            section("Decision", document(advice, *_doubts_of_result(record))),
            section("Consequences", _tasks(record) or "No tasks were recorded."),
            section("Objections", _objections(record)),
            section("Evidence", _evidence(record, [each for each in record.evidence if each.number in cited], "###")),
        ),
    )


def item(record: Record, left: ExportedArtifact) -> str:
    """Renders a task or a wiki text, with frontmatter."""
    facts: dict[str, object] = {
        "title": left.title,
        "status": left.state and left.state.value,
        "assignee": left.assignee,
    }
    origin: dict[str, object] = {"session": str(record.id), "topic": record.topic, "sources": left.sources}
    return with_frontmatter({name: value for name, value in (facts | origin).items() if value}, document(left.content))


def persona(seat: Seat) -> str:
    return with_frontmatter({"name": seat.name}, document(seat.persona_prompt))


def with_frontmatter(fields: dict[str, object], body: str) -> str:
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=1000)}---\n\n{body}"


def escape_markdown(text: str) -> str:
    """Puts text on one line, and escapes its Markdown."""
    return re.sub(r"[\\`*_\[\]<>&|~]|^[#+=-]|#$", r"\\\g<0>", " ".join(text.split()))


def _outcome(record: Record) -> Iterator[str]:
    state = words(record.verdict or record.firmness or record.end_reason or record.status).capitalize()
    yield f"{state} · {escape_markdown(record.scenario)} · {record.created_at:%Y-%m-%d} · {usd(record.usage.usd)}"
    if summary := record.summary:
        changes = bullets(
            f"{_SIGNS[each.kind]}: {escape_markdown(each.text)} {_cited(each.sources)}" for each in summary.changes
        )
        label = f"Written by {escape_markdown(summary.model)} from the transcript. The record is what follows it."
        yield section("Summary", document(escape_markdown(summary.headline), changes, label))
    yield section("Result", quote(record.result or f"There is none. {record.reason}"))
    yield from _doubts_of_result(record)
    yield section("Objections", _objections(record))
    yield section("What was checked", _checks(record))
    manifestos = (each for each in record.messages if each.phase is Phase.MANIFESTO)
    yield section("Manifestos", "\n".join(list_item(escape_markdown(each.author), each.content) for each in manifestos))
    yield section("Decision", _decisions(record))
    yield section("Tasks", _tasks(record))
    yield section("Seats", bullets(escape_markdown(_seat(seat)) for seat in record.seats))


def _turns(record: Record, level: str) -> Iterator[str]:
    for message in record.messages:
        facts = filter(None, [words(message.role), f"{message.phase}, round {message.round}", message.model])
        yield f"{level} #{message.number} {escape_markdown(message.author)}\n\n{escape_markdown(' · '.join(facts))}"
        yield quote(message.content)
        notes = [*message.notes, *doubts(message.marks.evidence, message.marks.citations)]
        if isinstance(form := message.marks.form, BallotForm) and form.ranked:
            notes.append(f"Its ranking: {form.in_words}")
        yield from (f"*{escape_markdown(note)}*" for note in notes)


def _doubts_of_result(record: Record) -> Iterator[str]:
    for message in record.messages:
        if message.number in (record.outcome.answer, *record.outcome.positions):
            notes = doubts(message.marks.evidence, message.marks.citations)
            yield from (f"*Of #{message.number}: {escape_markdown(note)}*" for note in notes)


def _cited_in_outcome(record: Record) -> set[int]:
    """Returns the numbers of the evidence that the result, the objections and their defences cite."""
    texts = [record.result or "", *(each.defence or "" for each in record.objections)]
    backers = {int(each.id[1:]) for objection in record.objections for each in objection.evidence if each.found}
    return backers.union(*map(cited_numbers, texts))


def _checks(record: Record) -> str:
    cited, names = _cited_in_outcome(record), _seat_names(record)
    checks = (each for each in record.evidence if each.tool not in FILE_TOOLS)
    made = [
        f"**E{each.number}** {escape_markdown(_facts(each, names))}"
        for each in sorted(checks, key=lambda each: each.number not in cited)
    ]
    declined = [
        escape_markdown(f"{each.author} in #{each.number}: {note}")
        for each in record.messages
        for note in each.notes
        if each.number and note.startswith(FOUND_NOTHING)
    ]
    return bullets([*made, *declined])


def _evidence(record: Record, pieces: Iterable[ExportedEvidence], level: str) -> str:
    names = _seat_names(record)
    blocks = [
        document(
            f"{level} E{each.number}",
            escape_markdown(_facts(each, names)),
            call_and_result(readable_arguments(each.arguments), each.result),
        )
        for each in pieces
    ]
    return document("Evidence proves what ran, not that it was the right check.", *blocks) if blocks else ""


def _facts(piece: ExportedEvidence, names: dict[int, str]) -> str:
    turn = f"for #{piece.message}" if piece.message else "in a turn that was not posted"
    facts = [piece.tool, "failed" * piece.failed, f"called by {names[piece.seat]} {turn}", piece.source]
    return " · ".join(filter(None, facts))


def _seat_names(record: Record) -> dict[int, str]:
    return {seat.id: seat.name for seat in record.seats}


def _objections(record: Record) -> str:
    names = _seat_names(record)
    # A record does not say which tools its seats had.
    could_check = any(each.check_first for each in record.seats) or any(
        each.tool not in FILE_TOOLS for each in record.evidence
    )

    def item(each: ObjectionOut) -> str:
        facts = [names[each.seat], each.severity, "stands" if each.status == "open" else each.resolution or each.status]
        facts += (f"quote not found at {place}" for place in each.quotes_not_found)
        facts += ["only argued"] * (could_check and not any(cited.found for cited in each.evidence))
        facts += backing(each.evidence)
        cited = _cited(filter(None, [each.raised_in, each.closed_in]))
        defence = f"**Defence:** {each.checked_defence}" if each.defence else ""
        heading = (
            f"**{each.id}** ({escape_markdown(', '.join(filter(None, facts)))}): {escape_markdown(each.text)} {cited}"
        )
        return list_item(heading, "\n\n".join(filter(None, [each.beyond_title, defence])))

    return "\n".join(map(item, sorted(record.objections, key=lambda each: each.status != "open")))


def _decisions(record: Record) -> str:
    return document(
        *(
            document(
                f"{each.choice.label} by {escape_markdown(each.by)} on {each.created_at:%Y-%m-%d}.", quote(each.note)
            )
            for each in reversed(record.decisions)
        )
    ).strip()


def _tasks(record: Record) -> str:
    tasks = (each for each in record.left(Artifact.Kind.TASK) if each.state != Artifact.State.DISMISSED)
    return bullets(
        f"[{'x' if each.state == Artifact.State.DONE else ' '}] {escape_markdown(each.title)} {_cited(each.sources)}"
        for each in tasks
    )


def _seat(seat: Seat) -> str:
    return f"{seat.name} ({words(seat.role)}, {seat.model or seat.cli or seat.kind})"


def _cited(numbers: Iterable[int]) -> str:
    return f"({listed})" if (listed := ", ".join(f"#{number}" for number in numbers)) else ""


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}".rstrip() for line in lines)


def section(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body}" if body.strip() else ""


def document(*blocks: str) -> str:
    return "\n\n".join(block.strip("\n") for block in blocks if block.strip()) + "\n"
