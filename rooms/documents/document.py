"""Defines uploads and the documents that are read from them, and checks their paths."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE
from rooms.documents.diffs import Part
from rooms.types.requests import FileSpec

LONGEST_PATH, DEEPEST_PATH = 500, 40
MOST_LISTED = 50


class Kind(StrEnum):
    TEXT = "text"
    DIFF = "diff"
    PDF = "pdf"
    DOCX = "docx"
    ODT = "odt"
    SHEET = "sheet"
    SLIDES = "slides"
    PAGE = "page"  # of the web
    NOTEBOOK = "notebook"
    PICTURE = "picture"


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)
    in_folder: bool = False  # it came along with others, and was not chosen by itself
    is_too_large: bool = False  # so its sender left the data out

    @classmethod
    def of(cls, file: FileSpec) -> Self:
        return cls(file.name, file.base64 or (file.text or "").encode())

    @property
    def size(self) -> int:
        return LARGEST_FILE + 1 if self.is_too_large else len(self.data)


@dataclass(frozen=True)
class Image:
    """A picture as seats get it: one that was attached, a part of a tall one, or a scanned page."""

    line: int  # which stands for it in the text
    media_type: str
    width: int
    height: int
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Document:
    kind: Kind
    text: str = field(repr=False)
    pages: tuple[int, ...] = ()  # the line on which each begins
    parts: tuple[Part, ...] = ()
    remark: str = ""  # what could not be read of it, or had to be guessed
    secrets: str = ""  # what was masked or withheld, and where
    pictures: tuple[Image, ...] = ()

    @property
    def size(self) -> int:
        return len(self.text.encode()) + sum(len(each.data) for each in self.pictures)


def tidy_path(name: str) -> str:
    """Normalises a name to a relative path on one line, which can be shown anywhere."""
    printable = name if name.isprintable() else "".join(each if each.isprintable() else "_" for each in name)
    return "/".join(part for part in re.split(r"[/\\]", printable.strip()) if part not in ("", "."))


def check_path(name: str) -> None:
    if re.match(r"[/\\]|[A-Za-z]:[/\\]", name) or ".." in re.split(r"[/\\]", name):
        raise Unreadable("Its path leads outside the folder.")
    if not 0 < len(path := tidy_path(name)) <= LONGEST_PATH:
        raise Unreadable(f"Its name must have 1 to {LONGEST_PATH} characters.")
    if path.count("/") > DEEPEST_PATH:
        raise Unreadable(f"It is more than {DEEPEST_PATH} folders deep.")


def some_of(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    listed = ", ".join(name[: 2 * LONGEST_PATH] for name in names[:MOST_LISTED])
    return listed + f" and {len(names) - MOST_LISTED:,} more" * (len(names) > MOST_LISTED)


def is_named_as_a_diff(path: str) -> bool:
    return path.lower().endswith((".diff", ".patch"))
