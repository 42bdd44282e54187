"""Styles a reply's Markdown for a terminal, by the rules of the pages. A formula is shown as it was written."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table

from meetingroom.cli.terminal import without_controls
from meetingroom.lib.commonmark import has_modest_tables, with_oddities_hidden
from meetingroom.lib.literals import as_meant
from meetingroom.lib.stand_ins import BREAK, shown

LONGEST_STYLED, LONGEST_COLOURED = 12_000, 1500  # characters: this parser and the lexers are not linear
# Rich's own parser would drop whatever looks like HTML, such as Vec<T>, and run marker lines together.
_PARSER = MarkdownIt("js-default").disable("image")


class _WholeCells(TableElement):
    """Folds a word that is too wide for its cell, which Rich would cut short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = {**Markdown.elements, "table_open": _WholeCells}


def styled(text: str) -> Markdown | None:
    """Returns None for a text that costs too much to style."""
    meant = as_meant(without_controls(text)) if len(text) <= LONGEST_STYLED and has_modest_tables(text) else None
    if meant is None:
        return None
    markdown = _Markdown("", hyperlinks=False)
    markdown.parsed = _PARSER.parse(with_oddities_hidden(meant))
    for token in _within(markdown.parsed):
        token.content = without_controls(shown(token.content.replace(BREAK, "\n")))
        if token.type == "link_open":
            token.attrs["href"] = without_controls(shown(_PARSER.normalizeLinkText(str(token.attrs["href"]))))
        elif token.type == "softbreak":
            token.type = "hardbreak"
        elif token.type == "fence" and len(token.content) > LONGEST_COLOURED:
            token.info = "text"
    return markdown


def _within(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from [token, *(token.children or ())]
