"""Shows Monty the room's files, read-only. A text is fetched from the server when the code first reads it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pydantic_monty import CallbackFile, MontyFileHandle, OSAccess, StatResult

ROOT = PurePosixPath("/room")
READ_ONLY = "The room's files are read-only, and there is nowhere else to write."
_WRITING = ("Path.write", "Path.append", "Path.create", "Path.mkdir", "Path.unlink", "Path.rmdir", "Path.rename")


class RoomView(OSAccess):
    def __init__(self, sizes: Mapping[str, int], fetch: Callable[[str], Mapping[str, bytes]]) -> None:
        """`fetch` gives the content of a path, and may give others with it."""
        self._sizes, self._fetch = sizes, fetch
        self._contents = {path: b"" for path, size in sizes.items() if not size}
        files = [CallbackFile(ROOT / path, self._read, _refuse) for path in sizes]
        super().__init__(files)
        if not files:
            self.path_mkdir(ROOT, parents=True, exist_ok=True)

    def dispatch(self, function_name: Any, args: tuple[Any, ...], *more: Any, **named: Any) -> Any:
        if function_name.startswith(_WRITING) or (function_name == "open" and MontyFileHandle("/", args[1]).writable):
            _refuse()
        return super().dispatch(function_name, args, *more, **named)

    def path_stat(self, path: PurePosixPath) -> StatResult:
        with suppress(ValueError, KeyError):
            if self.path_is_file(path):  # without fetching it
                return StatResult.file_stat(self._sizes[str(path.relative_to(ROOT))], 0o444)
        return super().path_stat(path)

    def _read(self, path: PurePosixPath) -> bytes:
        name = str(path.relative_to(ROOT))
        if name not in self._contents:
            self._contents.update(self._fetch(name))
        if name not in self._contents:
            raise FileNotFoundError(f"{name} has just been removed from the room.")
        return self._contents[name]


def _refuse(*_: object) -> None:
    raise PermissionError(READ_ONLY)
