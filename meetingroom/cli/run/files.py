"""Turns `--file` into uploads, and reports what became of them."""

import sys
from collections import defaultdict
from pathlib import Path

from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import LARGEST_FILE
from meetingroom.lib.text import decode, is_binary, remark_on
from meetingroom.sdk.uploads import read_path
from rooms.documents.diffs import COLOUR, looks_like_a_diff
from rooms.documents.document import Upload
from rooms.documents.screening import masked_in
from rooms.types.replies import AttachmentOut, SessionOut

MOST_TOLD = 20
PIPED_DIFF = "changes.diff"


def question_in(argument: str, named: list[str]) -> str:
    if argument != "-":
        return argument
    if "-" in named:
        raise Invalid("Standard input is the question already.", "--file")
    data = _piped("topic")
    if is_binary(data):
        raise Invalid("Standard input is not text. Give a question, and pipe the file in with --file -.", "topic")
    text, encoding = decode(data)
    if not text.strip():
        raise Invalid("- reads the question from standard input, which is empty.", "topic")
    if remark := remark_on(encoding):
        say(f"The question: {remark}", "yellow")
    return text


def gather(names: list[str], *, for_review: bool) -> list[Upload]:
    return [
        piped_upload(_piped("--file"), for_review=for_review) if name == "-" else _from_path(Path(name))
        for name in dict.fromkeys(names)
    ]


def report_attachment(name: str, attachment: AttachmentOut) -> None:
    if count := len(attachment.files):
        say(
            f"Attached {attachment.files[0].name}."
            if count == 1
            else f"Attached {count:,} files from {name.removesuffix('.zip')}.",
            "dim",
        )
    _tell("Left out ", [(each.name, each.reason) for each in attachment.left_out])
    remarks = [
        (file.name, file.remark.removesuffix(masked_in(file.remark))) for file in attachment.files if file.remark
    ]
    _tell("", [(name, remark.strip()) for name, remark in remarks if remark])


def report_masked(session: SessionOut, attachments: list[AttachmentOut]) -> None:
    """Reports what was masked in the request's own text. What became of its files has been reported already."""
    reported = [each for attachment in attachments for each in attachment.left_out]
    _tell("Left out ", [(each.name, each.reason) for each in session.left_out if each not in reported])


def _tell(prefix: str, remarks: list[tuple[str, str]]) -> None:
    """Prints a line for each reason, so that a hundred empty files cannot crowd out one secret."""
    by_reason = defaultdict(list)
    for name, reason in remarks:
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - MOST_TOLD:,} more" * (len(names) > MOST_TOLD)
        say(f"{prefix}{', '.join(names[:MOST_TOLD])}{more}: {reason}", "yellow")


def piped_upload(data: bytes, *, for_review: bool = False) -> Upload:
    is_diff = for_review or looks_like_a_diff(COLOUR.sub("", data[:100_000].decode(errors="replace")))
    return Upload(PIPED_DIFF if is_diff else "stdin", data)


def _piped(field: str) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise Invalid("- reads standard input, and nothing is piped in.", field)
    return sys.stdin.buffer.read(LARGEST_FILE + 1)


def _from_path(path: Path) -> Upload:
    upload, left_out = read_path(path, "--file")
    _tell("Left out ", [(each.name, each.reason) for each in left_out])
    return upload
