"""Tracks outages of the database, its disk and Redis. Each is logged once, in one line that names its variable."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import shorten

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection

from meetingroom.lib.disk import FULL_BELOW, ROOM_AGAIN, disk_full_cause_of, disk_full_reason
from meetingroom.lib.errors import Invalid, Unavailable

# InternalError is how PostgreSQL ends the transaction of a process that froze, and how a demoted primary refuses one.
DATABASE_DOWN = (OperationalError, InterfaceError, InternalError)
logger = logging.getLogger(__name__)


@dataclass
class Outage:
    """Whether one service is down. It logs the start and the end of an outage once each."""

    service: str
    variable: str
    lasting: bool = False

    def refusal(self, error: BaseException) -> Invalid:
        """Returns the error to show for this failure, which names the service's variable."""
        cause = shorten(str(error) or type(error).__name__, 300, placeholder="…").rstrip(".")
        return Invalid(f"{self.service} cannot be used: {cause}{'' if cause.endswith('?') else '.'}", self.variable)

    def noticed(self, error: BaseException) -> None:
        """Records a failure, and logs it if it begins an outage."""
        if not self.lasting:
            self.lasting = True
            logger.warning("%s Trying again.", self.refusal(error))

    def over(self) -> None:
        """Records a success, and logs it if it ends an outage."""
        if self.lasting:
            self.lasting = False
            logger.warning("%s answers again.", self.service)


class FullDisk:
    """Tracks whether the database's disk is full.

    Reads and small writes get through meanwhile, so only `look` ends it.
    """

    def __init__(self) -> None:
        self.cause = ""
        self._changing = threading.Lock()

    def explains(self, error: BaseException | None) -> bool:
        """Whether a full disk caused this error. If so, records that it is full."""
        if cause := disk_full_cause_of(error):
            self._note(cause)
        return bool(cause)

    def look(self) -> str:
        """Checks the disk, and returns why it is full, or "". PostgreSQL's is checked only once a write has failed."""
        if self.cause or connection.vendor == "sqlite":
            self._note(disk_full_reason(ROOM_AGAIN if self.cause else FULL_BELOW))
        return self.cause

    def _note(self, cause: str) -> None:
        with self._changing:
            if cause and not self.cause:
                logger.warning("%s: %s. Reading works, and writing goes on when there is room.", _VARIABLE, cause)
            elif self.cause and not cause:
                logger.warning("The database has room again.")
            self.cause = cause
            Unavailable.known_cause = cause and f"{cause}, so this was not saved. Try again when there is room."


class DatabaseOutage(Outage):
    def refusal(self, error: BaseException) -> Invalid:
        if cause := disk_full_cause_of(error):
            return Invalid(f"{cause}. Make room, and try again.", self.variable)
        return super().refusal(error)

    def noticed(self, error: BaseException) -> None:
        if not disk.explains(error):
            super().noticed(error)


@contextmanager
def ignore_disk_full() -> Iterator[None]:
    """Ignores a write that fails on a full disk. For a mere side effect of reading, outside any transaction."""
    try:
        yield
    except OperationalError as error:
        if not disk.explains(error):
            raise


_on_sqlite = "sqlite" in settings.DATABASES["default"]["ENGINE"]
_VARIABLE = "MEETINGROOM_HOME" if _on_sqlite else "MEETINGROOM_DATABASE_URL"
database, disk = DatabaseOutage("The database", _VARIABLE), FullDisk()
redis = Outage("Redis", "MEETINGROOM_REDIS_URL")
