"""Turns a client's conversation into the request for a session."""

import mimetypes
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import PurePosixPath

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.lib.validation import validate
from rooms.access import readers_of, room_to_read
from rooms.chat.replies import take_footer_apart
from rooms.chat.shapes import Chat, Part, Said
from rooms.protocol.briefing import AS_A_MODEL
from rooms.protocol.lines import quote
from rooms.types.requests import LONGEST_BRIEF, FileSpec, SessionRequest

INSTRUCTS = ("system", "developer")
MOST_OUTPUT = 10**6
_DATA_URL = re.compile(r"data:(?P<type>[^,;]{0,100})[^,]{0,100};base64,")


class TooLong(Invalid):
    """Clients know this error, and some shorten the conversation for it."""


def request_for(chat: Chat, user: User) -> SessionRequest:
    instructions = "\n\n".join(each.text for each in chat.messages if each.role in INSTRUCTS).strip()
    if AS_A_MODEL in instructions:
        raise Invalid("A room that answers as a model cannot seat a room.", "model")
    files: dict[str, FileSpec] = {}
    talk = [(each.role, _words(each, at, files)) for at, each in enumerate(chat.messages) if each.role not in INSTRUCTS]
    if not talk or talk[-1][0] != "user" or not talk[-1][1]:
        raise Invalid("The last message should be the user's, and not empty.", "messages")
    *earlier, (_, question) = talk
    said = [f"{role.capitalize()}:\n{quote(text)}" for role, text in earlier if text]
    lead = ["The question is the next message of this conversation."] * bool(said)
    brief = "\n\n".join([instructions, *lead, *said]).strip()
    if max(len(question), len(brief)) > LONGEST_BRIEF:
        limits = f"{LONGEST_BRIEF:,} characters for the last message, and as many for all the others"
        raise TooLong(f"The maximum context length is {limits}.", "messages")
    limit = chat.max_completion_tokens or chat.max_tokens
    fields: dict[str, object] = {
        "scenario": chat.model,
        "topic": question,
        "brief": brief,
        "files": list(files.values()),
    }
    fields |= {"effort": chat.reasoning_effort, "max_output_tokens": limit and min(limit, MOST_OUTPUT)}
    # Extraction would spend after the reply, whose usage is to be the whole of it.
    return validate(SessionRequest, {**fields, "room": _room_of(chat, user), "extract": False, "on_failure": "fail"})


def _words(message: Said, at: int, files: dict[str, FileSpec]) -> str:
    """Returns its text, in which each file is named where it stood, and adds those to `files`."""
    pieces = []
    for index, part in enumerate(message.content):
        if part.type in ("image_url", "file"):
            file = _file(part, files, "messages", at, "content", index, part.type)
            files[file.name] = file
            pieces.append(f"[Attached: {file.name}]")
        else:
            pieces.append(take_footer_apart(part.text)[0] if message.role == "assistant" else part.text)
    return "\n\n".join(pieces).strip()


def _file(part: Part, files: dict[str, FileSpec], *field: str | int) -> FileSpec:
    url = part.file.file_data if part.file else part.image_url.url if part.image_url else ""
    if not (head := _DATA_URL.match(url)):
        raise Invalid("Send its content, as in data:image/png;base64,… A room fetches no address for this.", *field)
    # The name follows the content, so that a later turn finds the same file in the room.
    mark = sha256(url.encode(errors="replace")).hexdigest()[:8]
    name = part.file.filename if part.file else f"picture-{mark}{mimetypes.guess_extension(head['type']) or '.png'}"
    try:
        file = validate(FileSpec, {"name": name, "base64": url[head.end() :]})
    except Invalid as error:
        raise Invalid(error.problem, *field) from None
    is_taken = files.get(name, file) != file
    return file.model_copy(update={"name": f"{mark}-{PurePosixPath(name).name}"}) if is_taken else file


def _room_of(chat: Chat, user: User) -> str:
    """Finds the chat's room by the link under the latest reply.

    Not one that others can read by now: nothing in the client would tell its user that they see the next message too.
    """
    linked = (take_footer_apart(each.text)[1] for each in reversed(chat.messages) if each.role == "assistant")
    with suppress(NotFound):
        room = room_to_read(user, next(filter(None, linked), ""))
        if room.visibility == "private" and room.owner_id == user.pk and readers_of(room).count() == 1:
            return str(room.pk)
    return ""
