"""The session that the Python API returns, wherever it ran."""

import re

from pydantic import Field

from meetingroom.lib.errors import Error
from meetingroom.lib.wording import usd
from rooms.types.replies import MessageOut, SessionOut


class Message(MessageOut):
    """A message of a transcript. A notebook shows it as Markdown."""

    def _repr_markdown_(self) -> str:
        return f"**{_literal(self.author)}** (\\#{self.number})\n\n{_without_embeds(self.content)}"


class Session(SessionOut):
    """A session, with the fields that the REST API gives it. A notebook shows it as Markdown."""

    messages: list[Message] | None = Field(None, repr=False, description="Its transcript, from `run` and `get`.")

    def _repr_markdown_(self) -> str:
        state = (self.verdict or self.end_reason or self.status).replace("_", " ")
        tokens = self.usage.input_tokens + self.usage.output_tokens
        facts = _literal(f"{self.scenario} · {state} · {tokens:,} tokens · {usd(self.usage.usd)}")
        body = _without_embeds(self.result) if self.result else _literal(self.error or self.pause_reason or "")
        return f"### {_literal(self.topic)}\n\n{body}\n\n{facts} · [the room]({self.url})"


class SessionFailed(Error):
    """A session that `run` waited for has ended as `failed`. `session` has what was said until then."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)  # its only argument, so that it can be pickled
        self.session = session

    def __str__(self) -> str:
        return f"{self.session.error} ({self.session.url})"


def unless_failed(session: Session) -> Session:
    if session.end_reason == "failed":
        raise SessionFailed(session)
    return session


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#$|~&!])", r"\\\1", text)


def _without_embeds(markdown: str) -> str:
    """Breaks up pictures and the tags that load something, since an address can carry the room's text out.

    It does so in code blocks too, invisibly, since a notebook's parser may not agree with ours on where they end.
    """
    embeds = r"!(?=\[)|<(?=(?:img|image|picture|video|audio|source|iframe|object|embed|link|style|script|svg|input)\b)"
    return re.sub(rf"{embeds}|\b(?:style|background)(?=\s*=)", "\\g<0>\N{WORD JOINER}", markdown, flags=re.IGNORECASE)
