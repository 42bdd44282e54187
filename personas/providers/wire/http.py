"""JSON over plain HTTP: whole, as server-sent events, or a line at a time."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from personas.providers.diagnosis import diagnose, sentence
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Endpoint

LONGEST_LINE = 8 * 1024 * 1024


def address(base_url: str, path: str, *, without: tuple[str, ...] = ()) -> str:
    """`without` names endings that people paste with a base URL but that are no part of it."""
    base = httpx.URL(base_url)
    root = base.path.rstrip("/")
    for ending in without:
        root = root.removesuffix(ending)
    return str(base.copy_with(path=root + path))


def key_headers(endpoint: Endpoint) -> dict[str, str]:
    if not endpoint.api_key:
        return {}
    if not (endpoint.api_key.isascii() and endpoint.api_key.isprintable()):
        problem = f"The key of {endpoint.name} holds a character that no key has."
        raise ProviderError(Fault.LASTING, problem, remedy="Copy it again.")
    if endpoint.is_at("azure.com"):
        return {"api-key": endpoint.api_key}
    return {"Authorization": f"Bearer {endpoint.api_key}"}


def unreachable(endpoint: Endpoint, error: BaseException) -> ProviderError:
    cause = sentence(str(error) or type(error).__name__)
    remedy = f"Check that it answers at {endpoint.base_url.partition('?')[0]}."
    fault = Fault.LASTING if "CERTIFICATE_VERIFY_FAILED" in cause else Fault.PASSING
    return ProviderError(fault, f"The connection to {endpoint.name} failed: {cause}", remedy=remedy)


def count(value: object) -> int:
    """A number of tokens from a field that may hold anything."""
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0


async def fetch(http: httpx.AsyncClient, endpoint: Endpoint, url: str, body: object = None, **headers: str) -> Any:
    with _reaching(endpoint):
        method = "POST" if body else "GET"
        response = await http.request(method, url, json=body, headers={**key_headers(endpoint), **headers})
    if not response.is_success:
        raise diagnose(endpoint, response.text, response.status_code, response.headers)
    return _parsed(endpoint, response.text)


async def stream(http: httpx.AsyncClient, endpoint: Endpoint, url: str, body: object) -> AsyncGenerator[Any, None]:
    """Each JSON value of the response. A standard reader of events would drop the errors that are not sent as one."""
    with _reaching(endpoint):
        async with http.stream("POST", url, json=body, headers=key_headers(endpoint)) as response:
            if not response.is_success:
                await response.aread()
                raise diagnose(endpoint, response.text, response.status_code, response.headers)
            pending = ""
            async for line in _lines(endpoint, response):
                if line.startswith("error:"):
                    raise diagnose(endpoint, line.removeprefix("error:"))
                if line.startswith((":", "event:", "id:", "retry:")):
                    continue
                pending += line.removeprefix("data:").strip()
                if pending == "[DONE]":
                    return
                pending = pending.removeprefix("null")
                if pending.endswith(("}", "]")):
                    with suppress(json.JSONDecodeError):  # the value goes on in the next line
                        value, pending = json.loads(pending), ""
                        yield value
            if pending and not pending.startswith("{"):  # one that does is a chunk, and the stream broke off in it
                yield _parsed(endpoint, pending)


async def _lines(endpoint: Endpoint, response: httpx.Response) -> AsyncIterator[str]:
    """Split as bytes, on CR and LF only: text would also split on U+2028, which JSON may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).replace(b"\r", b"\n").split(b"\n")
        for line in filter(None, lines):
            yield line.decode(errors="replace")
        if len(rest) > LONGEST_LINE:
            raise ProviderError(Fault.LASTING, f"{endpoint.name} sent megabytes without a line break.")
    yield rest.decode(errors="replace")


def _parsed(endpoint: Endpoint, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        said = diagnose(endpoint, text).message
        raise ProviderError(Fault.LASTING, said, remedy="That is not JSON. Check the provider's base URL.") from None


@contextmanager
def _reaching(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        raise unreachable(endpoint, error) from None
