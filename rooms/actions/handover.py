"""Carries the findings of an earlier code review into a new one, each at the place where its line is now."""

from dataclasses import replace

from rooms.documents.change import Change, begins_on
from rooms.documents.findings import review_so_far
from rooms.files.room_files import RoomFiles
from rooms.models import Room, RoomFile, Session
from rooms.protocol.citations import Citation, find_citations
from rooms.protocol.formats import FORMATS, format_named
from rooms.protocol.forms import RaisedObjection
from rooms.protocol.objections import list_objections
from rooms.protocol.transcript import Carried, Handover, Overrule, Subject
from rooms.record import add_control, read_record
from rooms.serialisers import objection_out
from rooms.types.reviews import Finding, ReviewSoFar, ReviewSpec


def left_off_in(session: Session) -> ReviewSoFar:
    record = read_record(session)
    objections = [objection_out(each, session.format) for each in list_objections(record.transcript)]
    roles = {seat.id: seat.role for seat in record.setup.seats}
    return review_so_far(objections, roles, record.transcript.controls, list(changes_of(session).values()))


def latest_review_in(room: Room) -> Session | None:
    reviews = [name for name in FORMATS if FORMATS[name].has_findings]
    return Session.objects.filter(room=room, format__in=reviews).order_by("position").last()


def changes_of(session: Session) -> dict[int, Change]:
    """Returns the diffs under review, by their files' ids."""
    diffs = RoomFile.objects.filter(pk__in=[each["file"] for each in session.subjects]).order_by("pk")
    return {each.pk: Change(each.lines, each.parts) for each in diffs}


def hand_over(session: Session, spec: ReviewSpec) -> None:
    """Adds the control entries that a stored review begins with, if there is anything to tell."""
    if not (spec.so_far or spec.set_aside):
        return
    so_far, changes = spec.so_far or ReviewSoFar(), changes_of(session)
    room_files = RoomFiles(session.room_id, [Subject(**each) for each in session.subjects])
    format_ = format_named(session.format)
    reviewers = [seat for seat in session.cast if format_.role(seat.role).checks] or session.cast
    carried = (
        Carried(
            each.number,
            next((seat for seat in reviewers if seat.role == each.role), reviewers[0]).pk,
            replace(_raised(each, changes, room_files), checked_before=each.was_checked),
            tuple((reply.author, reply.text) for reply in each.replies),
        )
        for each in so_far.findings
    )
    news = None
    if so_far.changes is not None and len(changes) == 1:
        news = tuple(next(iter(changes.values())).news(so_far.changes))
    last = max([so_far.last, *(each.number for each in so_far.findings)])
    add_control(session, Handover(last, tuple(carried), news, tuple(spec.set_aside)), 0)
    for each in (each for each in so_far.findings if each.overruled_by):
        add_control(session, Overrule(each.number, each.overruled_by, each.overruled_because), 0)


def _raised(finding: Finding, changes: dict[int, Change], room_files: RoomFiles) -> RaisedObjection:
    title, detail = finding.title, finding.detail or finding.title
    if not finding.path:
        return RaisedObjection(title, detail, finding.severity, finding.fix, ())
    labels = find_citations(detail, lambda name: finding.path.endswith(name.removeprefix("b/")))
    label = next((each for each in labels if each.quote == finding.quote), Citation(0, 0, "", 0))
    cited = Citation(label.start, label.end, finding.path, finding.line, quote=finding.quote)
    cited = replace(cited, found=False) if finding.is_misquoted else _moved(cited, finding, changes, room_files)
    if cited.place and (old := detail[label.start : label.end]):  # its text is to name the line as it is now
        title, detail = title.replace(old, cited.label, 1), detail[: label.start] + cited.label + detail[label.end :]
        cited = replace(cited, end=label.start + len(cited.label))
    cited = replace(cited, cited=cited.place or cited.cited)
    return RaisedObjection(title, detail, finding.severity, finding.fix, (cited,))


def _moved(cited: Citation, finding: Finding, changes: dict[int, Change], room_files: RoomFiles) -> Citation:
    """If its line is gone, the citation is left unchecked: its quote was not false."""
    found = True if cited.quote else None
    for file, change in changes.items():
        if spot := change.follow(cited.path, cited.cited, cited.quote, finding.anchor):
            return replace(cited, path=spot.part.path, place=spot.line, file=file, row=spot.row.number, found=found)
    if stored := room_files.by_path.get(cited.path):
        lines = (number for number, code in enumerate(stored.lines, 1) if begins_on(cited.quote, code))
        if line := min(lines, key=lambda each: abs(each - cited.cited), default=0):
            return replace(cited, place=line, file=stored.pk, row=line, found=True)
    return cited
