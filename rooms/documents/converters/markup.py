"""Converts HTML to Markdown, without inline marks, which would break quotes."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from meetingroom.lib.errors import Unreadable
from rooms.documents.converters.conversion import list_label, table_row
from rooms.documents.converters.scripts import shifted, spelled_out
from rooms.documents.work_limit import WorkLimit

CHARACTERS_PER_TAG = 400  # what a tag may cost, in the allowance's terms
WIDEST_SPAN = 100
_UNSEEN = {"script", "style", "template", "noscript", "rt", "rp"}
_HIDING = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")


class _Converter(MarkdownConverter):
    """Converts within a CPU limit, since markdownify takes quadratic time on lists."""

    def __init__(self) -> None:
        plain: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False}
        super().__init__(strip=["a", "b", "em", "i", "strong"], heading_style="ATX", bullets="-", **plain)
        self._allowance, self._done = WorkLimit(), 0
        self._spans: dict[int, dict[int, int]] = {}  # by table and column, the rows that a cell above still covers

    def process_tag(self, node: Any, parent_tags: Any = None) -> Any:
        self._done += CHARACTERS_PER_TAG
        self._allowance.check(self._done)
        if node.name == "tr" and not node.find("table"):
            return self._row(node, {*(parent_tags or ()), "_inline"})
        return super().process_tag(node, parent_tags)  # type: ignore[misc]

    def _row(self, row: Tag, within: set[str]) -> str:
        """Writes a row with each value in its own column. markdownify knows nothing of cells that span rows."""
        covered = self._spans.setdefault(id(row.find_parent("table")), {})
        cells = {column: "(as above)" for column, left in covered.items() if left > 0}
        covered.update({column: covered[column] - 1 for column in cells})
        column = 0
        for cell in row(["td", "th"], recursive=False):
            text = " ".join("".join(self.process_element(each, within) for each in cell.children).split())  # type: ignore[attr-defined]
            for index in range(_span(cell, "colspan")):
                while column in cells:
                    column += 1
                cells[column], covered[column] = "(as left)" if index and text else text, _span(cell, "rowspan") - 1
        return table_row([cells.get(each, "") for each in range(max(cells, default=0) + 1)]) + "\n"

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"[picture: {alt}]" if (alt := " ".join(str(el.get("alt", "")).split())) else ""

    def convert_title(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"{text}\n\n"


def parsed(html: str) -> BeautifulSoup:
    return BeautifulSoup(html.replace("\0", ""), "lxml")  # it closes a cell or a paragraph as a browser does


def _keep_what_shows(page: BeautifulSoup) -> None:
    """Takes out what a reader does not see, and writes powers, formulas and filled fields as text."""
    allowance = WorkLimit()
    for number, tag in enumerate(page(True)):
        allowance.check(number * CHARACTERS_PER_TAG)
        if tag.decomposed:
            continue
        if tag.name == "math":
            source = tag.find("annotation", encoding="application/x-tex")
            if tex := tag.get("alttext") or (source and source.get_text()):
                tag.string = f"${tex}$"
        elif _is_unseen(tag):
            tag.decompose()
        elif tag.name in ("sup", "sub") and not tag.find("a"):  # with a link, it is a footnote's mark
            tag.string = shifted(tag.get_text(), 1 if tag.name == "sup" else -1)
        elif tag.name == "sup" and not tag.get_text().startswith("["):
            tag.string = f"[{tag.get_text()}]"
        elif tag.name in ("msup", "msub", "mfrac") and len(terms := tag(True, recursive=False)) == 2:
            first, second = (each.get_text().strip() for each in terms)
            shift = 1 if tag.name == "msup" else -1
            tag.string = f"({first})/({second})" if tag.name == "mfrac" else first + shifted(second, shift)
        elif tag.name == "ol" and (tag.has_attr("type") or tag.has_attr("reversed") or tag.find("li", value=True)):
            _write_numbers(tag)
        elif tag.name in ("summary", "legend", "label") or "line-through" in str(tag.get("style", "")):
            sign = " " if tag.name in ("summary", "legend", "label") else "~~"
            tag.insert(0, sign)
            tag.append(sign)
        elif tag.name == "input":
            tag.string = _value_of(tag)
        elif tag.name == "select":
            tag.string = (
                f" [{', '.join(each.get_text() for each in tag('option', selected=True) or tag('option')[:1])}] "
            )


def as_markdown(html: str | BeautifulSoup) -> str:
    """Converts HTML to Markdown, or to plain text if that is too costly. A parsed page is left with what it shows."""
    page = parsed(html) if isinstance(html, str) else html
    try:
        _keep_what_shows(page)
        return spelled_out(str(_Converter().convert_soup(page))).strip()
    except (Unreadable, RecursionError):
        return spelled_out(page.get_text("\n", strip=True))


def _write_numbers(items: Tag) -> None:
    """Writes out the numbers of a list that does not simply count up."""
    found, kind = items("li", recursive=False), str(items.get("type", "1"))
    step = -1 if items.has_attr("reversed") else 1
    number = _number(items, "start", len(found) if step < 0 else 1) - step
    marker = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}.get(kind, "decimal")
    for item in found:
        item.name, number = "p", _number(item, "value", number + step)
        item.insert(0, f"{list_label(marker, number)} ")
    items.name = "div"


def is_hidden(tag: Tag) -> bool:
    if tag.name in ("html", "body") or "mwe-math-mathml-a11y" in tag.get_attribute_list("class"):
        return False  # a script shows the first two once it has loaded; the last has Wikipedia's formulas
    return tag.has_attr("hidden") or bool(_HIDING.search(str(tag.get("style", ""))))


def _is_unseen(tag: Tag) -> bool:
    return is_hidden(tag) or tag.name in _UNSEEN or "katex-html" in tag.get_attribute_list("class")  # a second copy


def _value_of(field: Tag) -> str:
    if (kind := str(field.get("type", "")).lower()) in ("checkbox", "radio"):
        return " ☒ " if field.has_attr("checked") else " ☐ "
    return f" [{field['value']}] " if field.get("value") and kind not in ("hidden", "password") else ""


def _span(cell: Tag, name: str) -> int:
    return min(max(_number(cell, name, 1), 1), WIDEST_SPAN)


def _number(tag: Tag, name: str, default: int) -> int:
    written = str(tag.get(name, "")).strip()[:9]
    return int(written) if written.isdecimal() else default
