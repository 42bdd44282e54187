"""After a session's end: its extraction, one try at each delivery, and the bundle."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import typer

from artifacts.bundle.files import write_to
from artifacts.delivery.actions import EXTRACTION_PATIENCE
from meetingroom.cli.run.host import Host
from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid

POLL_SECONDS = 0.1, 1  # at first, and at most
UNFINISHED = {"pending": "is left for a server to finish", "failed": "failed", "skipped": "was skipped"}


async def wait_for_jobs(host: Host) -> None:
    def is_extracting() -> bool:
        return (extraction := host.outcome().extraction) is not None and extraction.state == "pending"

    def is_delivering() -> bool:
        return any(each.state in ("held", "pending") and not each.replies for each in host.deliveries())

    if await asyncio.to_thread(is_extracting):
        say("Extracting a summary, tasks and wiki pages. Ctrl-C skips that.", "dim")
    for is_busy in (is_extracting, is_delivering):
        pause = POLL_SECONDS[0]
        with suppress(TimeoutError):
            async with asyncio.timeout(EXTRACTION_PATIENCE.total_seconds()):
                while await asyncio.to_thread(is_busy):  # noqa: ASYNC110
                    await asyncio.sleep(pause := min(pause * 1.2, POLL_SECONDS[1]))


def report_jobs(host: Host) -> None:
    extraction = host.outcome().extraction
    if extraction and extraction.state == "done":
        _tell_of_items(host, extraction.headline, extraction.dropped)
    elif extraction:
        say(f"Extraction {UNFINISHED[extraction.state]}. {extraction.notice}", "yellow")
    for delivery in host.deliveries():
        reply = delivery.replies[-1].text if delivery.replies else ""
        if delivery.state == "delivered":
            say(f"Delivered to {delivery.sink} ({delivery.event}). {reply}", "dim")
        else:
            again = " A running server tries again." * (delivery.state != "cancelled")
            say(f"Not delivered to {delivery.sink} ({delivery.event}). {reply}{again}", "yellow")


def _tell_of_items(host: Host, headline: str, dropped: int) -> None:
    if headline:
        say(f"Summary: {headline}")
    for each in host.artifacts():
        if each.kind in ("task", "wiki"):
            label = "Task" if each.kind == "task" else "Wiki"
            say(f"{label}: {each.title} ({', '.join(f'#{number}' for number in each.sources)})")
    if dropped:
        say(f"Dropped for citing no message: {dropped}.", "dim")


def check_folder(folder: Path) -> None:
    """Before any model is paid."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise Invalid(f"{nearest} is no folder that can be written to.", "--out")


def write_bundle(host: Host, folder: Path) -> None:
    try:
        renamed = write_to(folder, files := host.bundle())
    except OSError as error:
        say(f"Error: --out: {error.filename} cannot be written: {error.strerror}.", "red")
        raise typer.Exit(1) from None
    say(f"Wrote {len(files)} files to {folder}.", "dim")
    for old, new in renamed.items():
        say(f"{old} was there and differs, so the new one is {new}.", "yellow")
