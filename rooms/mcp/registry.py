"""The registry of MCP tools. Each is one typed function, and the kind of token decides which ones a caller has."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field

from meetingroom.accounts.auth import Credential
from meetingroom.accounts.models import ApiToken, User
from meetingroom.lib.validation import Input, arguments_of
from rooms.mcp.results import Result

LONGEST_WAIT = 50  # seconds; some clients give up on a call after 60
Timeout = Annotated[
    float,
    Field(ge=0, description=f"Seconds, {LONGEST_WAIT} at most."),
    AfterValidator(lambda seconds: min(seconds, LONGEST_WAIT)),
]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
FunctionT = TypeVar("FunctionT", bound=Callable[..., Awaitable[Result]])


@dataclass(frozen=True)
class Member:
    """The caller of a member's tool. That of a seat's tool is its `Agent`."""

    token: ApiToken
    credential: Credential
    server_url: str

    @property
    def user(self) -> User:
        return self.token.user


@dataclass(frozen=True)
class McpTool:
    description: str
    arguments: type[Input]
    function: Callable[..., Awaitable[Result]]
    writes: bool


class Toolbox(dict[str, McpTool]):
    """MCP tools by name. Its decorators register a function, whose docstring becomes the tool's description."""

    def reading(self, function: FunctionT) -> FunctionT:
        return self._add(function, writes=False)

    def writing(self, function: FunctionT) -> FunctionT:
        return self._add(function, writes=True)

    def _add(self, function: FunctionT, *, writes: bool) -> FunctionT:
        description = " ".join((function.__doc__ or "").split())
        self[function.__name__] = McpTool(description, arguments_of(function), function, writes)
        return function


SEAT_TOOLS, MEMBER_TOOLS, THREAD_TOOLS = Toolbox(), Toolbox(), Toolbox()
