"""Converts HTML to Markdown."""

from typing import Any

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from meetingroom.lib.errors import Unreadable
from rooms.documents.work_limit import WorkLimit

CHARACTERS_PER_TAG = 400  # what a tag may cost, in the allowance's terms


class _Converter(MarkdownConverter):
    """Converts within a CPU limit, since markdownify takes quadratic time on lists and tables."""

    def __init__(self) -> None:
        plain: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False}
        super().__init__(strip=["a", "b", "em", "i", "img", "strong"], heading_style="ATX", bullets="-", **plain)
        self._allowance, self._done = WorkLimit(), 0

    def process_tag(self, node: Any, parent_tags: Any = None) -> Any:
        self._done += CHARACTERS_PER_TAG
        self._allowance.check(self._done)
        return super().process_tag(node, parent_tags)  # type: ignore[misc]


def as_markdown(html: str) -> str:
    soup = BeautifulSoup(html, "html.parser")
    try:
        return str(_Converter().convert_soup(soup)).strip()
    except (Unreadable, RecursionError):
        return soup.get_text("\n", strip=True)
