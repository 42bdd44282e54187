"""What a slip in a pipeline leaves a code review: no diff, an empty one, git's error, or a diff that nobody named."""

import os
import stat
import sys
import time
from contextlib import suppress
from threading import Thread

from meetingroom.cli.run.files import PIPED_DIFF, piped_upload
from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import LARGEST_FILE
from meetingroom.lib.text import decode
from rooms.documents.diffs import COLOUR, holds_a_diff, looks_like_a_diff
from rooms.documents.document import Upload, is_named_as_a_diff
from rooms.documents.texts import MALFORMED
from rooms.types.replies import AttachmentOut

PATIENCE_SECONDS, LAST_CHANCE_SECONDS = 2, 12  # from the start: for it to be reviewed, and for it to be noticed
EMPTY = "{} is empty, which is also what a failed `git diff` leaves. To let an empty diff pass, add --allow-empty."


class Pipe:
    """Standard input that `--file -` did not name. Some programs leave it open for ever, so it is read on the side."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._reader = Thread(target=self._read, daemon=True)
        self._is_given_up, self._deadline = False, time.monotonic() + LAST_CHANCE_SECONDS

    def diff_beside(self, named: list[Upload], brief: str, *, allow_empty: bool) -> list[Upload]:
        if not _is_redirected():
            return []
        has_another = holds_a_diff(brief) or any(map(_is_a_diff, named))
        self._reader.start()
        self._reader.join(PATIENCE_SECONDS)
        if self._reader.is_alive() and has_another and not self._data:
            say("Standard input is open but silent, so it is not reviewed. --file - would wait for it.", "yellow")
            self._is_given_up = True
            return []
        if self._reader.is_alive():
            say("Waiting for the diff on standard input.", "dim")
            self._reader.join()
        piped = Upload(PIPED_DIFF, bytes(self._data))
        if _is_blank(piped):
            return [piped] if allow_empty and not has_another else []
        return [_apart_from(piped, named)]

    def context_beside(self, named: list[Upload]) -> list[Upload]:
        """Waits for all of it, as `cat` would: the program before the pipe may be slow."""
        if not _is_redirected():
            return []
        self._reader.start()
        self._reader.join(PATIENCE_SECONDS)
        if self._reader.is_alive():
            say("Waiting for standard input to end. If it has nothing for the seats, add </dev/null.", "dim")
            self._reader.join()
        piped = piped_upload(bytes(self._data))
        return [] if _is_blank(piped) else [_apart_from(piped, named)]

    def refuse_a_late_diff(self) -> None:
        if self._is_given_up:
            self._reader.join(self._deadline - time.monotonic())
        if self._is_given_up and self._data.strip():
            raise Invalid(
                "Standard input began only after the review had, and was left out. Add --file - to wait for it."
            )

    def _read(self) -> None:
        # Unbuffered, since a thread that holds the buffer's lock would abort the interpreter as it exits.
        with suppress(OSError):
            while len(self._data) <= LARGEST_FILE and (chunk := os.read(sys.stdin.fileno(), 2**16)):
                self._data += chunk


def is_empty(uploads: list[Upload], *, refused: bool) -> bool:
    """Whether there are diffs, and none has a change."""
    diffs = list(filter(_is_a_diff, uploads))
    empty = list(filter(_is_blank, diffs))
    if empty and refused:
        raise Invalid(EMPTY.format(empty[0].name), "--check")
    return bool(diffs) and empty == diffs


def refuse_broken_diffs(attachments: list[AttachmentOut]) -> None:
    chosen = (file for attachment in attachments for file in attachment.files if not file.in_folder)
    if broken := next((file for file in chosen if MALFORMED in (file.remark or "")), None):
        raise Invalid(f"{broken.name} is no whole diff, so it could not be approved.", "--check")


def _is_redirected() -> bool:
    """Not a terminal, /dev/null, or closed."""
    return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def _is_a_diff(upload: Upload) -> bool:
    start = COLOUR.sub("", upload.data[:100_000].decode(errors="replace"))
    return is_named_as_a_diff(upload.name) or looks_like_a_diff(start)


def _is_blank(upload: Upload) -> bool:
    return len(upload.data) <= 100 and not decode(upload.data)[0].strip()


def _apart_from(piped: Upload, named: list[Upload]) -> Upload:
    """Of two files with one name, a room keeps only the later."""
    return (
        Upload(f"piped-{piped.name}" if piped.name != PIPED_DIFF else "stdin.diff", piped.data)
        if any(each.name == piped.name for each in named)
        else piped
    )
