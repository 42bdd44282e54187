"""The routes of launchers, and of whoever replaces a seat's token."""

from django.http import HttpRequest
from ninja import Router

from meetingroom.accounts.auth import Credential, UserRequest
from meetingroom.lib.links import absolute_url
from rooms import access
from rooms.actions import agents, computers
from rooms.types.agents import Joining, Offer, Orders, Report, Seated, Standing

router = Router(tags=["Agents"])


@router.post("/sessions/{session_id}/seats/{seat_id}/token", response=Seated)
def replace_token(request: UserRequest, session_id: str, seat_id: str) -> Seated:
    """The old one stops working at once."""
    seat = access.seat_to_steer(request.user, session_id, seat_id)
    return agents.seated(seat, agents.replace_token(seat, by=request.user), absolute_url(request))


@router.post("/agents/join", response=Seated, auth=None)
def join(request: HttpRequest, body: Joining) -> Seated:
    """Trades a code from the room's page for the seat's token."""
    return agents.redeem(body.code, body.cli, absolute_url(request))


@router.post("/agents/report", response=Standing, auth=None)
def report(request: HttpRequest, body: Report) -> Standing:
    """Takes a seat token, not an API token."""
    return agents.take_report(Credential.of(request).token, body)


@router.post("/agents/offer", response=Orders)
def offer(request: UserRequest, body: Offer) -> Orders:
    """What `agent serve` calls every two seconds."""
    return computers.take_offer(body, user=request.user, server_url=absolute_url(request))
