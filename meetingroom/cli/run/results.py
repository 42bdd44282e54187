"""Reports a finished session's extraction and deliveries, and writes its bundle."""

import os
from pathlib import Path
from uuid import UUID

import typer

from artifacts.bundle.files import files_of, write_to
from artifacts.bundle.shape import Record
from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid
from meetingroom.sdk.host import Host

UNFINISHED = {"pending": "is left for a server to finish", "failed": "failed", "skipped": "was skipped"}


def report_jobs(host: Host, session: UUID) -> None:
    extraction = host.outcome(session).extraction
    if extraction and extraction.state == "done":
        _report_items(host, session, extraction.headline, extraction.dropped)
    elif extraction:
        say(f"Extraction {UNFINISHED[extraction.state]}. {extraction.notice}", "yellow")
    for delivery in host.deliveries(session):
        reply = delivery.replies[-1].text if delivery.replies else ""
        if delivery.state == "delivered":
            say(f"Delivered to {delivery.sink} ({delivery.event}). {reply}", "dim")
        else:
            again = " A running server tries again." * (delivery.state != "cancelled")
            say(f"Not delivered to {delivery.sink} ({delivery.event}). {reply}{again}", "yellow")


def _report_items(host: Host, session: UUID, headline: str, dropped: int) -> None:
    if headline:
        say(f"Summary: {headline}")
    for each in host.artifacts(session):
        if each.kind in ("task", "wiki"):
            label = "Task" if each.kind == "task" else "Wiki"
            say(f"{label}: {each.title} ({', '.join(f'#{number}' for number in each.sources)})")
    if dropped:
        say(f"Dropped for citing no message: {dropped}.", "dim")


def check_folder(folder: Path) -> None:
    """Refuses a folder that cannot be written to, before any model is paid."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise Invalid(f"{nearest} is no folder that can be written to.", "--out")


def write_bundle(host: Host, session: UUID, folder: Path) -> None:
    """Writes the bundle's files. They are made here, so that no server chooses a path on this computer."""
    files = files_of(Record.model_validate_json(host.record(session)))
    try:
        renamed = write_to(folder, files)
    except OSError as error:
        say(f"Error: --out: {error.filename} cannot be written: {error.strerror}.", "red")
        raise typer.Exit(1) from None
    say(f"Wrote {len(files)} files to {folder}.", "dim")
    for old, new in renamed.items():
        say(f"{old} was there and differs, so the new one is {new}.", "yellow")
