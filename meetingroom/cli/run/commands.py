"""Carries out the lines that are typed while a session runs."""

from collections.abc import Sequence

from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from meetingroom.sdk.host import Action, Host
from rooms.types.replies import SeatOut, SessionOut
from rooms.types.requests import BossMessage, MoreRounds, Overruling

HELP = """\
TEXT             a Boss message to everyone; !TEXT also interrupts
@SEAT TEXT       to one seat, by its name or number, which then speaks next
/pause  /resume  /step  /wrap  /stop  /cso  /rounds [N]
/skip SEAT       /model SEAT provider:model       /overrule O1 REASON"""
_PLAIN: dict[str, Action] = {
    "pause": "pause",
    "resume": "resume",
    "step": "step",
    "wrap": "wrap-up",
    "stop": "stop",
    "cso": "cso",
}


def run_line(host: Host, session: SessionOut, line: str) -> str:
    """Carries a line out, and returns what to tell the user, if the session's events will not."""
    seats = session.seats
    if not line.startswith("/"):
        text = line.removeprefix("!").lstrip()
        seat, text = _seat_and_rest(seats, text[1:]) if text.startswith("@") else (None, text)
        fields = {"content": text, "to": seat.id if seat else None, "interrupt": line.startswith("!")}
        host.say(session.id, validate(BossMessage, fields))
        return ""
    command, _, rest = (part.strip() for part in line[1:].partition(" "))
    match command:
        case "help":
            return HELP
        case "rounds":
            host.add_rounds(session.id, validate(MoreRounds, {"rounds": rest or None}).rounds)
        case "skip":
            host.skip_seat(session.id, _seat_and_rest(seats, rest)[0].id)
        case "model":
            seat, model = _seat_and_rest(seats, rest)
            host.change_model(session.id, seat.id, model)
        case "overrule":
            objection, _, reason = rest.partition(" ")
            if not objection.isalnum():
                raise Invalid("Name the objection, as in /overrule O1")
            host.overrule(session.id, objection, validate(Overruling, {"reason": reason}).reason)
        case _ if command in _PLAIN:
            host.steer(session.id, _PLAIN[command])
        case _:
            raise Invalid(unknown("command", command, [*_PLAIN, "help", "rounds", "skip", "model", "overrule"]))
    return ""


def _seat_and_rest(seats: Sequence[SeatOut], text: str) -> tuple[SeatOut, str]:
    names = {label: seat for number, seat in enumerate(seats, 1) for label in (seat.name, str(number))}
    for label in sorted(names, key=len, reverse=True):
        rest = text[len(label) :]
        if text[: len(label)].casefold() == label.casefold() and not rest[:1].isalnum():
            return names[label], rest.lstrip(" :,")
    raise Invalid(unknown("seat", text.partition(" ")[0], (seat.name for seat in seats)))
