"""Converts a PDF page by page. One that has no text worth the name, such as a scan, becomes a picture."""

import re
from typing import Any

import pypdfium2
from pypdfium2 import raw

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import MOST_PICTURES
from rooms.documents.converters.conversion import Conversion, listed, unread
from rooms.documents.converters.pdf_annotations import comments_on, fields_of
from rooms.documents.converters.pdf_cells import in_their_cells
from rooms.documents.converters.pdf_graphics import Graphics, graphics_of
from rooms.documents.converters.pdf_ink import Ink
from rooms.documents.converters.pdf_layout import Layout
from rooms.documents.converters.pdf_phrases import Phrase, phrases_in
from rooms.documents.converters.picture import LONGEST_SIDE, rendered
from rooms.documents.converters.scripts import spelled_out

SCAN, UNREAD_SCAN = "[This page is a picture.]", "[This page is a picture, which was not read.]"
SHORTEST_TEXT = 200  # characters. A scan may have a stamp or a page number as text
MOST_PHRASES = 5000  # of a page. Past that, its phrases keep the order they were drawn in
_GARBLED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_BULLET = re.compile("(?m)^[\ue000-\uf8ff] +")
_ONE_IDEOGRAPH = re.compile("[\u3000-\u9fff]")


def convert(data: bytes) -> Conversion:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted.") from None
        raise
    pdf.init_forms()
    conversion, with_figures, with_gaps, not_shown = Conversion([], is_paged=True), [], list[int](), []
    layout, with_unseen = Layout(), list[int]()
    for number, page in enumerate(pdf, 1):
        graphics, text_page, ink = graphics_of(page), page.get_textpage(), Ink(page)
        text = "\n".join(_lines([*phrases_in(text_page, graphics, ink), *fields_of(page)], text_page, graphics, layout))
        text, unknown = _GARBLED.subn("\ufffd", _BULLET.sub("• ", text))
        with_unseen += [number] * ink.had_unseen
        if is_garbled := unknown > len(text) / 5:  # its font does not say what its shapes mean
            text = ""
        with_gaps += [number] * bool(unknown and text)
        is_scan = (graphics.covered > 0.5 and len(text) < SHORTEST_TEXT) or (graphics.has_a_figure and not text)
        lines = [text, *comments_on(page, text_page)]
        if (is_scan or is_garbled) and len(conversion.pictures) < MOST_PICTURES:
            picture = page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil()
            conversion.pictures.append(rendered(picture, number))
            lines.append(SCAN)
        elif is_scan or is_garbled:
            not_shown.append(number)
            lines.append(UNREAD_SCAN)
        elif graphics.has_a_figure:
            with_figures.append(number)
        conversion.pages.append("\n".join(filter(None, lines)))
        page.close()
    shown = [each.page for each in conversion.pictures]
    conversion.remarks = [
        f"Only seats that see pictures can read p. {listed(shown)}." * bool(shown),
        f"Only {MOST_PICTURES} pages are kept as pictures, so p. {listed(not_shown)} went unread." * bool(not_shown),
        f"The pictures or drawings on p. {listed(with_figures)} were not read." * bool(with_figures),
        f"Some signs on p. {listed(with_gaps)} could not be read, so formulas there may be wrong." * bool(with_gaps),
        f"Text in the colour of its ground was left out of p. {listed(with_unseen)}." * bool(with_unseen),
        unread(pdf.count_attachments(), "attached file"),
        "It is an XFA form, whose values were not read." * (pdf.get_formtype() == raw.FORMTYPE_XFA_FULL),
    ]
    return conversion


def _lines(phrases: list[Phrase], text_page: Any, graphics: Graphics, layout: Layout) -> list[str]:
    if sum(bool(_ONE_IDEOGRAPH.fullmatch(each.text)) for each in phrases) > max(len(phrases) * 0.8, 10):
        return [text_page.get_text_range(), *(each.text for each in phrases if each.is_laid_over)]  # it runs downwards
    if len(phrases) > MOST_PHRASES:
        return [spelled_out(each.text) for each in phrases]
    return list(map(spelled_out, layout.of_page(in_their_cells(phrases, graphics))))
