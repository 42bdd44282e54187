"""A folder in the home whose files are picked up whenever they have changed and someone looks at the registry."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db import transaction

from meetingroom.lib.batches import Source, files_in, from_paths, remarks_on
from meetingroom.lib.db.locks import allow_slow_transaction, lock_until_commit
from meetingroom.lib.errors import TooLarge

logger = logging.getLogger(__name__)


@dataclass
class WatchedFolder:
    """A folder in the home whose files `refresh` passes to `take` whenever any has changed."""

    name: str
    take: Callable[[list[Source]], list[str]]  # returns the problems; a repeat must change nothing
    problems: list[str] = field(default_factory=list)
    _seen: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def refresh(self) -> None:
        folder = settings.HOME / self.name
        try:
            state = {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in files_in(folder)}
        except FileNotFoundError:  # one is being moved just now
            return
        if state == self._seen:
            return
        with transaction.atomic():
            lock_until_commit(self.name)
            allow_slow_transaction()
            sources = []
            try:
                self.problems = self.take(sources := from_paths([folder] if state else []))
            except TooLarge as error:
                self.problems = [f"{folder}: {error}"]
            transaction.on_commit(lambda: setattr(self, "_seen", state))
        for remark in (*self.problems, *remarks_on(sources)):
            logger.info("%s", remark)
