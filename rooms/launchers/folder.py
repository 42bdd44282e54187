"""An MCP server that reads one folder, on the member's own computer.

A CLI's own tools would not do: Codex can read only through a shell, which then reaches the whole disk.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import re2
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from meetingroom.lib.errors import Unreadable
from rooms.documents.document import Kind, tidy_path
from rooms.documents.folders import content_of, walk
from rooms.documents.ignoring import is_named_as_a_secret
from rooms.documents.kinds import converted_kind
from rooms.documents.texts import read_text
from rooms.types.agents import MOST_BYTES

LONGEST_LINE = 1000


class Folder:
    def __init__(self, top: Path) -> None:
        self._top = top

    def list_folder(self, path: str = "") -> str:
        """Lists the files of the folder that the user lets you read, or of a folder in it."""
        return _as_many_as_fit(self._files(path), "Name a folder to see more.") or "There are no files there."

    def read_folder_file(self, path: str, start: int = 1) -> str:
        """Reads one of those files from a line on. The other seats do not have it, so quote what matters."""
        name = tidy_path(path)
        if name not in self._files():  # only what the walk finds, so no path can lead out
            raise ToolError(f"The folder has no file {path[:200]!r}. list_folder names them.")
        try:
            lines = [f"{number}| {line}" for number, line in _lines(self._top / name, name) if number >= start]
        except Unreadable as why:
            raise ToolError(str(why)) from None
        return _as_many_as_fit(lines, "Give a later start for the rest.") or "The file ends before that line."

    def search_folder(self, pattern: str, path: str = "") -> str:
        """Finds the lines of those files that match a regular expression. Case is ignored."""
        try:
            expression = re2.compile(f"(?i){pattern}")
        except re2.error:
            raise ToolError("That is no RE2 expression.") from None

        def matches() -> Iterator[str]:
            for name, file in self._files(path).items():
                with suppress(Unreadable):
                    yield from (f"{name}:{n}| {line}" for n, line in _lines(file, name) if expression.search(line))

        return _as_many_as_fit(matches(), "Narrow the pattern or the path.") or "No line matches."

    def _files(self, within: str = "") -> dict[str, Path]:
        found = {path.relative_to(self._top).as_posix(): path for path in walk(self._top) if not path.is_symlink()}
        prefix = f"{tidy_path(within)}/".lstrip("/")
        return {
            name: path
            for name, path in found.items()
            if f"{name}/".startswith(prefix) and not is_named_as_a_secret(name)
        }


def serve_folder(top: Path) -> None:
    folder, server = Folder(top), MCPServer("folder", log_level="ERROR")
    for tool in (folder.list_folder, folder.read_folder_file, folder.search_folder):
        server.add_tool(tool, structured_output=False)
    server.run()


def _lines(path: Path, name: str) -> Iterator[tuple[int, str]]:
    if converted_kind(name, data := content_of(path, name, takes_pictures=True)) not in (
        None,
        Kind.NOTEBOOK,
        Kind.PAGE,
    ):
        raise Unreadable("It is no text file. It can be read once it is attached to the room.")
    return enumerate(read_text(name, data).text.split("\n"), 1)


def _as_many_as_fit(lines: Iterable[str], remedy: str) -> str:
    shown, room = [], MOST_BYTES - 100
    for line in lines:
        shown.append(line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]} [truncated]")
        if (room := room - len(shown[-1].encode(errors="replace")) - 1) < 0:
            shown[-1] = f"No more fits. {remedy}"
            break
    return "\n".join(shown)
