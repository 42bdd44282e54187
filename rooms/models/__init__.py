from rooms.models.rooms import Membership, Room, Scenario, Visibility, new_id
from rooms.models.sessions import CSO, HUMAN, MODEL, Seat, Session, Spending, Status
from rooms.models.team import AskChoice, Defaults, MonthlyCap, MonthlyUsage, Notice
from rooms.models.transcript import Attempt, Control, Event, Message, Waiter

__all__ = [
    "CSO",
    "HUMAN",
    "MODEL",
    "AskChoice",
    "Attempt",
    "Control",
    "Defaults",
    "Event",
    "Membership",
    "Message",
    "MonthlyCap",
    "MonthlyUsage",
    "Notice",
    "Room",
    "Scenario",
    "Seat",
    "Session",
    "Spending",
    "Status",
    "Visibility",
    "Waiter",
    "new_id",
]
