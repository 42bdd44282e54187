"""Limits the CPU time of a pass over a text. Linear is not enough: some texts cost fifty times what code does."""

from collections.abc import Callable
from time import thread_time

from meetingroom.lib.errors import Unreadable

TOO_DENSE = "So much of it looks like credentials, or like the headings of a diff, that it cannot be checked."
SPARE_SECONDS, SECONDS_PER_CHARACTER = 0.5, 0.25e-6  # several times what code and prose take


class WorkLimit:
    """A budget of CPU time. It counts only this thread's, so a busy machine refuses nothing."""

    def __init__(self, spent: float = 0) -> None:
        self._began = thread_time() - spent

    @property
    def spent(self) -> float:
        return thread_time() - self._began

    def exempt(self, work: Callable[[], object]) -> None:
        """Runs the work without counting its time."""
        spent = self.spent
        work()
        self._began = thread_time() - spent

    def check(self, characters_done: int) -> None:
        if self.spent > SPARE_SECONDS + characters_done * SECONDS_PER_CHARACTER:
            raise Unreadable(TOO_DENSE)
