"""Writes anydoc's model of a document as text.

Its own Markdown has escapes and marks of emphasis, which would break quotes, and leaves merged cells blank.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import indent

import anydoc

from rooms.documents.converters.conversion import list_label, table_row

NEW_PAGE, NOTES = "\ufdd3", "Speaker's notes:"


class Writer:
    def __init__(self, document: anydoc.Document) -> None:
        self._document = document
        self._notes = {note.id: number for number, note in enumerate(document.notes, 1)}
        self.pictures = 0

    def text(self) -> str:
        notes = (f"[note {self._notes[each.id]}]: {self._blocks(each.blocks)}" for each in self._document.notes)
        return "\n\n".join([self._blocks(self._document.blocks), *notes])

    def _blocks(self, blocks: Sequence[anydoc.Block] | None, gap: str = "\n\n") -> str:
        return gap.join(text for text in map(self._block, blocks or ()) if text.strip())

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            return "\n".join(self._items(block.list))
        if block.table:
            return "\n".join(self._rows(block.table))
        match block.kind:
            case "block_quote":
                return indent(self._blocks(block.blocks, "\n"), "> ")
            case "code_block":
                return f"```\n{block.text}\n```"
            case "math":
                return f"$${block.text}$$"
        text = self._inlines(block.content).strip()
        return f"{'#' * block.level} {text}" if block.level and text else text

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            label = item.marker_label or list_label(items.marker, number)
            yield f"{label} " + self._blocks(item.blocks, "\n").replace("\n", "\n" + " " * (len(label) + 1))

    def _rows(self, table: anydoc.Table) -> Iterator[str]:
        grid = [[self._blocks(slot.cell and slot.cell.blocks, "\n") for slot in row] for row in table.grid]
        if table.kind == "layout" and all(len(row) == 1 for row in grid):
            yield from (row[0] for row in grid)
            return
        width = max(map(len, grid), default=0)
        for number, (slots, texts) in enumerate(zip(table.grid, grid, strict=True)):
            cells = [text.replace("\n", "<br>") for text in texts] + [""] * (width - len(texts))
            for column, slot in enumerate(slots):
                if slot.kind == "covered" and grid[slot.origin_row or 0][slot.origin_col or 0]:
                    cells[column] = "(as left)" if slot.origin_row == number else "(as above)"
            if any(cells):
                yield table_row(cells)

    def _inlines(self, inlines: Sequence[anydoc.Inline] | None) -> str:
        runs = groupby(inlines or (), lambda each: bool(each.style and each.style.strike))
        texts = (("".join(map(self._inline, run)), is_struck) for is_struck, run in runs)
        return "".join(f"~~{text}~~" if is_struck else text for text, is_struck in texts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                words, target = self._inlines(inline.content), inline.target
                is_news = target and target.kind == "external" and words not in target.value
                return f"{words} <{target.value}>" if target and is_news else words
            case "image":
                self.pictures += 1
                return f"[picture: {' '.join(inline.alt.split())}]" if inline.alt else "[picture]"
            case "note_ref":
                return f"[note {self._notes.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☒" if inline.checked else "☐"
        return inline.text or ""
