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
from rooms.documents.screening import screened
from rooms.documents.texts import EMPTY, read_text

SECONDS_FOR_ONE, SECONDS_FOR_ALL = 30, 90
FULL = f"A room holds at most {MOST_FILES:,} files and {MOST_BYTES // MB} MB."
_ZIP, _OFFICE_ENCRYPTED = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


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


def converted_kind(path: str, data: bytes) -> Kind | None:
    if data.startswith(b"%PDF-") or path.lower().endswith(".pdf"):
        return Kind.PDF
    return Kind.DOCX if path.lower().endswith(".docx") else None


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
        # Small ones first, so that a few huge files cannot crowd out the rest.
        for source in sorted(sources, key=lambda each: each.size if each.in_folder else 0):
            path = tidy_path(source.name)[:LONGEST_PATH]
            try:
                check_path(source.name)
                self._check_the_time()
                if not (source.in_folder and path in ignores):
                    yield ReadResult(path, source.in_folder, self._document(path, source))
            except Unreadable as why:
                yield ReadResult(path or "(no name)", source.in_folder, problem=str(why))

    def _document(self, path: str, source: _Source) -> Document:
        refuse_a_secrets_name(path)
        if path in self._paths:
            raise Unreadable("Another file with the same name came with it.")
        if self._files_left < 1:
            raise Unreadable(FULL)
        data = self._unpack(source)
        if not data:
            raise Unreadable(EMPTY)
        document = self._converted(kind, data) if (kind := converted_kind(path, data)) else read_text(path, data)
        if (size := len(document.text.encode())) > self._bytes_left:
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

    def _converted(self, kind: Kind, data: bytes) -> Document:
        if data.startswith(_OFFICE_ENCRYPTED):
            raise Unreadable("It is encrypted, or in Word's older format.")
        document = convert(kind, data, seconds=SECONDS_FOR_ONE)
        if not document.text:
            raise Unreadable(EMPTY)
        return screened(document)


def _is_archive(upload: Upload) -> bool:
    name = tidy_path(upload.name).rpartition("/")[2].lower()
    return not upload.in_folder and (name.endswith(".zip") or ("." not in name and upload.data.startswith(_ZIP)))


def _members(upload: Upload) -> list[_Source]:
    if upload.is_too_large:
        raise Unreadable(TOO_LARGE)
    if not (members := members_of(upload.data)):
        raise Unreadable(EMPTY)
    return [_Source(each.name, each.size, each.read, True) for each in members]
