"""ZIP files. Those that are read come from users, so nothing is unpacked but what is asked for, and within its size."""

import stat
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from struct import unpack
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, TOO_LARGE

MOST_ENTRIES = 100_000
_IS_UTF8, _UNICODE_PATH = 0x800, 0x7075
# Without Big5, for which Spanish names are taken.
_OF_NAMES = ("utf-8", "cp437", "cp850", "cp852", "cp866", "cp932", "cp949", "gb18030")
_ERRORS = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError, RuntimeError)


@dataclass(frozen=True)
class ZipMember:
    _archive: ZipFile
    _info: ZipInfo
    name: str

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


def members_of(data: bytes, *, most: int = LARGEST_FILE) -> list[ZipMember]:
    """Lists a ZIP file's files, without its folders."""
    if len(data) > most:
        raise Unreadable(TOO_LARGE)
    if data.count(b"PK\x01\x02") > MOST_ENTRIES:  # before its index is read into memory
        raise Unreadable(f"It has more than {MOST_ENTRIES:,} entries.")
    try:
        archive = ZipFile(BytesIO(data))
    except _ERRORS:
        raise Unreadable("It is damaged, or not a ZIP file.") from None
    members = zip(archive.infolist(), _names(archive.infolist()), strict=True)
    return [ZipMember(archive, info, name) for info, name in members if not name.endswith("/")]


def _names(infos: Sequence[ZipInfo]) -> Iterator[str]:
    """Decodes the names. macOS writes UTF-8 without saying so, and Windows the code page of its console."""
    import chardet

    written = [b"" if each.flag_bits & _IS_UTF8 else each.orig_filename.encode("cp437") for each in infos]
    sample = b"\n".join(each for each in written if not each.isascii())
    encoding = chardet.detect(sample, include_encodings=_OF_NAMES, no_match_encoding="cp437")["encoding"] or "cp437"
    for info, data in zip(infos, written, strict=True):
        name = _unicode_name(info) or data.decode(encoding, "replace") or info.orig_filename
        yield normalize("NFC", name).replace("\\", "/")  # macOS keeps accents apart, and Windows may write \


def _unicode_name(info: ZipInfo) -> str:
    """Returns the second name that 7-Zip, WinRAR and Info-ZIP may store, after a version and a checksum."""
    extra = info.extra
    while len(extra) >= 4:
        kind, size = unpack("<HH", extra[:4])
        if kind == _UNICODE_PATH:
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    return ""


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Packs files into a ZIP file with no times in it, so that the same files give the same bytes."""
    data = BytesIO()
    with ZipFile(data, "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, ZIP_DEFLATED)
    return data.getvalue()
