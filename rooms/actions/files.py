"""Attaches files to rooms. They are read and stored outside any transaction, so that no session waits for that."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from hashlib import sha256
from itertools import chain, count
from typing import Any

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.errors import Conflict, Invalid, NotFound, TooLarge
from meetingroom.lib.sizes import MB, MOST_BYTES, MOST_FILES, TOO_LARGE
from rooms.actions.direction import post_boss_message
from rooms.actions.queue import lock_queue
from rooms.actions.steering import locked_unfinished
from rooms.documents.document import Document, Upload
from rooms.documents.reading import FULL, Reader, ReadResult
from rooms.files.room_files import ATTACHED, stored_in
from rooms.files.showing import describe
from rooms.files.subjects import diffs_among
from rooms.models import Attachment, Picture, Room, RoomFile
from rooms.models.files import PARTS
from rooms.types.requests import BossMessage
from rooms.types.states import Status

MOST_NAMED = 200  # of the files that were left out
MOST_ANNOUNCED = 20
KEPT_UNATTACHED = timedelta(days=1)
_UNNAMED = re.compile(r"pasted(-\d+)?\.(diff|txt)|stdin")


def stage(uploads: Sequence[Upload], *, owner: User | None) -> Attachment:
    _make_room_for(owner)
    attachment = Attachment.objects.create(owner=owner)
    batch: list[RoomFile] = []
    pictures: list[Picture] = []
    left_out: list[dict[str, Any]] = []
    masked: list[dict[str, Any]] = []
    for entry in Reader().read(uploads):
        if entry.document:
            batch.append(row := _row(attachment, entry, entry.document))
            pictures += [Picture(file=row, size=len(each.data), **vars(each)) for each in entry.document.pictures]
            if places := entry.document.secrets:
                masked.append({"name": f"secrets in {entry.path}", "reason": places, "in_folder": entry.in_folder})
        else:
            left_out.append({"name": entry.path, "reason": entry.problem, "in_folder": entry.in_folder})
        if pictures or len(batch) == 100 or sum(row.size for row in batch) > MB:
            RoomFile.objects.bulk_create(batch)
            Picture.objects.bulk_create(pictures)
            batch, pictures = [], []
    RoomFile.objects.bulk_create(batch)
    left_out.sort(key=lambda each: each["in_folder"])
    if more := left_out[MOST_NAMED:]:
        reasons = " ".join(dict.fromkeys(str(each["reason"]) for each in more))
        left_out[MOST_NAMED:] = [{"name": f"{len(more):,} more", "reason": reasons, "in_folder": True}]
    if more := masked[MOST_NAMED:]:
        reason = "Each file's remark says what was masked."
        masked[MOST_NAMED:] = [{"name": f"secrets in {len(more):,} more", "reason": reason, "in_folder": True}]
    attachment.left_out = masked + left_out
    attachment.save(update_fields=["left_out"])
    return attachment


def refuse_if_all_left_out(attachments: Sequence[Attachment]) -> None:
    if attachments and not RoomFile.objects.filter(attachment__in=attachments).exists():
        left_out = [each for attachment in attachments for each in attachment.left_out]
        causes = " ".join(f"{each['name']}: {each['reason']}" for each in left_out[:MOST_ANNOUNCED])
        problem = f"No file could be attached. {causes or 'All are ignored by .gitignore.'}"
        raise TooLarge(problem) if {each["reason"] for each in left_out} == {TOO_LARGE} else Invalid(problem, "files")


@transaction.atomic
def attach(room: Room, attachments: Sequence[Attachment], *, by: User | None) -> list[RoomFile]:
    """Moves staged files into a room, and returns each as the room has it. An unchanged one is not stored twice."""
    lock_queue()
    allow_slow_transaction()
    if not Room.objects.filter(pk=room.pk).exists():
        raise NotFound
    before = {file.path: file for file in stored_in(room.pk)}
    files: dict[str, RoomFile] = {}
    for file in RoomFile.objects.filter(attachment__in=attachments).defer("text", "index").order_by("pk"):
        if _UNNAMED.fullmatch(file.path):
            _give_a_free_name(file, before | files)
        if files.setdefault(file.path, file).digest != file.digest:
            raise Invalid(f"Two different files are named {file.path}. Rename one.", "files")
    new = {path: file for path, file in files.items() if path not in before or before[path].digest != file.digest}
    stored = stored_in(room.pk).aggregate(size=Sum("size", default=0))["size"]
    stored += _size_of_pictures(Q(file__attachment__room=room) | Q(file__in=[file.pk for file in new.values()]))
    if len(before | new) > MOST_FILES or stored + sum(file.size for file in new.values()) > MOST_BYTES:
        raise TooLarge(FULL)
    unused = Attachment.objects.filter(pk__in=[each.pk for each in attachments], room=None)
    if unused.update(room=room, attached_at=timezone.now()) < len(attachments):
        raise Conflict("These files were attached already.")
    RoomFile.objects.filter(attachment__in=attachments).exclude(pk__in=[file.pk for file in new.values()]).delete()
    if new:
        _announce(room, list(new.values()), by)
    return [new.get(path) or before[path] for path in files]


def _give_a_free_name(file: RoomFile, taken: Mapping[str, RoomFile]) -> None:
    """A later file replaces one of the same name. That is not meant where nobody chose the name."""
    stem, suffix = re.split(r"(?:-\d+)?(?=\.|$)", file.path, maxsplit=1)
    names = chain([file.path], (f"{stem}-{number}{suffix}" for number in count(2)))
    file.path = next(name for name in names if taken.get(name, file).digest == file.digest)
    file.save(update_fields=["path"])


def remove_file(file: RoomFile) -> None:
    """Deletes a file with its earlier versions."""
    RoomFile.objects.filter(attachment__room=file.attachment.room_id, path=file.path).delete()


def discard_stale_attachments() -> None:
    _discard(Attachment.objects.filter(room=None, created_at__lt=timezone.now() - KEPT_UNATTACHED))


def _make_room_for(owner: User | None) -> None:
    """Discards a member's oldest unused uploads, so that they take no more space than a room would."""
    waiting = Attachment.objects.filter(owner=owner, room=None).annotate(size=Sum("files__size", default=0))
    total = 0
    sizes = ((each, each.size + _size_of_pictures(Q(file__attachment=each))) for each in waiting.order_by("-pk"))
    _discard(each for each, size in sizes if (total := total + size) > MOST_BYTES)


def _size_of_pictures(chosen: Q) -> int:
    return int(Picture.objects.filter(chosen).aggregate(size=Sum("size", default=0))["size"])


def _discard(attachments: Iterable[Attachment]) -> None:
    for attachment in attachments:
        Attachment.objects.filter(pk=attachment.pk, room=None).delete()


def _row(attachment: Attachment, entry: ReadResult, document: Document) -> RoomFile:
    data = document.text.encode()
    return RoomFile(
        attachment=attachment,
        path=entry.path,
        kind=document.kind,
        in_folder=entry.in_folder,
        size=len(data),
        line_count=document.text.count("\n") + 1,
        digest=sha256(b"".join([data, *(each.data for each in document.pictures)])).hexdigest(),
        remark=document.remark,
        pages=document.pages,
        index=PARTS.dump_python(document.parts, mode="json"),
        text=document.text,
    )


def _announce(room: Room, files: Sequence[RoomFile], by: User | None) -> None:
    """Tells unfinished sessions of new files by a Boss message, which reaches every seat before the result."""
    more = [f"> and {len(files) - MOST_ANNOUNCED:,} more"] if files[MOST_ANNOUNCED:] else []
    said = "\n".join([ATTACHED, *map(describe, files[:MOST_ANNOUNCED]), *more])
    diffs = [asdict(each) for each in diffs_among(files)]
    for session_id in room.sessions.exclude(status=Status.FINISHED).values_list("pk", flat=True):
        with suppress(Conflict), locked_unfinished(session_id) as session:
            replaced = {each["path"] for each in diffs}
            session.subjects = [*(each for each in session.subjects if each["path"] not in replaced), *diffs]
            session.has_files = True
        with suppress(Conflict):  # it has just finished
            post_boss_message(session_id, BossMessage(content=said), by=by)
