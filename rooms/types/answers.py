"""A finished session in short, for a shell or a chat client: its answer, and one line on how far to trust it."""

from collections.abc import Iterable, Iterator

from meetingroom.lib.text import cut_short, plain
from rooms.protocol.formats.synthesis import without_comparison
from rooms.protocol.lines import split_lines
from rooms.protocol.markers import find_answers
from rooms.types.replies import MessageOut, SessionOut

MOST_NAMED, LONGEST_NAMED = 3, 120
_VERDICTS = {
    "agreed": "Agreed.",
    "no_agreement": "No agreement was reached.",
    "approve": "Approved.",
    "request_changes": "Changes are requested.",
}


def answer_of(session: SessionOut, messages: Iterable[MessageOut]) -> str:
    """Returns the answer alone. Where no one message is it, as in a debate with no judge, that is the whole result."""
    text = next((each.content for each in messages if each.number == session.answer_in), None)
    if text is None or session.verdict in ("approve", "request_changes"):  # a review's findings are its answer
        notices = "".join(f"> {each}\n\n" for each in session.notices)
        return (session.result or "").removeprefix(notices)
    if session.conclusion:
        *reasons, last = lines = split_lines(text)
        kept = reasons if find_answers([last]) else lines
        return "\n".join([session.conclusion, "", *(each.text for each in kept)]).strip()
    return without_comparison(text) if session.format == "synthesis" else text


def has_an_answer(session: SessionOut, messages: Iterable[MessageOut]) -> bool:
    """A budget that ran out before the first turn leaves a result too, which only says so."""
    return bool(session.result) and (session.end_reason != "budget" or any(each.seat for each in messages))


def how_it_stands(session: SessionOut) -> str:
    return " ".join([*_firmness(session), *_dissent(session), *session.notices])


def _firmness(session: SessionOut) -> Iterator[str]:
    if session.verdict:
        yield _VERDICTS.get(session.verdict, f"{session.verdict}.")
    elif session.how_firm:
        yield session.how_firm
    elif session.end_reason != "completed":
        yield "It ended early, so nothing is agreed."
    else:
        yield "One seat's answer, which no other reviewed." if len(session.seats) == 1 else "There was no verdict."


def _dissent(session: SessionOut) -> Iterator[str]:
    standing = [each for each in session.objections if each.status == "open"]
    if blockers := [f"{each.id} {each.text}" for each in standing if each.severity != "suggestion"]:
        yield _listed("Objections that stand", blockers)
    if suggestions := sum(each.severity == "suggestion" for each in standing):
        yield f"Open suggestions: {suggestions}."
    if heading := {"split": "Positions", "compared": "They concluded"}.get(session.firmness or ""):
        yield _listed(heading, [f"{each.conclusion} ({len(each.seats)})" for each in session.positions])


def _listed(heading: str, items: list[str]) -> str:
    named = [cut_short(plain(each), LONGEST_NAMED).removesuffix(".") for each in items[:MOST_NAMED]]
    return f"{heading}: {'; '.join(named)}{f'; and {len(items) - MOST_NAMED} more' * (len(items) > MOST_NAMED)}."
