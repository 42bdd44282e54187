"""Renders a file's lines, or a diff's, as HTML."""

from collections.abc import Iterable, Iterator

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.highlighting import Code, highlighted
from rooms.documents.diffs import Row
from rooms.documents.document import Kind
from rooms.files.excerpts import on_one_line
from rooms.models import RoomFile

LONGEST_LINE = 5000


def text_lines(file: RoomFile, numbers: range) -> SafeString:
    pages = {line: f"Page {page}" for page, line in enumerate(file.pages, 1)}
    texts = _highlighted(file, [_shown(file.lines[number - 1]) for number in numbers])
    return format_html_join(
        "",
        '<div class="line" id="L{0}" data-page="{1}"><i>{0}</i><code>{2}</code></div>',
        ((number, pages.get(number, ""), text) for number, text in zip(numbers, texts, strict=True)),
    )


def diff_lines(rows: Iterable[Row], *, id_prefix: str = "L", path: str = "") -> SafeString:
    """Renders a diff's rows as HTML. With the changed file's `path`, each line says how it is cited."""

    def place(row: Row) -> str:
        return format_html(' data-place="{}:{}"', path, row.new or row.old) if path else ""

    def kind(row: Row) -> str:
        return "kept" if row.old and row.new else "added" if row.new else "removed" if row.old else "header"

    return format_html_join(
        "",
        '<div class="line {}" id="{}{}"{}><i>{}</i><i>{}</i><code>{}</code></div>',
        (
            (kind(row), id_prefix, row.number, place(row), row.old or "", row.new or "", _shown(row.text))
            for row in rows
        ),
    )


def _shown(line: str) -> str:
    return on_one_line(line[:LONGEST_LINE]) + f" … ({len(line):,} characters)" * (len(line) > LONGEST_LINE)


def _highlighted(file: RoomFile, lines: list[str]) -> Iterator[SafeString]:
    text = "".join(f"{line}\n" for line in lines)
    (html,) = highlighted([Code(text, path=file.path)]) if file.kind == Kind.TEXT else [None]
    coloured = (html or "").split("\n")[:-1]
    return map(mark_safe, coloured) if len(coloured) == len(lines) else map(escape, lines)
