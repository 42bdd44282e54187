"""Extracts the text of a PDF or a DOCX file in a subprocess, since a damaged one can take any memory or time."""

import json
import subprocess
import sys
from contextlib import suppress
from io import BytesIO
from itertools import accumulate

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MB
from rooms.documents.document import Document, Kind

MOST_MEMORY = 1024 * MB


def convert(kind: Kind, data: bytes, *, seconds: float) -> Document:
    try:
        command = [sys.executable, "-P", "-m", __name__, kind]
        answer = json.loads(
            subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=True).stdout
        )
    except subprocess.TimeoutExpired:
        raise Unreadable("It took too long to read.") from None
    except subprocess.CalledProcessError:
        raise Unreadable(f"It is damaged, or too large when unpacked, and cannot be read as {kind.upper()}.") from None
    if isinstance(answer, str):
        raise Unreadable(answer)
    if kind is Kind.DOCX:
        return Document(kind, answer[0])
    blank = [str(number) for number, page in enumerate(answer, 1) if not page]
    if len(blank) == len(answer):
        raise Unreadable("It has no text. If it is a scan, put it through text recognition first.")
    starts = tuple(accumulate((page.count("\n") + 1 for page in answer[:-1]), initial=1))
    remark = f"{len(blank)} of its pages have no text, beginning with p. {blank[0]}." if blank else ""
    return Document(kind, "\n".join(answer), pages=starts, remark=remark)


def html_as_text(html: str) -> str:
    """Converts HTML to Markdown, or to plain text if that is too costly.

    Inline marks would break quotes, so they go.
    """
    from rooms.documents.markup import as_markdown

    return as_markdown(html)


def _pages_of_pdf(data: bytes) -> list[str]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted.") from None
        raise
    pages = []
    for page in pdf:
        text = page.get_textpage().get_text_range()
        pages.append(text.replace("\r\n", "\n").replace("\ufffe", "-\n"))  # its mark for a word split over two lines
        page.close()
    return pages


def _text_of_docx(data: bytes) -> list[str]:
    import mammoth

    return [html_as_text(mammoth.convert_to_html(BytesIO(data), convert_image=lambda _: []).value)]


def _answer(kind: Kind) -> list[str] | str:
    with suppress(ImportError, ValueError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    try:
        texts = (_pages_of_pdf if kind is Kind.PDF else _text_of_docx)(sys.stdin.buffer.read())
    except Unreadable as why:
        return str(why)
    if sum(map(len, texts)) > LARGEST_FILE:
        return f"Its text is larger than {LARGEST_FILE // MB} MB."
    return [text.replace("\0", "").strip() for text in texts]


if __name__ == "__main__":
    print(json.dumps(_answer(Kind(sys.argv[1]))))
