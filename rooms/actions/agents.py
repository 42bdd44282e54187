"""Issues an agent seat's tokens and join codes, tracks its presence, and handles its launcher's reports."""

import secrets
from base64 import b32encode
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import digest_of
from meetingroom.lib.errors import Conflict, Invalid, Unauthorized
from rooms.access import may_steer
from rooms.actions.log import emit
from rooms.actions.progress import halt_for_stuck_seats
from rooms.actions.steering import locked_unfinished, replace_model, resume_unless_stuck
from rooms.launchers.clis import cli_named
from rooms.models import AGENT, Agent, Attempt, Computer, Seat, Session
from rooms.record import read_record
from rooms.seat_tokens import TOKEN_PREFIX, agent_for
from rooms.types import events
from rooms.types.agents import AgentReport, SeatGrant, SeatStatus
from rooms.types.replies import SessionOut
from rooms.types.states import Status

PRESENCE = timedelta(seconds=90)  # well over the longest poll
PRESENCE_RENEWED_AT = timedelta(seconds=60)
BAD_CODE = "This code is wrong, or has been used. The room's page shows a new one."
KEPT_EXITING = "The agent kept exiting."
# A new process knows nothing of what the old one was shown.
_NOTHING_SHOWN: dict[str, object] = {"handed": None, "brief_read": 0, "lines_read": []}


def with_first_tokens(session: SessionOut, *, holder: User | None) -> SessionOut:
    """Issues the agent seats' first tokens, and adds them to the reply that creates the session.

    A repeat of that request gets none.
    """
    for seat in (each for each in session.seats if each.kind == AGENT):
        token, untouched = _new_token(), Agent.objects.filter(seat=seat.id, digest="", computer=None)
        if untouched.update(digest=digest_of(token), holder=holder):
            seat.token = token
    return session


def replace_token(seat: Seat, *, by: User, cli: str = "", computer: Computer | None = None, code: str = "") -> str:
    """Issues and returns a new token for an agent seat. Its old token and join codes stop working."""
    token = _new_token()
    with locked_unfinished(seat.session_id) as session:
        agent = Agent.objects.select_related("seat").filter(seat=seat, seat__kind=AGENT).first()
        if agent is None:
            raise Invalid(f"{seat.name} is no agent, and has no token.")
        if seat.pk in read_record(session).transcript.skipped:
            raise Conflict(f"{seat.name} was skipped, and takes no more turns.")
        if code and code != join_code(agent, by.pk):
            raise Unauthorized(BAD_CODE)
        if computer and agent.computer_id != computer.pk:
            raise Conflict("Someone has taken the seat over.")
        held = {"digest": digest_of(token), "holder": by, "computer": computer, "generation": agent.generation + 1}
        Agent.objects.filter(pk=agent.pk).update(**held, connected_until=None, **_NOTHING_SHOWN)
        Seat.objects.filter(pk=seat.pk).update(cli=cli or agent.seat.cli, problem="")
        emit(session, events.SeatTokenReplaced(seat=seat.pk))
    if agent.seat.stuck:
        resume_unless_stuck(seat.session_id)
    return token


def join_code(agent: Agent, user_id: int) -> str:
    """Returns the code that this user can trade for the seat's token.

    It is derived, not stored, so that the page can show it again and again.
    """
    signed = f"{agent.seat.session_id} {agent.pk} {agent.generation} {user_id}"
    signature = b32encode(salted_hmac("join code", signed, algorithm="sha256").digest()[:15]).decode().lower()
    return f"{agent.pk}-{user_id}-{signature}"


def redeem(code: str, cli: str, server_url: str) -> SeatGrant:
    """Trades a join code for a new seat token."""
    code = code.lower()
    ids = [int(part) for part in code.split("-")[:2] if part.isdecimal() and len(part) < 18]
    agent = Agent.objects.filter(pk=ids[0]).first() if len(ids) == 2 else None
    user = User.objects.filter(pk=ids[1]).first() if agent else None
    if not (agent and user and constant_time_compare(code, join_code(agent, user.pk))):
        raise Unauthorized(BAD_CODE)
    if not may_steer(user, agent.seat.session.room):
        raise Unauthorized(BAD_CODE)
    token = replace_token(agent.seat, by=user, cli=cli and cli_named(cli, "cli").name, code=code)
    return seat_grant(Seat.objects.get(pk=agent.pk), token, server_url)


def seat_grant(seat: Seat, token: str, server_url: str) -> SeatGrant:
    url = server_url + seat.session.get_absolute_url()
    return SeatGrant(seat=seat.pk, name=seat.name, cli=seat.cli or None, token=token, url=url)


def note_presence(agent: Agent) -> None:
    """Marks the agent as connected. It writes only now and then, so that a turn's hand-over does not wait for it."""
    now, row = timezone.now(), Agent.objects.filter(pk=agent.pk, digest=agent.digest)
    if agent.seat.session.finished_at or (agent.connected_until and agent.connected_until > now + PRESENCE_RENEWED_AT):
        return
    if agent.connected_until:
        row.update(connected_until=now + PRESENCE)
        return
    with suppress(Conflict), locked_unfinished(agent.seat.session_id) as session:
        if row.filter(connected_until=None).update(connected_until=now + PRESENCE):
            emit(session, events.SeatJoined(seat=agent.pk))


def note_absence(agent: Agent) -> None:
    now = timezone.now()
    Agent.objects.filter(pk=agent.pk, digest=agent.digest, connected_until__gt=now).update(connected_until=now)


def handle_report(token: str, report: AgentReport) -> SeatStatus:
    """Applies a launcher's report on its agent (running, exited or given up), and returns the seat's status."""
    agent = agent_for(token)
    if report.state != "running" and is_wanted(agent.seat):
        with suppress(Conflict), locked_unfinished(agent.seat.session_id) as session:
            agent = agent_for(token)
            note_absence(agent)
            Agent.objects.filter(pk=agent.pk).update(**_NOTHING_SHOWN)
            if report.state == "gave_up" and is_wanted(agent.seat) and not agent.seat.stuck:
                _give_up_on(session, agent.seat, report.output)
        agent = agent_for(token)
    states = list(agent.seat.attempts.values_list("state", flat=True))
    return SeatStatus(
        wanted=is_wanted(agent.seat),
        stuck=agent.seat.stuck,
        due=Attempt.State.OPEN in states,
        turns_taken=states.count(Attempt.State.ANSWERED),
    )


def is_wanted(seat: Seat) -> bool:
    """Whether the seat still needs an agent: it is an agent seat, not skipped, in an unfinished session."""
    skipped = seat.session.controls.filter(kind="skip", data__seat=seat.pk)
    return seat.kind == AGENT and seat.session.status != Status.FINISHED and not skipped.exists()


def _give_up_on(session: Session, seat: Seat, output: str) -> None:
    seat.problem = f"{KEPT_EXITING} Its last output:\n{output}" if output else f"{KEPT_EXITING} It printed nothing."
    seat.save(update_fields=["problem"])
    emit(session, events.SeatLeft(seat=seat.pk, output=output))
    if seat.fallback:
        replace_model(session, seat, seat.fallback, KEPT_EXITING)
    else:
        halt_for_stuck_seats(session)


def _new_token() -> str:
    return TOKEN_PREFIX + secrets.token_urlsafe(32)
