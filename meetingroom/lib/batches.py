"""Reads files to import from paths or uploads, and opens folders and ZIP files. A bad one does not stop the others."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from django.core.files import File

from meetingroom.lib.errors import Invalid, TooLarge, Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MB, MOST_BYTES, MOST_FILES, TOO_LARGE
from meetingroom.lib.text import decode, is_binary, remark_on
from meetingroom.lib.zips import ZipMember, members_of

_ABOUT_THE_OTHERS = ("readme", "license", "licence", "changelog", "contributing", "code_of_conduct", "user")


@dataclass(frozen=True)
class Source:
    """One file to import: its name, and its bytes or why it has none."""

    name: str
    data: bytes = field(default=b"", repr=False)
    problem: str = ""  # why it has no data
    chosen: bool = True  # by itself, and not with a folder: so it is an error if it holds nothing to import

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def is_about_the_others(self) -> bool:
        """Whether it is a README, a licence or the like that only came along in a folder."""
        return not self.chosen and self.path.stem.lower() in _ABOUT_THE_OTHERS

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return ("\0", "utf-8") if is_binary(self.data) else decode(self.data)

    @property
    def remark(self) -> str:
        """Names the encoding that its text was read in, unless that is UTF-8 or its text was not asked for."""
        return remark_on(self._decoded[1]) if "_decoded" in vars(self) else ""

    def text(self) -> str:
        text = self._decoded[0]
        if "\0" in text:
            raise Invalid("It is not text.")
        if not text.strip():
            raise Invalid("It is empty.")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def remarks_on(sources: Iterable[Source]) -> list[str]:
    return [f"{each.name}: {each.remark}" for each in sources if each.remark]


def from_paths(paths: Iterable[Path]) -> list[Source]:
    def sources() -> Iterator[Source]:
        for path in paths:
            yield from (
                (read_source(each, chosen=False) for each in files_in(path)) if path.is_dir() else [read_source(path)]
            )

    return _opened(sources())


def from_uploads(uploads: Iterable["File[bytes]"]) -> list[Source]:
    return _opened(_within_the_limit(upload.name or "", upload.read(LARGEST_FILE + 1)) for upload in uploads)


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_clutter(name))
        yield from (path for path in paths if path.is_file())


def _is_clutter(name: str) -> bool:
    """Whether to skip a file or folder.

    Hidden ones are skipped, but for .claude, where Claude Code keeps its agents.
    """
    return name in ("__MACOSX", "node_modules") or (name.startswith(".") and name not in (".", ".claude"))


def read_source(path: Path, *, chosen: bool = True) -> Source:
    name = str(path).encode(errors="replace").decode()
    try:
        with path.open("rb") as file:
            return _within_the_limit(name, file.read(LARGEST_FILE + 1), chosen=chosen)
    except OSError as error:
        return Source(name, problem=f"It cannot be read: {error.strerror}.")


def _within_the_limit(name: str, data: bytes, *, chosen: bool = True) -> Source:
    return Source(name, data, chosen=chosen) if len(data) <= LARGEST_FILE else Source(name, b"", TOO_LARGE, chosen)


def _opened(sources: Iterable[Source]) -> list[Source]:
    found, size = [], 0
    for outer in sources:
        for source in _unzipped(outer) if outer.path.suffix.lower() in (".zip", ".charx") and outer.data else [outer]:
            found.append(source)
            if len(found) > MOST_FILES or (size := size + len(source.data)) > MOST_BYTES:
                raise TooLarge(
                    f"One import takes {MOST_FILES:,} files and {MOST_BYTES // MB} MB, unpacked. Nothing was imported."
                )
    return found


def _unzipped(outer: Source) -> Iterator[Source]:
    try:
        members = members_of(outer.data)
    except Unreadable as why:
        yield Source(outer.name, problem=str(why))
        return
    for member in members:
        if not any(map(_is_clutter, member.name.split("/"))):
            yield _unpacked(member, f"{outer.name}/{member.name}")


def _unpacked(member: ZipMember, name: str) -> Source:
    try:
        return Source(name, member.read(), chosen=False)
    except Unreadable as why:
        return Source(name, problem=str(why), chosen=member.size <= LARGEST_FILE)
