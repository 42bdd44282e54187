"""What is attached, what is kept of it, and within which limits."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from rooms.files.diffs import Part

MB = 2**20
LARGEST_UPLOAD = 25 * MB
MOST_FILES, MOST_BYTES = 5000, 200 * MB  # of a room
LONGEST_PATH = 500
TOO_LARGE = f"It is larger than {LARGEST_UPLOAD // MB} MB."


class Kind(StrEnum):
    TEXT = "text"
    DIFF = "diff"
    PDF = "pdf"
    DOCX = "docx"


class Unreadable(Exception):
    """Its message says why the file is left out."""


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)
    in_folder: bool = False  # it came along with others, and was not chosen by itself
    is_too_large: bool = False  # so its sender left the data out

    @property
    def size(self) -> int:
        return LARGEST_UPLOAD + 1 if self.is_too_large else len(self.data)


@dataclass(frozen=True)
class Document:
    kind: Kind
    text: str = field(repr=False)
    pages: tuple[int, ...] = ()  # the line on which each begins
    parts: tuple[Part, ...] = ()
    remark: str = ""  # what could not be read of it, or had to be guessed


def tidy_path(name: str) -> str:
    """A relative path on one line, which can be shown anywhere."""
    printable = "".join(character if character.isprintable() else "_" for character in name)
    return "/".join(part for part in re.split(r"[/\\]", printable.strip()) if part not in ("", "."))


def check_path(name: str) -> None:
    if re.match(r"[/\\]|[A-Za-z]:[/\\]", name) or ".." in re.split(r"[/\\]", name):
        raise Unreadable("Its path leads outside the folder.")
    if not 0 < len(tidy_path(name)) <= LONGEST_PATH:
        raise Unreadable(f"Its name must have 1 to {LONGEST_PATH} characters.")


def is_named_as_a_diff(path: str) -> bool:
    return path.lower().endswith((".diff", ".patch"))
