"""All that a plugin imports. Importing it needs no database and no settings."""

from artifacts.delivery.sink import NotDelivered, Parcel, Sink
from meetingroom.lib.errors import Invalid
from meetingroom.lib.folders import PersonaFolder, ScenarioFolder
from personas.providers.connections import Connections
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatRequest, Ending, Endpoint, ModelInfo, Part, Reasoning, Text, ToolCall, Usage
from personas.providers.wire import Protocol, http
from rooms.protocol.ballots import Ballot
from rooms.protocol.course import Course, Format, Role
from rooms.protocol.forms import FormKind
from rooms.protocol.objections import open_objections
from rooms.protocol.steps import Conclusion, Turn, Verdict
from rooms.protocol.tallies import Candidate, Tally
from rooms.protocol.transcript import Message, Phase, Seat
from rooms.tools.registry import Desk, tool

__all__ = [
    "Ballot",
    "Candidate",
    "ChatRequest",
    "Conclusion",
    "Connections",
    "Course",
    "Desk",
    "Ending",
    "Endpoint",
    "Fault",
    "FormKind",
    "Format",
    "Invalid",
    "Message",
    "ModelInfo",
    "NotDelivered",
    "Parcel",
    "Part",
    "PersonaFolder",
    "Phase",
    "Protocol",
    "ProviderError",
    "Reasoning",
    "Role",
    "ScenarioFolder",
    "Seat",
    "Sink",
    "Tally",
    "Text",
    "ToolCall",
    "Turn",
    "Usage",
    "Verdict",
    "http",
    "open_objections",
    "tool",
]
