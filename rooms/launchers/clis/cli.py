"""The types that describe a CLI agent and its launch, and the prompt that every CLI gets."""

from collections.abc import Callable
from dataclasses import dataclass, field

TOKEN_VARIABLE = "ROOM_TOKEN"
PROMPT = (
    "You hold a seat in a meeting, through the MCP server named room. Call get_kickoff first. Then call wait_for_turn, "
    "and do what the field next of each result says: on your turn, answer with send_message. Others can take many "
    "minutes, so keep waiting. If a call fails, the server may be restarting: call it again. Ask no questions, since "
    "nobody reads this terminal. Stop only when wait_for_turn says complete."
)


@dataclass(frozen=True)
class Servers:
    """The MCP servers of one launch."""

    room: str  # its address; the token is in `TOKEN_VARIABLE`
    folder: tuple[str, ...] = ()  # the command of one that reads a folder, if the member named one


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    stdin: str = PROMPT
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # for its scratch folder


@dataclass(frozen=True)
class Cli:
    name: str
    title: str
    program: str
    launch: Callable[[Servers, str], Launch]  # also takes the token, for a CLI that cannot read it from a variable
    settings: Callable[[str, str], str]  # from the address and the token, to paste by hand
    settings_file: str
    tried: str = ""  # the version that has really been run
    caution: str = ""

    @property
    def standing(self) -> str:
        """Says how well the CLI has been tested."""
        return f"tested with {self.tried}" if self.tried else "experimental, untested" if self.caution else "untested"
