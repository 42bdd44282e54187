"""Whether the database has room to write, and whether an error means that it has none."""

import errno
import shutil
import sqlite3
import sys
from pathlib import Path
from tempfile import TemporaryFile

from django.db import Error, connection, transaction

MB = 2**20
FULL_BELOW = MB
ROOM_AGAIN = 8 * MB  # well above it, or a disk on the brink would be reported over and over
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRESQL_DISK_FULL = "53100"
_FULL = "The disk that holds the database is full"


def disk_full_reason(needed: int = FULL_BELOW) -> str:
    """Returns why the database has no room for `needed` bytes, or "".

    It needs no connection on SQLite. On PostgreSQL it is a trial write.
    """
    return _lack_on_sqlite(needed) if connection.vendor == "sqlite" else _lack_on_postgresql(needed)


def disk_full_cause_of(error: BaseException | None) -> str:
    """Returns the cause in words if a lack of room raised this error, or else ""."""
    while error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            # To SQLite a quota is a mere I/O error. A write that failed may have given back what it had taken.
            return _lack_on_sqlite(ROOM_AGAIN) or (_FULL if code == sqlite3.SQLITE_FULL else "")
        if getattr(error, "sqlstate", "") == _POSTGRESQL_DISK_FULL:
            return _FULL
        error = error.__cause__ or error.__context__
    return ""


def _lack_on_sqlite(needed: int) -> str:
    file = Path(connection.settings_dict["NAME"]).resolve()
    try:
        if shutil.disk_usage(file.parent).free < needed:
            return _FULL
        if sys.platform != "win32":
            import resource

            limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
            if limit != resource.RLIM_INFINITY and file.stat().st_size + needed > limit:
                return "The database has reached the limit on the size of a file"
        with TemporaryFile(dir=file.parent) as trial:  # a quota shows in no other way
            trial.write(bytes(needed // 16))
    except OSError as error:
        if error.errno in _NO_ROOM:
            return f"{_FULL} ({error.strerror})"
    return ""


def _lack_on_postgresql(needed: int) -> str:
    rows = needed // 36  # each takes that much, with its header
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"CREATE TEMPORARY TABLE trial ON COMMIT DROP AS SELECT generate_series(1, {rows})")
    except Error as error:
        return disk_full_cause_of(error)
    return ""
