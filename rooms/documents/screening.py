"""Removes a document's secrets, and says where they were."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from meetingroom.lib.errors import Unreadable
from rooms.documents.diffs import Part, rows_of
from rooms.documents.document import Document, Kind, some_of
from rooms.documents.ignoring import SECRET
from rooms.documents.masking import Finding, mask_credentials
from rooms.documents.private_keys import is_a_key_file
from rooms.documents.withholding import Withheld, withhold

MASKED = "Masked: "  # stored remarks are recognised by it, so it must not change


def screened(document: Document) -> Document:
    if is_a_key_file(document.text):
        raise Unreadable(SECRET)
    text, withheld = withhold(document.text)
    text, findings = mask_credentials(text, is_wrapped=document.kind is Kind.PDF)
    document = replace(document, text=text, parts=tuple(_without(withheld, document.parts)))
    remarks = [document.remark]
    changes = list(_places(document, [Finding(f"changes to {each.path}", each.first) for each in withheld]))
    places = list(_places(document, sorted(findings, key=lambda each: each.line)))
    secrets = masked = _told([*changes, *places])
    if document.parts and withheld:  # reviewers are told that what is masked counts as read, and these do not
        paths = some_of([each.path for each in withheld])
        remarks.append(f"Its changes to {paths} are likely to hold a secret, and were left out.")
        masked = _told(places)
    remark = " ".join(filter(None, remarks)) + f"\n{masked}"  # no path holds a line break, so none can forge this
    return replace(document, remark=remark.strip(), secrets=secrets)


def masked_in(remark: str) -> str:
    """Returns the part of a file's remark that says what was masked."""
    last = remark.rpartition("\n")[2]
    return last if last.startswith(MASKED) else ""


def _told(places: Sequence[str]) -> str:
    return f"{MASKED}{some_of(places)}." if places else ""


def _without(withheld: Sequence[Withheld], parts: Sequence[Part]) -> Iterator[Part]:
    firsts = [each.first for each in withheld]

    def last_before(line: int) -> Withheld:
        return withheld[index - 1] if (index := bisect_right(firsts, line)) else Withheld("", 0, 0)

    for part in parts:
        # A binary file's content was never to be read.
        if last_before(part.last).last < part.first or part.change == "binary":
            yield part
        else:
            hunks = tuple(hunk for hunk in part.hunks if last_before(hunk.first).last < hunk.first)
            yield replace(part, change="withheld", hunks=hunks)


def _places(document: Document, findings: Sequence[Finding]) -> Iterator[str]:
    if not findings:
        return
    wanted, in_files = {each.line for each in findings}, {}
    lines, firsts = document.text.split("\n") if document.parts else [], [part.first for part in document.parts]
    for part in (document.parts[index - 1] for index in {bisect_right(firsts, line) for line in wanted} if index):
        for row in (row for row in rows_of(part, lines) if row.number in wanted and (row.old or row.new)):
            side = "unchanged" if row.old and row.new else "added" if row.new else "removed"
            path = part.path if row.new else part.old_path or part.path
            in_files[row.number] = f"{path}:{row.new or row.old} ({side})"
    for each in findings:
        page = f" (p. {bisect_right(document.pages, each.line)})" if document.pages else ""
        yield f"{each.kind} at {in_files.get(each.line) or f'line {each.line}{page}'}"
