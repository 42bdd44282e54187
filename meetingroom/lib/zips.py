"""ZIP files. Those that are read come from users, so nothing is unpacked but what is asked for, and within its size."""

import stat
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, TOO_LARGE

MOST_ENTRIES = 100_000
_ERRORS = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError, RuntimeError)


@dataclass(frozen=True)
class ZipMember:
    _archive: ZipFile
    _info: ZipInfo

    @property
    def name(self) -> str:
        return self._info.filename.replace("\\", "/")  # as some Windows programs write it

    @property
    def size(self) -> int:
        """The unpacked size that the archive claims. No more is ever read."""
        return self._info.file_size

    def read(self) -> bytes:
        if self.size > LARGEST_FILE:
            raise Unreadable(TOO_LARGE)
        if stat.S_ISLNK(self._info.external_attr >> 16):
            raise Unreadable("It is a link.")
        if self._info.flag_bits & 1:
            raise Unreadable("It is encrypted.")
        if self._info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others cannot be unpacked within a limit
            raise Unreadable("It is packed in an unusual way. Make the ZIP file with Deflate.")
        try:
            with self._archive.open(self._info) as file:
                return file.read(self.size + 1)
        except _ERRORS:
            raise Unreadable("It is damaged.") from None


def members_of(data: bytes) -> list[ZipMember]:
    """Lists a ZIP file's files, without its folders."""
    if len(data) > LARGEST_FILE:
        raise Unreadable(TOO_LARGE)
    if data.count(b"PK\x01\x02") > MOST_ENTRIES:  # before its index is read into memory
        raise Unreadable(f"It has more than {MOST_ENTRIES:,} entries.")
    try:
        archive = ZipFile(BytesIO(data))
    except _ERRORS:
        raise Unreadable("It is damaged, or not a ZIP file.") from None
    return [ZipMember(archive, each) for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Packs files into a ZIP file with no times in it, so that the same files give the same bytes."""
    data = BytesIO()
    with ZipFile(data, "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, ZIP_DEFLATED)
    return data.getvalue()
