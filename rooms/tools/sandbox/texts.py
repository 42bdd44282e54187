"""Fetches the texts of a room's files for a sandbox, a few megabytes at a time."""

from collections.abc import Iterable, Iterator

from meetingroom.lib.sizes import MB
from rooms.models import RoomFile

BATCH_BYTES, BATCH_FILES = 2 * MB, 200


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
    """Returns each file's content by its path, with one query. A file that has just been removed is left out."""
    stored = dict(RoomFile.objects.filter(pk__in=[each.pk for each in batch]).values_list("pk", "text"))
    texts = {file.path: stored.get(file.pk, vars(file).get("text")) for file in batch}
    return {path: f"{text}\n".encode() for path, text in texts.items() if text is not None}


def size_of(file: RoomFile) -> int:
    """Counts the bytes of its content, which has the last line break that the stored text lacks."""
    return file.size + 1
