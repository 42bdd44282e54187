"""The sink that posts to a webhook: signed JSON, or text for Slack or Discord."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import escape
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from pydantic import Field, HttpUrl, field_validator
from standardwebhooks import Webhook as Signer

from artifacts.delivery.sink import LONGEST_REPLY, NotDelivered, Parcel, Sink, as_a_reply
from artifacts.models import Webhook
from meetingroom.lib.errors import Invalid
from meetingroom.lib.text import cut_short
from meetingroom.lib.wording import words
from personas.providers.connections import Connections, http_proxy_for
from rooms.types.artifacts import CHOICES

LONGEST_TEXT, LONGEST_DECISION = 600, 900  # Discord takes 2,000 characters, and escaping may double them
_HAPPENED = {"started": "Started", "paused": "Paused", "stalled": "Gone quiet", "test": "A test"}


class WebhookSink(Sink):
    type: str = "webhook"
    url: str = Field(repr=False)
    secret: str = Field("", repr=False)
    form: Webhook.Form = Webhook.Form.JSON
    timeout_seconds: float = Field(15, gt=0, le=300)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        return str(HttpUrl(url))

    @field_validator("secret")
    @classmethod
    def _is_a_secret(cls, secret: str) -> str:
        if secret and not re.fullmatch(r"whsec_(?=.{2})([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2,3}={0,2})?", secret):
            raise ValueError("Write it as whsec_ and then Base64, such as that of `openssl rand -base64 24`.")
        return secret

    @property
    def target(self) -> str:
        return self.url

    @property
    def description(self) -> str:
        return f"the webhook at {urlsplit(self.url).hostname} ({self.key[:4]})"  # its path may be a secret

    async def send(self, parcel: Parcel) -> str:
        """Posts the parcel, and follows no redirect. An admin named the address, so it may be a private one."""
        body, now = self._body(parcel), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": parcel.id,
            "webhook-timestamp": str(int(now.timestamp())),
        }
        if self.secret:
            headers["webhook-signature"] = Signer(self.secret).sign(parcel.id, now, body)
        options: dict[str, Any] = {"timeout": aiohttp.ClientTimeout(self.timeout_seconds)}
        try:
            options["proxy"] = http_proxy_for(self.url)
            async with (
                Connections() as connections,
                connections.http.post(
                    self.url, data=body.encode(), headers=headers, allow_redirects=False, **options
                ) as response,
            ):
                reply = f"HTTP {response.status}. {as_a_reply(await response.content.read(LONGEST_REPLY))}".strip()
        except Invalid as error:  # the proxy's variable
            raise NotDelivered(str(error)) from None
        except TimeoutError:
            raise NotDelivered(f"It gave no answer within {self.timeout_seconds:g} s.") from None
        except aiohttp.ClientConnectorError as error:
            raise NotDelivered(f"No connection to {error.host}:{error.port}: {error.os_error}.") from None
        except aiohttp.ClientError as error:  # these name the whole address
            raise NotDelivered(f"The connection failed ({type(error).__name__}).") from None
        if not 200 <= response.status < 300:
            wait = _seconds_to_wait(response.headers.get("Retry-After", ""))
            raise NotDelivered(reply, for_good=response.status == HTTPStatus.GONE, retry_after=wait)
        return reply

    def _body(self, parcel: Parcel) -> str:
        """Builds the request's body.

        Chat text is escaped, so that a topic cannot mention everyone or disguise a link.
        """
        match self.form:
            case Webhook.Form.SLACK:
                text = _as_text(parcel.fields, lambda words: escape(words, quote=False))
                return json.dumps({"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False})
            case Webhook.Form.DISCORD:
                text = _as_text(parcel.fields, lambda words: re.sub(r"[\\*_~`|<>\[\]#-]", r"\\\g<0>", words))
                return json.dumps({"content": text, "allowed_mentions": {"parse": []}, "flags": 4})  # 4: no embeds
        return parcel.body


def _seconds_to_wait(retry_after: str) -> float:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):  # Discord sends fractions
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        until = parsedate_to_datetime(retry_after)
        return max((until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
    return 0


def _as_text(fields: dict[str, Any], literal: Callable[[str], str]) -> str:
    session, event = fields["session"], fields["event"]
    state = (
        _HAPPENED.get(event)
        or words(session["verdict"] or session.get("firmness") or session["end_reason"]).capitalize()
    )
    if decision := fields.get("decision"):
        state, detail = f"{CHOICES[decision['choice']]} by {decision['by']}", _decided(decision, fields["tasks"])
        state = f"Superseded. It was {state[0].lower()}{state[1:]}" if fields["superseded_by"] else state
    elif awaited := ", ".join(seat["name"] for seat in fields.get("waiting_for", ())):
        detail = f"It waits for {awaited}."
    elif headline := fields.get("headline"):
        detail = f"Summary: {headline}"
    else:
        detail = fields.get("reason") or ("" if event in _HAPPENED else session["result"]) or ""
    text = f"{state}: {session['topic'][:300]}\n{detail}".strip()
    return f"{literal(cut_short(text, LONGEST_DECISION if decision else LONGEST_TEXT))}\n{fields['url']}"


def _decided(decision: dict[str, Any], tasks: list[dict[str, Any]]) -> str:
    lines = [cut_short(decision["conclusion"], 150), cut_short(decision["note"], 350)]
    lines.append(decision["revisit_on"] and f"To be revisited on {decision['revisit_on']}.")
    for task in (each for each in tasks if each["state"] == "accepted"):
        facts = ", ".join(filter(None, [task["assignee"], task["due_on"] and f"due {task['due_on']}"]))
        lines.append(f"To do: {task['title']}" + f" ({facts})" * bool(facts))
    return "\n".join(filter(None, lines))
