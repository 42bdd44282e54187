"""Renders the parts of a record that several documents have."""

from collections.abc import Iterable, Iterator

from artifacts.bundle.evidence import backing, call_and_result
from artifacts.bundle.markdown import bullets, document, escape_markdown
from artifacts.bundle.shape import ExportedArtifact, ExportedDecision, ExportedEvidence, Message, Record
from artifacts.models import Artifact
from meetingroom.lib.wording import words
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.first_check import FOUND_NOTHING
from rooms.protocol.flaws import flaws_of
from rooms.protocol.lines import quote
from rooms.protocol.objections import CHECKED_BEFORE, list_item
from rooms.protocol.references import cited_numbers
from rooms.protocol.ways import FILE_TOOLS
from rooms.types.replies import ObjectionOut


def decided(decision: ExportedDecision) -> str:
    """Says who decided what, and when."""
    return f"{decision.choice.label} by {escape_markdown(decision.by)} on {decision.created_at:%Y-%m-%d}."


def decision_in_full(decision: ExportedDecision) -> str:
    position = decision.conclusion and f"The position that was taken:\n\n{quote(decision.conclusion)}"
    note = (
        decision.note
        and f"{'The changes' if decision.choice == 'amended' else 'The reason'}:\n\n{quote(decision.note)}"
    )
    revisit = f"To be revisited on {decision.revisit_on}." if decision.revisit_on else ""
    return document(position, note, revisit)


def decisions(record: Record) -> str:
    """Renders the last decision, and then in short those that it replaced."""
    if not record.decisions:
        return ""
    last, *before = reversed(record.decisions)
    replaced = bullets(
        f"{decided(each)} {escape_markdown(' — '.join(filter(None, [each.conclusion, each.note])))}" for each in before
    )
    return document(
        "**A later decision has superseded this one.**" * record.superseded,
        decided(last),
        decision_in_full(last),
        replaced and f"It replaced these, which no longer hold:\n\n{replaced}",
    )


def advised(record: Record) -> str:
    return f"The room advised{f' ({words(record.verdict)})' if record.verdict else ''}:"


def tasks(record: Record, *states: Artifact.State) -> list[str]:
    def line(task: ExportedArtifact) -> str:
        proposed = "proposed" * (task.state == Artifact.State.PROPOSED)
        facts = ", ".join(filter(None, [proposed, task.assignee, f"due {task.due_on}" if task.due_on else ""]))
        words = escape_markdown(task.title + f" — {facts}" * bool(facts))
        return f"[{'x' if task.state == Artifact.State.DONE else ' '}] {words} {messages_cited(task.sources)}"

    return [line(each) for each in record.left(Artifact.Kind.TASK) if each.state in states]


def flaws_of_result(record: Record) -> Iterator[str]:
    """Yields those that its notices lack, as the notices of release 0.1.0 do."""
    noticed = " ".join(record.outcome.notices)
    for message in record.messages:
        if message.number in (record.outcome.answer, *record.outcome.positions) and not message.marks.rebuttals:
            flaws = (f"(#{message.number}) {flaw}." for flaw in flaws_of(message.content, message.marks))
            yield from (f"*The message {escape_markdown(flaw)}*" for flaw in flaws if flaw not in noticed)


def cited_in_outcome(record: Record) -> set[int]:
    """Returns the numbers of the evidence that the result, the objections and their defences cite."""
    texts = [record.result or "", *(each.defence or "" for each in record.objections)]
    backers = {int(each.id[1:]) for objection in record.objections for each in objection.evidence if each.found}
    return backers.union(*map(cited_numbers, texts))


def checks(record: Record) -> list[str]:
    cited = cited_in_outcome(record)
    checks = (each for each in record.evidence if each.tool not in FILE_TOOLS)
    made = [
        f"**E{each.number}** {escape_markdown(_facts(each, record))}"
        for each in sorted(checks, key=lambda each: each.number not in cited)
    ]
    declined = [
        escape_markdown(f"{each.author} in #{each.number}: {note}")
        for each in record.messages
        for note in each.notes
        if each.number and note.startswith(FOUND_NOTHING)
    ]
    return [*made, *declined]


def evidence(record: Record, pieces: Iterable[ExportedEvidence], level: str) -> str:
    blocks = [
        document(
            f"{level} E{each.number}",
            escape_markdown(_facts(each, record)),
            call_and_result(readable_arguments(each.arguments), each.result),
        )
        for each in pieces
    ]
    return document("Evidence proves what ran, not that it was the right check.", *blocks) if blocks else ""


def _facts(piece: ExportedEvidence, record: Record) -> str:
    turn = f"for #{piece.message}" if piece.message else "in a turn that was not posted"
    caller = record.author_of(piece.message, piece.seat)
    facts = [piece.tool, "failed" * piece.failed, f"called by {caller} {turn}", piece.source]
    return " · ".join(filter(None, facts))


def objections(record: Record) -> str:
    # A record does not say which tools its seats had.
    could_check = any(each.check_first for each in record.seats) or any(
        each.tool not in FILE_TOOLS for each in record.evidence
    )

    def item(each: ObjectionOut) -> str:
        fate = "stands" if each.status == "open" else each.resolution or each.status
        facts = [record.author_of(each.raised_in, each.seat), each.severity, fate]
        facts += (f"quote not found at {place}" for place in each.quotes_not_found)
        is_backed = each.checked_before or any(cited.found for cited in each.evidence)
        facts += [CHECKED_BEFORE] * each.checked_before + ["only argued"] * (could_check and not is_backed)
        facts += backing(each.evidence)
        cited = messages_cited(filter(None, [each.raised_in, each.closed_in]))
        defence = f"**Defence:** {each.checked_defence}" if each.defence else ""
        heading = (
            f"**{each.id}** ({escape_markdown(', '.join(filter(None, facts)))}): {escape_markdown(each.text)} {cited}"
        )
        return list_item(heading, "\n\n".join(filter(None, [each.beyond_title, defence])))

    return "\n".join(map(item, sorted(record.objections, key=lambda each: each.status != "open")))


def writers(record: Record) -> list[str]:
    """Names everyone who wrote, with their role and what played it. In a fork, one seat may have had several."""
    roles = {seat.id: words(seat.role) for seat in record.seats}
    lines = (f"{each.author} ({roles[each.seat]}, {played_by(each, record)})" for each in record.messages if each.seat)
    return list(dict.fromkeys(lines))


def seats(record: Record) -> list[str]:
    wrote = {each.seat for each in record.messages if not each.holder}
    silent = (seat for seat in record.seats if seat.id not in wrote)
    named = (f"{seat.name} ({words(seat.role)}, {seat.model or seat.cli or seat.kind})" for seat in silent)
    written = writers(record)
    return [*written, *(f"{each}, who wrote nothing" for each in named if each not in written)]


def played_by(message: Message, record: Record) -> str:
    seat = message.holder or next(each for each in record.seats if each.id == message.seat)
    return message.model or seat.cli or ("a person" if seat.kind == "human" else "an agent")


def messages_cited(numbers: Iterable[int]) -> str:
    return f"({listed})" if (listed := ", ".join(f"#{number}" for number in numbers)) else ""
