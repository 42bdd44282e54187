"""Redacts from a session's record what is never public: errors, costs, files, and who steered."""

from dataclasses import replace
from pathlib import PureWindowsPath

from artifacts.public.masking import Mask
from rooms.files.room_files import ATTACHED
from rooms.protocol.transcript import (
    Carried,
    Control,
    CsoCall,
    CsoPass,
    Doubt,
    Exhausted,
    Handover,
    Message,
    Overrule,
    Phase,
    Replacement,
    Skip,
    Transcript,
    WrapUp,
)
from rooms.record import Record

BOSS = "Boss"
_OUT_OF_BUDGET = "The budget was reached, so the session ended early."


def redacted(record: Record, mask: Mask) -> Record:
    files = dict.fromkeys(sight.file for each in record.transcript.messages for sight in each.marks.sights)
    names = {file: f"picture {number}" if len(files) > 1 else "a picture" for number, file in enumerate(files, 1)}
    messages = tuple(_message(each, names) for each in record.transcript.messages)
    transcript = Transcript(messages, tuple(map(_control, record.transcript.controls)))
    return replace(record, setup=mask(replace(record.setup, earlier=())), transcript=mask(transcript))


def without_file_names(content: str, phase: str) -> str:
    return "I have attached files." if phase == Phase.BOSS and content.startswith(f"{ATTACHED}\n") else content


def model_name(ref: str) -> str:
    """A model's bare name, without the team's name for its provider or the folder of its file."""
    return PureWindowsPath(ref.partition(":")[2] or ref).name


def _message(message: Message, names: dict[str, str]) -> Message:
    sights = tuple(replace(each, file=names[each.file]) for each in message.marks.sights)
    return replace(
        message,
        content=without_file_names(message.content, message.phase),
        author=BOSS if message.phase is Phase.BOSS else message.author,
        model=model_name(message.model),
        marks=replace(message.marks.without_files(), second_call=None, sights=sights),
    )


def _control(control: Control) -> Control:
    """Redacts a control entry. There is no default case, so mypy refuses a new kind until it is decided on here."""
    match control:
        case Skip():
            return Skip(control.seat)
        case Replacement():
            return Replacement(control.seat, model_name(control.old), model_name(control.new))
        case Overrule():
            return replace(control, by=f"The {BOSS}")
        case WrapUp():
            return replace(control, reason=_OUT_OF_BUDGET if control.for_budget else "It was wrapped up early.")
        case Exhausted():
            return Exhausted(_OUT_OF_BUDGET)
        case CsoPass():
            return replace(control, problem=control.problem and "its model failed.")
        case Handover():  # its replies are other people's, and the rest names files
            findings = (Carried(it.objection, it.seat, it.raised.without_files()) for it in control.findings)
            return Handover(control.last, tuple(findings))
        case CsoCall() | Doubt():
            return control
