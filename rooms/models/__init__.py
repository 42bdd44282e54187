"""The app's Django models."""

from rooms.models.agents import Agent, Computer
from rooms.models.callers import Caller
from rooms.models.files import Attachment, Picture, RoomFile
from rooms.models.metrics import Crowd, Total
from rooms.models.pieces import Piece
from rooms.models.rooms import Membership, Room, Scenario, ScenarioVersion, new_id
from rooms.models.search import SearchEngine
from rooms.models.sessions import AGENT, CSO, HUMAN, MODEL, Seat, Session, Spending
from rooms.models.team import AskChoice, CheckedCase, Defaults, MonthlyCap, MonthlyUsage, Notice
from rooms.models.threads import Draft, Thread
from rooms.models.transcript import Attempt, Control, Event, Message, Sent, ToolStep, Waiter

__all__ = [
    "AGENT",
    "CSO",
    "HUMAN",
    "MODEL",
    "Agent",
    "AskChoice",
    "Attachment",
    "Attempt",
    "Caller",
    "CheckedCase",
    "Computer",
    "Control",
    "Crowd",
    "Defaults",
    "Draft",
    "Event",
    "Membership",
    "Message",
    "MonthlyCap",
    "MonthlyUsage",
    "Notice",
    "Picture",
    "Piece",
    "Room",
    "RoomFile",
    "Scenario",
    "ScenarioVersion",
    "SearchEngine",
    "Seat",
    "Sent",
    "Session",
    "Spending",
    "Thread",
    "ToolStep",
    "Total",
    "Waiter",
    "new_id",
]
