"""A service that does not answer, told in one line that names its variable, and once for as long as it lasts."""

import logging
from dataclasses import dataclass
from textwrap import shorten

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError

from meetingroom.lib.errors import Invalid

# InternalError is how PostgreSQL ends the transaction of a process that froze, and how a demoted primary refuses one.
DATABASE_DOWN = (OperationalError, InterfaceError, InternalError)
logger = logging.getLogger(__name__)


@dataclass
class Outage:
    service: str
    variable: str
    lasting: bool = False

    def refusal(self, error: BaseException) -> Invalid:
        cause = shorten(str(error) or type(error).__name__, 300, placeholder="…").rstrip(".")
        return Invalid(f"{self.service} cannot be used: {cause}{'' if cause.endswith('?') else '.'}", self.variable)

    def noticed(self, error: BaseException) -> None:
        if not self.lasting:
            self.lasting = True
            logger.warning("%s Trying again.", self.refusal(error))

    def over(self) -> None:
        if self.lasting:
            self.lasting = False
            logger.warning("%s answers again.", self.service)


_on_sqlite = "sqlite" in settings.DATABASES["default"]["ENGINE"]
database = Outage("The database", "MEETINGROOM_HOME" if _on_sqlite else "MEETINGROOM_DATABASE_URL")
redis = Outage("Redis", "MEETINGROOM_REDIS_URL")
