"""The wire protocols. Each of ours is one module in this package, with one `Protocol`."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from dataclasses import dataclass

from aiohttp import ClientSession

from meetingroom.lib.registry import Registry
from personas.providers.connections import Connections
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatRequest, Endpoint, ModelInfo, Part


@dataclass(frozen=True)
class Protocol:
    """An adapter for one kind of provider API: how to stream a reply, and how to list and describe its models."""

    kind: str  # providers are stored with it
    stream: Callable[[Connections, Endpoint, ChatRequest], AsyncGenerator[Part, None]]
    list_models: Callable[[ClientSession, Endpoint], Awaitable[list[ModelInfo]]]
    describe: Callable[[ClientSession, Endpoint, str], Awaitable[ModelInfo]] | None = (
        None  # if its list says too little
    )


def _protocols(value: object) -> Iterator[tuple[str, Protocol]]:
    if isinstance(value, Protocol):
        yield str(value.kind), value


PROTOCOLS = Registry("protocol", __name__, _protocols)


def protocol_of(kind: str) -> Protocol:
    if kind not in PROTOCOLS:
        remedy = "`meetingroom plugins` lists what is."
        raise ProviderError(Fault.PERMANENT, f"The wire protocol {kind} is not installed.", remedy=remedy)
    return PROTOCOLS[kind]


def kinds() -> list[tuple[str, str]]:
    """Returns the installed protocols as the choices of a Django field."""
    return [(kind, kind) for kind in PROTOCOLS]
