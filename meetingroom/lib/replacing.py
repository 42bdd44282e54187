"""Writes a file whole or not at all."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Yields a stream to a private file that atomically replaces `path` once it is whole.

    Where the system allows, it has no name until then, so even a kill leaves nothing.
    """
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        nameless = _nameless_file_in(path.parent)
        with nameless or open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:
                # Only when given a folder's descriptor does Python follow the link. An absolute path leaves it unused.
                os.link(f"/proc/self/fd/{stream.fileno()}", draft, src_dir_fd=stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def drafts_of(path: Path) -> list[Path]:
    """Returns the temporary files that a killed `atomic_write` of this path may have left."""
    with suppress(PermissionError):  # a folder may take files without listing them
        return [each for each in path.parent.iterdir() if each.name[:-8] == f".{path.name}." and each.is_file()]
    return []


def _nameless_file_in(folder: Path) -> IO[bytes] | None:
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # not every file system has them
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return None
