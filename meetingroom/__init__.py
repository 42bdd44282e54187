"""Meeting Room's Python API. Each name is imported when it is first used, so that a command starts quickly."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meetingroom.lib.errors import (
        Conflict,
        Error,
        Forbidden,
        Invalid,
        NotFound,
        OverQuota,
        ServerError,
        TooLarge,
        Unauthorized,
    )
    from meetingroom.sdk.client import AsyncClient, Client
    from meetingroom.sdk.process import arun, run
    from meetingroom.sdk.session import Session, SessionFailed
    from rooms.types import events

__all__ = [
    "AsyncClient",
    "Client",
    "Conflict",
    "Error",
    "Forbidden",
    "Invalid",
    "NotFound",
    "OverQuota",
    "ServerError",
    "Session",
    "SessionFailed",
    "TooLarge",
    "Unauthorized",
    "arun",
    "events",
    "run",
]

_MODULES = {
    **dict.fromkeys(__all__, "meetingroom.lib.errors"),
    **dict.fromkeys(("AsyncClient", "Client"), "meetingroom.sdk.client"),
    **dict.fromkeys(("arun", "run"), "meetingroom.sdk.process"),
    **dict.fromkeys(("Session", "SessionFailed"), "meetingroom.sdk.session"),
}


def _refuse_namesakes() -> None:
    """Names a module of the caller's that hides one of ours, which would otherwise fail as a missing submodule."""
    for name in ("rooms", "personas"):
        origin = spec.origin if (spec := find_spec(name)) else None
        if origin and Path(origin).parent.parent.resolve() != Path(__file__).parent.parent.resolve():
            raise ImportError(f"{origin} hides Meeting Room's own package {name}. Rename it, or use the REST API.")


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            _refuse_namesakes()
        if name == "events":
            return import_module("rooms.types.events")
        if name in _MODULES:
            return getattr(import_module(_MODULES[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
