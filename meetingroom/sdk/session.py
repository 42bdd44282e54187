"""The session that the Python API returns, wherever it ran."""

import re

from pydantic import Field

from meetingroom.lib.commonmark import code_blocks
from meetingroom.lib.errors import Error
from meetingroom.lib.wording import usd
from rooms.types.answers import answer_of, has_an_answer
from rooms.types.replies import MessageOut, SessionOut

# An escape or a code span is matched only to be passed over.
_EMBED = re.compile(r"\\[\\`]|(?<!`)(`{1,3})(?!`)[^`]{1,1000}\1(?!`)|<(?=[A-Za-z])|!(?=\[)")


class Message(MessageOut):
    """A message of a transcript. A notebook shows it as Markdown."""

    def _repr_markdown_(self) -> str:
        return f"**{_literal(self.author)}** (\\#{self.number})\n\n{_without_embeds(self.content)}"


class Session(SessionOut):
    """A session, with the fields that the REST API gives it. A notebook shows it as Markdown."""

    messages: list[Message] = Field([], repr=False, description="Its transcript. Only `run` and `get` fill it in.")

    @property
    def answer(self) -> str | None:
        """The answer alone, as `ask` prints it. Without `messages`, it is the whole result."""
        return answer_of(self, self.messages) if has_an_answer(self, self.messages) else None

    def _repr_markdown_(self) -> str:
        state = (self.verdict or self.firmness or self.end_reason or self.status).replace("_", " ")
        tokens = self.usage.input_tokens + self.usage.output_tokens
        facts = _literal(f"{self.scenario} · {state} · {tokens:,} tokens · {usd(self.usage.usd)}")
        body = _without_embeds(self.result) if self.result else _literal(self.error or self.pause_reason or "")
        return f"### {_literal(self.topic)}\n\n{facts} · [the room]({self.url})\n\n{body}"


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
    """Escapes pictures and HTML outside code, since an address that is loaded can carry the room's text out."""
    code = {index for block in code_blocks(markdown) for index in block.lines}
    lines = enumerate(re.split(r"\r\n?|\n", markdown))
    return "\n".join(line if index in code else _EMBED.sub(_escaped, line) for index, line in lines)


def _escaped(found: re.Match[str]) -> str:
    return {"<": "&lt;", "!": "!&#8288;"}.get(found[0], found[0])
