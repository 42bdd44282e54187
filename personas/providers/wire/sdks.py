"""What the adapters that use a maker's SDK share."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from personas.providers.diagnosis import diagnose
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Endpoint
from personas.providers.wire.http import headers_for, unreachable

OmitT = TypeVar("OmitT")


async def load(module: str) -> None:
    """Imports an SDK in a thread, since the second or more that it takes would stall every stream on the loop."""
    await asyncio.to_thread(import_module, module)


def headers(endpoint: Endpoint, maker: str, omit: OmitT, **usual: str) -> dict[str, str | OmitT]:
    """Returns the headers for an SDK's request.

    The SDKs add headers from the environment. Those are omitted unless that environment's key is the one in use.
    """
    inherited = ["Authorization"]
    if endpoint.key_variable != f"{maker}_API_KEY":
        custom = os.environ.get(f"{maker}_CUSTOM_HEADERS", "").splitlines()
        inherited += ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in custom)]
    ours = headers_for(endpoint, **usual)
    omitted = (name for name in inherited if name and name.lower() not in map(str.lower, ours))
    return {**dict.fromkeys(omitted, omit), **ours}


@contextmanager
def errors_of(sdk: Any, endpoint: Endpoint) -> Iterator[None]:
    """Turns the SDK's exceptions into `ProviderError`."""
    import httpx2
    from socksio import SOCKSError

    try:
        yield
    except sdk.APIStatusError as error:
        raise diagnose(endpoint, error.body, error.status_code, error.response.headers) from None
    except (sdk.APIConnectionError, httpx2.HTTPError, SOCKSError) as error:
        cause = error.__cause__ if isinstance(error, sdk.APIConnectionError) and error.__cause__ else error
        not_sent = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, SOCKSError)
        raise unreachable(endpoint, cause, was_sent=not isinstance(cause, not_sent)) from None
    except sdk.APIError as error:
        raise diagnose(endpoint, error.body or error.message) from None
    except (ValueError, RecursionError, TypeError, AttributeError) as error:  # the SDKs trust an event's shape
        problem = f"{endpoint.name} sent an event that its protocol does not have."
        raise ProviderError(Fault.TRANSIENT, problem, cut_off=True) from error
