"""Looks up a room's files as its seats know them: the latest of each path. A text is fetched only when needed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from typing import Generic, TypeVar
from uuid import UUID

from django.db.models import Count, QuerySet, Sum, UUIDField

from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.differences import nearest
from meetingroom.lib.errors import Invalid
from rooms.documents.diffs import Part
from rooms.documents.document import Kind, tidy_path
from rooms.models import Picture, RoomFile
from rooms.protocol.transcript import Subject

T = TypeVar("T")

ATTACHED = "I have attached:"  # stored messages are recognised by it, so it must not change
# A stored file never changes, and no id is used twice.
_STAMP = Prepared(
    RoomFile.objects.filter(attachment__room=Argument("room", UUIDField))
    .values_list("attachment__room")
    .annotate(Count("pk"), Sum("pk"))
)


def stored_in(room_id: UUID) -> QuerySet[RoomFile]:
    """Returns every version of the room's files, oldest first, without their texts."""
    return (
        RoomFile.objects.filter(attachment__room=room_id)
        .defer("text", "index")
        .order_by("attachment__attached_at", "pk")
    )


class Paths(Generic[T]):
    """Finds a path as models write it: whole, with git's a/ or b/, or by its end."""

    def __init__(self, by_path: Mapping[str, T]) -> None:
        self._by_path, self._by_name = by_path, defaultdict[str, list[str]](list)
        for path in by_path:
            self._by_name[path.rpartition("/")[2]].append(path)

    def matching(self, written: str) -> list[T]:
        name = written.strip().replace("\\", "/").rstrip("/").rpartition("/")[2]
        if name.isprintable() and name not in self._by_name:  # as nearly all that a reply might mean as a name
            return []
        path = tidy_path(written)
        for wanted in (path, path[2:]) if path.startswith(("a/", "b/")) else (path,):
            if wanted in self._by_path:
                return [self._by_path[wanted]]
            if found := [
                each for each in self._by_name.get(path.rpartition("/")[2], ()) if each.endswith(f"/{wanted}")
            ]:
                return [self._by_path[each] for each in found]
        return []


class RoomFiles:
    def __init__(self, room_id: UUID | None, subjects: Sequence[Subject] = ()) -> None:
        self._room_id = room_id
        stored = {file.pk: file for file in (stored_in(room_id) if room_id else ())}
        self.subjects = [stored[subject.file] for subject in subjects if subject.file in stored]
        # A fork goes on reviewing the version that it began with.
        self.by_path = {file.path: file for file in (*stored.values(), *self.subjects)}

    def with_file(self, file: RoomFile) -> "RoomFiles":
        added = copy(self)
        added.by_path = self.by_path | {file.path: file}
        vars(added).pop("paths", None)
        return added

    @cached_property
    def paths(self) -> Paths[RoomFile]:
        return Paths(self.by_path)

    @cached_property
    def pictures(self) -> list[Picture]:
        """The files' pictures, without their bytes."""
        kinds = (Kind.PICTURE, Kind.PDF)
        files = {file.pk: file for file in self.by_path.values() if file.kind in kinds}
        stored = Picture.objects.filter(file__attachment__room=self._room_id).defer("data") if files else ()
        pictures = [each for each in stored if each.file_id in files]
        for each in pictures:
            each.file = files[each.file_id]
        return pictures

    @cached_property
    def changes(self) -> Paths[list[tuple[RoomFile, Part]]]:
        """The files that the diffs under review change. A series of commits can change one several times."""
        by_path = defaultdict(list)
        for diff in self.subjects:
            for part in diff.parts:
                for path in filter(None, (part.path, part.old_path)):
                    by_path[path].append((diff, part))
        return Paths(dict(by_path))

    def in_order(self) -> list[RoomFile]:
        """Lists the files: those under review, then those that were attached one by one, then those from folders."""
        subjects = {file.pk for file in self.subjects}
        return sorted(self.by_path.values(), key=lambda file: (file.pk not in subjects, file.in_folder, file.path))

    def named(self, path: str) -> RoomFile:
        """Returns the one file that `path` means, or raises `Invalid` with suggestions."""
        found = self.paths.matching(path)
        if len(found) == 1:
            return found[0]
        if found:
            raise Invalid(f"Several files are named so: {_some(file.path for file in found)}. Give the whole path.")
        # Small models put a home folder of their own invention in front.
        if path.startswith("/") and (ends := [each for each in self.by_path if path.endswith(f"/{each}")]):
            return self.by_path[max(ends, key=len)]
        near = nearest(path, list(self.by_path), most=5, least_likeness=0.6)
        raise Invalid(f"The room has no file {path[:200]!r}." + (f" Did you mean: {_some(near)}?" if near else ""))


class KeptFiles:
    """Keeps a room's files from one turn to the next, for as long as none comes or goes."""

    def __init__(self) -> None:
        self._kept: tuple[object, RoomFiles] | None = None

    def of(self, room_id: UUID | None, subjects: Sequence[Subject]) -> RoomFiles:
        if room_id is None:
            return RoomFiles(None)
        stamp, kept = (tuple(_STAMP.rows(room=room_id)), tuple(subjects)), self._kept
        if kept is None or kept[0] != stamp:
            kept = self._kept = stamp, _as_of(room_id, *stamp)
        return kept[1]


@lru_cache(maxsize=2)  # for a follow-up. No more, since each holds the texts that were read through it
def _as_of(room_id: UUID, stamp: object, subjects: tuple[Subject, ...]) -> RoomFiles:
    return RoomFiles(room_id, subjects)


def _some(paths: Iterable[str]) -> str:
    return ", ".join(sorted(paths)[:10])
