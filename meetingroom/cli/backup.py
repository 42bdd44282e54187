from pathlib import Path
from typing import Annotated

import typer
from django.template.defaultfilters import pluralize

from meetingroom.backup.archive import Archive, Manifest
from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.home import alone, prepare_home, record_the_secret


def backup(file: Path) -> None:
    """Save everything to one file. Servers and workers may keep running."""
    prepare_home()
    from meetingroom.backup.save import save_backup

    config = read_config()
    source = "PostgreSQL" if config.database_url else config.home
    say(f"Saved {_contents(save_backup(file, config))} from {source} to {file}.")
    if config.secret_key:
        say("It holds every private room. Keep MEETINGROOM_SECRET_KEY too: the providers' keys need it.")
    else:
        say("It holds every private room and the providers' keys, so keep it safe.")


def restore(
    file: Path,
    without_keys: Annotated[
        bool, typer.Option("--without-keys", help="Leave out the providers' keys that cannot be decrypted.")
    ] = False,
) -> None:
    """Fill a new installation from a backup, on SQLite or PostgreSQL."""
    archive = Archive.checked(file)
    prepare_home()
    from meetingroom.backup.restore import restore_files, restore_rows

    with alone():
        restore_rows(archive, without_keys=without_keys)
        kept = restore_files(archive, read_config().home)
    prepare_home()  # migrates what an earlier release had saved
    record_the_secret()
    say(f"Restored {_contents(archive.manifest)}, as of {archive.manifest.created_at:%Y-%m-%d %H:%M} UTC.")
    for name in kept:
        say(f"{name} was here already, and was kept. The backup has another version, as home/{name}.", "yellow")


def _contents(manifest: Manifest) -> str:
    counts = [manifest.rows[model] for model in ("accounts.user", "rooms.room", "rooms.message")]
    nouns = ("user", "room", "message")
    return ", ".join(f"{count:,} {noun}{pluralize(count)}" for count, noun in zip(counts, nouns, strict=True))
