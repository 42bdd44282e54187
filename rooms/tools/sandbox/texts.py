"""Fetches the texts of a room's files for a sandbox, a few megabytes at a time."""

import re
from collections.abc import Collection, Iterable, Iterator

from meetingroom.lib.sizes import MB
from rooms.documents.document import tidy_path
from rooms.documents.texts import EMPTY
from rooms.models import Attachment, RoomFile

BATCH_BYTES, BATCH_FILES = 2 * MB, 200


def sizes_of(files: Collection[RoomFile]) -> dict[str, int]:
    """Returns the paths that a sandbox shows, each with the size of its content."""
    sizes = dict.fromkeys(_empty_files_beside(files), 0) | {file.path: file.size + 1 for file in files}
    return {path: sizes[path] for path in sorted(_without_clashes(sizes))}


def in_batches(files: Iterable[RoomFile]) -> Iterator[list[RoomFile]]:
    batch: list[RoomFile] = []
    size = 0
    for file in files:
        if batch and (size + file.size > BATCH_BYTES or len(batch) == BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def contents_of(batch: list[RoomFile]) -> dict[str, bytes]:
    """Returns each file's content by its path, with the last line break that the stored text lacks.

    A file that has just been removed is left out.
    """
    stored = dict(RoomFile.objects.filter(pk__in=[each.pk for each in batch]).values_list("pk", "text"))
    texts = {file.path: stored.get(file.pk, vars(file).get("text")) for file in batch}
    return {path: f"{text}\n".encode() for path, text in texts.items() if text is not None}


def _empty_files_beside(files: Iterable[RoomFile]) -> Iterator[str]:
    """Names the files that were not stored since they are empty. Tests may need them, as with `__init__.py`."""
    attachments = Attachment.objects.filter(pk__in={file.attachment_id for file in files})
    for left_out in attachments.values_list("left_out", flat=True):
        for each in left_out:
            if each["reason"] == EMPTY and not re.fullmatch(r"[\d,]+ more", each["name"]):
                yield tidy_path(each["name"])


def _without_clashes(paths: Collection[str]) -> set[str]:
    """Returns the paths that a disk can hold: none that is also a folder's, leads out, or has too long a name."""
    folders = set[str]()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return {
        path
        for path in paths
        if path not in folders and all(name not in ("", "..") and len(name.encode()) < 256 for name in path.split("/"))
    }
