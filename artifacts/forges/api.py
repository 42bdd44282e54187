"""Calls a forge's REST API: with its token, page by page, and within its rate limits."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import httpx

from meetingroom.lib.errors import ServerError
from meetingroom.lib.network import client_settings
from meetingroom.lib.sizes import LARGEST_FILE

SECONDS, MOST_SECONDS = 30, 300  # of silence, and of one download
MOST_TRIES, MOST_PAGES, PER_PAGE = 4, 200, 100
LONGEST_COMPLAINT = 300


class ForgeError(ServerError):
    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after

    @property
    def is_passing(self) -> bool:
        return self.status == 0 or self.status >= 500 or self.retry_after is not None


class Oversized(Exception):
    pass


class Api:
    def __init__(self, name: str, root: str, token: str, *, patience: float, page_size: str) -> None:
        """It waits up to `patience` seconds for a rate limit to end. `page_size` names that parameter."""
        self._page_size = page_size
        self._name, self._root, self._token, self._patience = name, root, token, patience
        headers = {"User-Agent": "meetingroom"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx.Client(headers=headers, timeout=SECONDS, **client_settings(root))

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: object) -> Any:
        return self._parsed(self.send("GET", path, params=query))

    def post(self, path: str, body: object, method: str = "POST") -> Any:
        return self._parsed(self.send(method, path, json=body))

    def download(self, path: str, *, most: int = LARGEST_FILE, accept: str = "*/*", **query: object) -> bytes:
        return self.send("GET", path, most=most, params=query, headers={"Accept": accept}).content

    def items(self, path: str) -> Iterator[Any]:
        """Yields a list's items. It counts the pages itself, since a link to the next could lead anywhere."""
        before = None
        for page in range(1, MOST_PAGES + 1):
            response = self.send("GET", path, params={"page": page, self._page_size: PER_PAGE})
            if not (items := self._parsed(response)) or items == before:  # some of Gitea's lists ignore the page
                return
            yield from (before := items)
            if response.links and "next" not in response.links:
                return
        raise ForgeError(f"{self._name} lists more than {MOST_PAGES * PER_PAGE:,} items at {path}.", 413)

    def send(self, method: str, path: str, *, most: int = LARGEST_FILE, **options: Any) -> httpx.Response:
        """Only a read is repeated after a failure: a write may have been carried out."""
        for tries in count(1):
            try:
                return self._once(method, path if "://" in path else self._root + path, most, options)
            except ForgeError as error:
                wait = error.retry_after if error.retry_after is not None else 2**tries / 4
                is_safe = error.retry_after is not None or (method == "GET" and error.is_passing)
                if not is_safe or tries == MOST_TRIES or wait > self._patience:
                    raise
                time.sleep(wait)
        raise AssertionError

    def _once(self, method: str, url: str, most: int, options: dict[str, Any]) -> httpx.Response:
        data, deadline = bytearray(), time.monotonic() + MOST_SECONDS
        try:  # httpx keeps the token from any other host that a redirect leads to
            with self._http.stream(method, url, follow_redirects=method == "GET", **options) as streamed:
                for chunk in streamed.iter_bytes():
                    data += chunk
                    if len(data) > most or time.monotonic() > deadline:
                        raise Oversized
        except httpx.HTTPError as error:
            raise ForgeError(f"{self._name} did not answer: {self._without_token(str(error) or repr(error))}") from None
        headers = {name: value for name, value in streamed.headers.items() if name != "content-encoding"}
        response = httpx.Response(streamed.status_code, headers=headers, content=bytes(data))
        if response.is_success:
            return response
        words = " ".join(self._without_token(_complaint(response)).split())[:LONGEST_COMPLAINT]
        raise ForgeError(
            f"{self._name} said (HTTP {response.status_code}): {words}", response.status_code, _wait(response)
        )

    def _parsed(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ForgeError(f"{self._name} did not answer in JSON. Check its kind and its base URL.", 406) from None

    def _without_token(self, text: str) -> str:
        return text.replace(self._token, "[the token]") if self._token else text


def _complaint(response: httpx.Response) -> str:
    """Returns the words of an error, without the JSON around them."""
    with suppress(ValueError, AttributeError):
        said = [value for name in ("message", "error", "errors") if (value := response.json().get(name))]
        words = " ".join(", ".join(map(str, each)) if isinstance(each, list) else str(each) for each in said)
        return f"{words.removesuffix('.')}." if words else response.text
    return response.text


def _wait(response: httpx.Response) -> float | None:
    """Returns how long a rate limit lasts, or None if that is not the cause. GitHub may answer one with a 403."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    with suppress(KeyError, ValueError):
        return max(float(headers["retry-after"]), 0)
    for prefix in ("x-ratelimit", "ratelimit"):
        with suppress(KeyError, ValueError):
            if headers[f"{prefix}-remaining"] == "0":
                return max(float(headers[f"{prefix}-reset"]) - time.time(), 0) + 1
    return 60 if response.status_code == 429 or "rate limit" in response.text else None
