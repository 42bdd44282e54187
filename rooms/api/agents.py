"""The routes of launchers, and of whoever replaces a seat's token."""

from django.http import HttpRequest
from ninja import Router

from meetingroom.accounts.auth import Credential, UserRequest
from meetingroom.lib.links import absolute_url
from rooms import access
from rooms.actions import agents, computers
from rooms.types.agents import AgentReport, ComputerOffer, ComputerOrders, JoinRequest, SeatGrant, SeatStatus

router = Router(tags=["Agents"])


@router.post("/sessions/{session_id}/seats/{seat_id}/token", response=SeatGrant)
def replace_token(request: UserRequest, session_id: str, seat_id: str) -> SeatGrant:
    """The old one stops working at once."""
    seat = access.seat_to_steer(request.user, session_id, seat_id)
    return agents.seat_grant(seat, agents.replace_token(seat, by=request.user), absolute_url(request))


@router.post("/agents/join", response=SeatGrant, auth=None)
def join(request: HttpRequest, body: JoinRequest) -> SeatGrant:
    """Trades a code from the room's page for the seat's token."""
    return agents.redeem(body.code, body.cli, absolute_url(request))


@router.post("/agents/report", response=SeatStatus, auth=None)
def report(request: HttpRequest, body: AgentReport) -> SeatStatus:
    """Takes a seat token, not an API token."""
    return agents.handle_report(Credential.of(request).token, body)


@router.post("/agents/offer", response=ComputerOrders)
def offer(request: UserRequest, body: ComputerOffer) -> ComputerOrders:
    """What `agent serve` calls every two seconds."""
    return computers.handle_offer(body, user=request.user, server_url=absolute_url(request))
