"""Converts Word, Excel, PowerPoint and OpenDocument files with anydoc, once what it would misread is rewritten."""

import re

import anydoc

from meetingroom.lib.errors import Unreadable
from rooms.documents.converters import opendocument, sheets, slides, word
from rooms.documents.converters.blocks import NEW_PAGE, Writer
from rooms.documents.converters.conversion import Conversion, unread
from rooms.documents.converters.package import Package
from rooms.documents.converters.scripts import spelled_out

OLDER = "It is in Office's older format. Save it as DOCX or PPTX."
BINARY_SHEET = "In this format, hidden cells, comments, charts and raised text are not read. Save it as XLSX for those."
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PREPARERS = {"docx": word.prepare, "xlsx": sheets.prepare, "pptx": slides.prepare}


def convert(data: bytes) -> Conversion:
    format_ = anydoc.format_from_bytes(data)
    if format_ in ("doc", "ppt", "rtf"):  # the library reads these, but would lose their powers with no word of it
        raise Unreadable(OLDER)
    if data.startswith(_COMPOUND_FILE) and format_ != "xlsx":
        raise Unreadable("It is encrypted, or in Office's older format.")
    if data.startswith(_COMPOUND_FILE) or (package := Package(data)).count(r"workbook\.bin$"):
        remarks = [BINARY_SHEET]
    elif package.count("^META-INF/manifest") and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise Unreadable("It is encrypted.")
    else:
        remarks = _PREPARERS.get(str(format_), opendocument.prepare)(package)
        remarks += [unread(package.count(r"/embeddings/(?!Microsoft_Excel)."), "embedded file")]
        remarks += ["Its macros were not read."] * bool(package.count(r"vbaProject\.bin$|^Basic/.*/(?!script-l)"))
        data = package.saved()
    try:
        document = anydoc.to_document(data, format_)  # unlike its Markdown, this has no way to a hosted service
    except anydoc.EncryptedError:
        raise Unreadable("It is encrypted.") from None
    text = spelled_out((writer := Writer(document)).text())
    pages = re.split(f"(?m)^(?:#+ )?{NEW_PAGE}$", text)[1:] if format_ in ("pptx", "odp") else []
    return Conversion(pages or [text], [*remarks, unread(writer.pictures, "picture")], is_paged=bool(pages))
