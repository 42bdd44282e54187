"""Turns the arguments of `run` and `start` into the request that `POST /sessions` takes."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict
from uuid import UUID

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, TooLarge
from meetingroom.lib.sizes import LARGEST_FILE, TOO_LARGE
from meetingroom.lib.validation import validate
from rooms.types.replies import LeftOut
from rooms.types.requests import SessionRequest

PathLike = str | os.PathLike[str]
Fields = Mapping[str, Any]


class Options(TypedDict, total=False):
    """The fields of `POST /sessions`, apart from the scenario and the topic. `files` also takes paths."""

    model: str
    brief: str
    tone: str
    rounds: int
    seats: Sequence[Fields]
    assign: Sequence[Fields]
    fallback: str
    sides: Sequence[str]
    effort: Literal["none", "low", "medium", "high"]
    max_output_tokens: int
    budget: Fields
    cso: Fields
    tools: Sequence[str]
    check_first: bool
    files: Sequence[PathLike | Fields]
    attachments: Sequence[UUID | str]
    room: UUID | str
    scenario_source: str
    let_in: Sequence[str]
    deliver: bool
    extract: bool
    review: Fields
    on_failure: Literal["pause", "fail"]


def build_request(scenario: PathLike, topic: str, options: Fields) -> tuple[SessionRequest, list[LeftOut]]:
    """Returns the request, and what was left out of the folders that it names."""
    fields = {**options, "topic": topic, **scenario_fields(scenario)}
    if isinstance(fields.get("room"), UUID):
        fields["room"] = str(fields["room"])
    given, left_out = options.get("files") or [], list[LeftOut]()
    files = [given] if isinstance(given, str | os.PathLike | Mapping) else given
    fields["files"] = [_file(each, index, left_out) for index, each in enumerate(files)]
    return validate(SessionRequest, fields), left_out


def scenario_fields(scenario: PathLike) -> dict[str, str]:
    """Returns the fields that name a stored scenario, or that carry the text of a file."""
    if isinstance(scenario, str) and not any(character in scenario for character in "./\\"):  # no slug has one
        return {"scenario": scenario}
    path = Path(scenario)
    try:
        source = frontmatter.read_file(path)
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None
    if not source.strip():  # an empty field would run the stored scenario of that name
        raise Invalid(f"{path}: It is empty. A scenario begins with frontmatter between two lines of ---.")
    return {"scenario": path.stem[:80], "scenario_source": source}


def _file(file: PathLike | Fields, index: int, left_out: list[LeftOut]) -> object:
    if not isinstance(file, str | os.PathLike):
        return file
    from meetingroom.sdk.uploads import read_path  # slow to import, and most requests name no path

    upload, skipped = read_path(Path(file), "files", index)
    if upload.size > LARGEST_FILE:
        raise TooLarge(f"{upload.name}: {TOO_LARGE}")
    left_out += skipped
    return {"name": upload.name, "base64": b64encode(upload.data).decode()}
