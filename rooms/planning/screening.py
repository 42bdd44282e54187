"""Masks the credentials in all that a session's set-up puts into a prompt."""

import re
from collections.abc import Iterable
from dataclasses import replace

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate
from rooms.documents.typed_text import TOO_LONG, Screen
from rooms.models import Seat
from rooms.planning.scenario_files import ScenarioFile
from rooms.types.requests import LONGEST_PHRASE, ScenarioSpec, SeatSpec, SessionRequest
from rooms.types.reviews import ReviewSpec

# Reviewers could approve what they never saw.
LACKS_CHANGES = "Its diff changes a file of secrets. Attach the diff as a file."


def masked_request(screen: Screen, request: SessionRequest, *, is_a_review: bool) -> SessionRequest:
    topic, brief = screen.text("topic", request.topic), screen.text("brief", request.brief)
    for each in (topic, brief):
        if is_a_review and each.lacks_changes:
            raise Invalid(LACKS_CHANGES, each.field)
    masked = {
        "topic": topic.text,
        "brief": brief.text,
        "tone": screen.strings("tone", request.tone, longest=LONGEST_PHRASE),
        "sides": screen.strings("sides", request.sides, longest=LONGEST_PHRASE),
        "seats": masked_seats(screen, request.seats),
        "review": request.review and _masked_review(screen, request.review),
    }
    return request.model_copy(update=masked)


def _masked_review(screen: Screen, review: ReviewSpec) -> ReviewSpec:
    if not review.so_far:
        return review
    texts = ("title", "detail", "fix", "quote", "overruled_because", "replies")
    findings = [screen.fields("review", each, *texts) for each in review.so_far.findings]
    return review.model_copy(update={"so_far": review.so_far.model_copy(update={"findings": findings})})


def masked_seats(screen: Screen, seats: list[SeatSpec] | None) -> list[SeatSpec] | None:
    return seats and [screen.fields("seats", seat, "name", "side") for seat in seats]


def masked_scenario(screen: Screen, scenario: ScenarioFile) -> ScenarioFile:
    """Masks a scenario's brief, its fields and its source, which the session stores and exports carry."""
    document = scenario.document
    body = screen.text("scenario", document.body, part="its brief")
    if scenario.format.has_findings and body.lacks_changes:
        raise Invalid(LACKS_CHANGES, "scenario")
    fields = {name: screen.strings("scenario", value, part=f"its {name}") for name, value in document.fields.items()}
    if fields == document.fields:  # a key may also stand in a comment
        head = re.sub(r"\r\n?", "\n", scenario.source).rstrip().removesuffix(document.body)
        if not (screen.text("scenario", head).findings or body.findings):
            return scenario
    try:
        spec = validate(ScenarioSpec, fields)
    except Invalid as error:
        raise Invalid(TOO_LONG, "scenario", *error.field) from None
    # Written anew, without its comments: a mask put into the old text would be a list to YAML.
    source = frontmatter.write(fields, body.text)
    return replace(scenario, source=source, document=replace(document, body=body.text, fields=fields), spec=spec)


def mask_personas(screen: Screen, seats: Iterable[Seat]) -> None:
    """Masks the seats' own copies of their personas' prompts."""
    for seat in seats:
        seat.persona_prompt = screen.text("personas", seat.persona_prompt, part=seat.persona).text
