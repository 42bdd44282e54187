"""Keeps a page from linking to a file that has left its room. The quotes, and what came of checking them, stay."""

from dataclasses import replace

from rooms.models import RoomFile
from rooms.protocol.transcript import Handover, Transcript
from rooms.record import Record


def without_links_to_removed_files(record: Record) -> Record:
    transcript = record.transcript
    if not record.files_of:
        return record
    cited = {citation.file for each in transcript.messages for citation in each.marks.all_citations}
    cited |= {citation.file for each in transcript.handover.findings for citation in each.raised.citations}
    if not (cited := cited - {0}):
        return record
    if not (gone := cited - set(RoomFile.objects.filter(pk__in=cited).values_list("pk", flat=True))):
        return record
    messages = tuple(replace(each, marks=each.marks.without_files(gone)) for each in transcript.messages)
    controls = tuple(
        replace(each, findings=tuple(replace(it, raised=it.raised.without_files(gone)) for it in each.findings))
        if isinstance(each, Handover)
        else each
        for each in transcript.controls
    )
    return replace(record, transcript=Transcript(messages, controls))
