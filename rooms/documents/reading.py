"""Reads uploads into documents. What cannot be read is left out by name, and the rest is kept."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MB, MOST_BYTES, MOST_FILES, TOO_LARGE
from meetingroom.lib.text import decode
from meetingroom.lib.zips import members_of
from rooms.documents.convert import convert
from rooms.documents.document import LONGEST_PATH, Document, Kind, Upload, check_path, tidy_path
from rooms.documents.ignoring import Ignores, folder_ruled_by, refuse_a_secrets_name
from rooms.documents.kinds import AMONG_OTHERS, ZIP, converted_kind, is_an_album
from rooms.documents.screening import screened
from rooms.documents.texts import EMPTY, read_text

SECONDS_FOR_ONE, SECONDS_FOR_ALL = 60, 90
FULL = f"A room holds at most {MOST_FILES:,} files and {MOST_BYTES // MB} MB."
_SLOW = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".ipynb")


@dataclass(frozen=True)
class ReadResult:
    """The outcome for one file: either a `document` or a `problem`."""

    path: str
    in_folder: bool
    document: Document | None = None
    problem: str = ""


@dataclass(frozen=True)
class _Source:
    name: str
    size: int
    read: Callable[[], bytes]
    in_folder: bool


class Reader:
    """Reads uploads within a room's limits, one document at a time, so that a repository is never in memory whole."""

    def __init__(self) -> None:
        self._files_left, self._bytes_left = MOST_FILES, MOST_BYTES
        self._unpacking_left = 2 * MOST_BYTES  # what is unpacked costs time, even if it is then left out
        self._deadline = monotonic() + SECONDS_FOR_ALL
        self._paths: set[str] = set()

    def read(self, uploads: Sequence[Upload]) -> Iterator[ReadResult]:
        archives = [upload for upload in uploads if _is_archive(upload)]
        plain = (upload for upload in uploads if not _is_archive(upload))
        yield from self._read_all(
            [_Source(each.name, each.size, each.data.__bytes__, each.in_folder) for each in plain]
        )
        for archive in archives:
            try:
                yield from self._read_all(_members(archive))
            except Unreadable as why:
                yield ReadResult(tidy_path(archive.name)[:LONGEST_PATH], False, problem=str(why))

    def _read_all(self, sources: list[_Source]) -> Iterator[ReadResult]:
        ignores = Ignores()
        for source in sources:
            if source.in_folder and (folder := folder_ruled_by(tidy_path(source.name))) is not None:
                with suppress(Unreadable):  # it is named when its own turn comes
                    ignores.add(folder, decode(self._unpack(source))[0])
        takes_pictures = is_an_album([each.name for each in sources if each.in_folder and each.name not in ignores])
        for source in sorted(sources, key=_cost):
            path = tidy_path(source.name)[:LONGEST_PATH]
            try:
                check_path(source.name)
                self._check_the_time()
                if not (source.in_folder and path in ignores):
                    yield ReadResult(path, source.in_folder, self._document(path, source, takes_pictures))
            except Unreadable as why:
                yield ReadResult(path or "(no name)", source.in_folder, problem=str(why))

    def _document(self, path: str, source: _Source, takes_pictures: bool) -> Document:
        refuse_a_secrets_name(path)
        if path in self._paths:
            raise Unreadable("Another file with the same name came with it.")
        if self._files_left < 1:
            raise Unreadable(FULL)
        data = self._unpack(source)
        if not data:
            raise Unreadable(EMPTY)
        kind = converted_kind(path, data, in_folder=source.in_folder)
        if kind is Kind.PICTURE and source.in_folder and not takes_pictures:
            raise Unreadable(AMONG_OTHERS)
        document = _converted(kind, path, data) if kind else read_text(path, data)
        if (size := document.size) > self._bytes_left:
            raise Unreadable(FULL)
        self._files_left, self._bytes_left = self._files_left - 1, self._bytes_left - size
        self._paths.add(path)
        return document

    def _unpack(self, source: _Source) -> bytes:
        if source.size > LARGEST_FILE:
            raise Unreadable(TOO_LARGE)
        if source.size > min(self._unpacking_left, self._bytes_left):
            raise Unreadable(FULL)
        self._check_the_time()
        self._unpacking_left -= source.size
        return source.read()

    def _check_the_time(self) -> None:
        if monotonic() > self._deadline:
            raise Unreadable("The files before it took too long to read. Attach it by itself.")


def _cost(source: _Source) -> tuple[bool, int]:
    """Orders a folder's files, so that a few that are huge or slow cannot crowd out the rest."""
    return (source.name.lower().endswith(_SLOW), source.size) if source.in_folder else (False, 0)


def _converted(kind: Kind, path: str, data: bytes) -> Document:
    document = convert(kind, data, seconds=SECONDS_FOR_ONE)
    if document.text.strip():
        return screened(document)
    if kind is Kind.PAGE:  # its scripts would write it, so its source is all that there is
        return read_text(path, data)
    raise Unreadable(f"It has no text. {document.remark}" if document.remark else EMPTY)


def _is_archive(upload: Upload) -> bool:
    name = tidy_path(upload.name).rpartition("/")[2].lower()
    is_unnamed = "." not in name and upload.data.startswith(ZIP) and not converted_kind(name, upload.data)
    return not upload.in_folder and (name.endswith(".zip") or is_unnamed)


def _members(upload: Upload) -> list[_Source]:
    if upload.is_too_large:
        raise Unreadable(TOO_LARGE)
    if not (members := members_of(upload.data)):
        raise Unreadable(EMPTY)
    return [_Source(each.name, each.size, each.read, True) for each in members]
