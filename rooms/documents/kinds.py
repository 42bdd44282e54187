"""Tells which files are converted, and as what. The rest are read as text."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from rooms.documents.document import Kind

AMONG_OTHERS = "It is a picture among a folder's other files. Attach it by itself for the seats to see it."
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OFFICE = {
    **dict.fromkeys((".docx", ".docm", ".dotx", ".doc"), Kind.DOCX),
    **dict.fromkeys((".odt", ".ott"), Kind.ODT),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx", ".xlsb", ".xls", ".ods", ".ots"), Kind.SHEET),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx", ".potx", ".ppt", ".odp", ".otp"), Kind.SLIDES),
}
# For a file with no name to go by, such as standard input.
_WITHIN = {
    b"word/document.xml": Kind.DOCX,
    b"opendocument.text": Kind.ODT,
    b"xl/workbook.xml": Kind.SHEET,
    b"opendocument.spreadsheet": Kind.SHEET,
    b"ppt/presentation.xml": Kind.SLIDES,
    b"opendocument.presentation": Kind.SLIDES,
}
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_WHOLE_PAGE = re.compile(rb"(?i)<(?:!doctype html|html|head|body)\b")
_TEMPLATE = re.compile(rb"\{%-? *(?:extends|block|load|if|for|include)\b|<\?php")
_SAVED = re.compile(rb"""saved from url=|Page saved with SingleFile|_files/[^"'/]{1,200}["']""")


def converted_kind(path: str, data: bytes, *, in_folder: bool = True) -> Kind | None:
    suffix = PurePosixPath(path).suffix.lower()
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        return Kind.PDF
    if _PICTURE.match(data):
        return Kind.PICTURE
    if data.startswith((ZIP, COMPOUND_FILE)):
        return _OFFICE.get(suffix) if suffix else next((kind for mark, kind in _WITHIN.items() if mark in data), None)
    if suffix in (".mht", ".mhtml") or _is_a_saved_page(suffix, data, in_folder):
        return Kind.PAGE
    return Kind.NOTEBOOK if suffix == ".ipynb" else Kind.DOCX if suffix == ".docx" else None


def is_an_album(names: Sequence[str]) -> bool:
    """Whether a folder is mostly pictures. A repository's icons would cost every turn, and tell the seats nothing."""
    return sum(name.lower().endswith(_PICTURE_SUFFIXES) for name in names) * 2 >= len(names)


def _is_a_saved_page(suffix: str, data: bytes, in_folder: bool) -> bool:
    """Tells a page from the source of one. Many programs export a table as a page, and name it .xls."""
    if suffix not in (".html", ".htm", ".xhtml", ".xls", ".doc"):
        return False
    opening = data[:100_000].replace(b"\0", b"")  # which UTF-16 has
    return bool(
        _SAVED.search(opening) or (not in_folder and _WHOLE_PAGE.search(opening) and not _TEMPLATE.search(data))
    )
