"""Renders the public view as one Markdown document."""

from collections.abc import Iterator

from artifacts.bundle.evidence import backing, call_and_result
from artifacts.bundle.markdown import bullets, document, escape_markdown, section
from artifacts.public.evidence import PublicEvidence
from artifacts.public.shapes import Ending, Line, Point, Speaker
from artifacts.public.view import PublicView
from meetingroom.lib.wording import words
from rooms.protocol.lines import quote
from rooms.protocol.objections import list_item


def as_markdown(view: PublicView) -> str:
    headline = view.headline
    state = words(headline.verdict or headline.firmness or headline.end_reason or headline.status).capitalize()
    return document(
        f"# {escape_markdown(headline.topic)}",
        f"{state} · {escape_markdown(headline.scenario)} · {headline.created_at:%Y-%m-%d}",
        section("Result", document(*_result(view.ending)) if view.ending else ""),
        section("Objections", "\n".join(map(_point, view.standing_first))),
        section("Manifestos", document(*map(_signed, view.ending.manifestos if view.ending else ()))),
        section("Seats", bullets(escape_markdown(_seat(each)) for each in view.cast)),
        section("Question", quote(view.long_question)),
        section("Brief", quote(view.brief)),
        "## Transcript",
        *map(_signed, view.lines),
        section("Evidence", document(*_evidence(view.evidence))),
    )


def _evidence(evidence: PublicEvidence) -> Iterator[str]:
    exhibits = {each.number: each for each in evidence.exhibits}
    for number, tool in evidence.tools.items():
        yield f"### E{number} {escape_markdown(tool)}"
        if exhibit := exhibits.get(number):
            yield f"Called by {escape_markdown(exhibit.by)}.{' It failed.' * exhibit.failed}"
            yield call_and_result(exhibit.call, exhibit.result)
        else:
            yield "Its call and its result are not public."


def _result(ending: Ending) -> Iterator[str]:
    yield from (f"*{escape_markdown(notice)}*" for notice in ending.notices)
    yield quote(ending.lead)
    if ending.answer:
        yield quote(ending.answer.text)  # the notices have its flaws
    yield from map(_signed, ending.positions)
    yield "There is none." if ending.is_empty else quote(ending.appendix)


def _signed(line: Line) -> str:
    to = f", to {escape_markdown(line.to)}" if line.to else ""
    flaws = (f"*It {escape_markdown(flaw)}.*" for flaw in line.flaws)
    return document(f"### #{line.number} {escape_markdown(line.speaker.name)}{to}", quote(line.text), *flaws)


def _point(point: Point) -> str:
    facts = [point.by.name, point.severity, "stands" if point.status == "open" else point.fate]
    facts += (f"quote not found at {place}" for place in point.unfound)
    facts += backing(point.references)
    return list_item(
        f"**{point.id}** ({escape_markdown(', '.join(facts))}): {escape_markdown(point.text)}"
        + f" (#{point.raised})" * bool(point.raised),
        point.more,
    )


def _seat(speaker: Speaker) -> str:
    return f"{speaker.name} ({', '.join(filter(None, [speaker.role, speaker.side, speaker.played_by]))})"
