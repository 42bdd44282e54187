"""Files that only their owner may read."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def keep_private(path: Path) -> bool:
    """Removes others' permissions from a path. Returns False if they can still get at it.

    What a link points to is managed elsewhere, so it is left as it is.
    """
    if os.name != "posix":  # Windows has no modes: a file follows its folder's access list
        return True
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode) or not mode & _OTHERS:
            return True
        with suppress(OSError):  # it is another user's, or mounted read-only
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
        return not path.stat().st_mode & _OTHERS
    except FileNotFoundError:
        return True
