"""Renders a record as Markdown.

What seats and people wrote is quoted, so it cannot pass for the document's own parts.
"""

from collections.abc import Iterator

from artifacts.bundle import sections
from artifacts.bundle.markdown import bullets, document, escape_markdown, section, with_frontmatter
from artifacts.bundle.shape import ExportedArtifact, Record, Seat
from artifacts.models import Artifact
from meetingroom.lib.wording import usd, words
from rooms.protocol.flaws import CUT_OFF, flaws_of
from rooms.protocol.forms import BallotForm
from rooms.protocol.lines import quote
from rooms.protocol.objections import list_item
from rooms.protocol.transcript import Phase

_SIGNS = {"added": "Added", "dropped": "Dropped", "changed": "Changed"}


def topic(record: Record) -> str:
    return document(f"# {escape_markdown(record.topic)}", record.long_question, record.brief)


def transcript(record: Record) -> str:
    return document(f"# Transcript: {escape_markdown(record.topic)}", *_turns(record, "##"))


def outcome(record: Record) -> str:
    return document(f"# {escape_markdown(record.topic)}", *_outcome(record))


def evidence(record: Record) -> str:
    return document(f"# Evidence: {escape_markdown(record.topic)}", sections.evidence(record, record.evidence, "##"))


def everything(record: Record) -> str:
    return document(
        f"# {escape_markdown(record.topic)}",
        *_outcome(record),
        section("Question", quote(record.long_question)),
        section("Brief", quote(record.brief)),
        "## Transcript",
        *_turns(record, "###"),
        section("Evidence", sections.evidence(record, record.evidence, "###")),
    )


def item(record: Record, left: ExportedArtifact) -> str:
    """Renders a task or a wiki text, with frontmatter."""
    facts: dict[str, object] = {
        "title": left.title,
        "status": left.state.value if left.state else left.standing,
        "assignee": left.assignee,
        "due": left.due_on,
    }
    origin: dict[str, object] = {"session": str(record.id), "topic": record.topic, "sources": left.sources}
    return with_frontmatter({name: value for name, value in (facts | origin).items() if value}, document(left.content))


def persona(seat: Seat) -> str:
    return with_frontmatter({"name": seat.name}, document(seat.persona_prompt))


def _outcome(record: Record) -> Iterator[str]:
    state = words(record.verdict or record.firmness or record.end_reason or record.status).capitalize()
    if record.decisions:
        state = "Superseded" if record.superseded else record.decisions[-1].choice.label
    yield f"{state} · {escape_markdown(record.scenario)} · {record.created_at:%Y-%m-%d} · {usd(record.usage.usd)}"
    yield section("Decision", sections.decisions(record))
    if summary := record.summary:
        changes = bullets(
            f"{_SIGNS[each.kind]}: {escape_markdown(each.text)} {sections.messages_cited(each.sources)}"
            for each in summary.changes
        )
        label = f"Written by {escape_markdown(summary.model)} from the transcript. The record is what follows it."
        yield section("Summary", document(escape_markdown(summary.headline), changes, label))
    advised = f"{sections.advised(record)}\n\n" if record.decisions else ""
    yield section("Result", advised + quote(record.result or f"There is none. {record.reason}"))
    yield from sections.flaws_of_result(record)
    yield section("Objections", sections.objections(record))
    yield section("What was checked", bullets(sections.checks(record)))
    manifestos = (each for each in record.messages if each.phase is Phase.MANIFESTO)
    yield section("Manifestos", "\n".join(list_item(escape_markdown(each.author), each.content) for each in manifestos))
    states = set(Artifact.State) - {Artifact.State.DISMISSED}
    yield section("Tasks", bullets(sections.tasks(record, *states)))
    yield section("Seats", bullets(map(escape_markdown, sections.seats(record))))


def _turns(record: Record, level: str) -> Iterator[str]:
    for message in record.messages:
        facts = filter(None, [words(message.role), f"{message.phase}, round {message.round}", message.model])
        yield f"{level} #{message.number} {escape_markdown(message.author)}\n\n{escape_markdown(' · '.join(facts))}"
        yield quote(message.content)
        flaws = (f"It {flaw}." for flaw in flaws_of(message.content, message.marks) if flaw != CUT_OFF)
        notes = [*message.notes, *flaws]  # its own notes say why it was cut off
        if isinstance(form := message.marks.form, BallotForm) and form.ranked:
            notes.append(f"Its ranking: {form.in_words}")
        yield from (f"*{escape_markdown(note)}*" for note in notes)
