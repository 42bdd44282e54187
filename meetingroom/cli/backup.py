import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from django.template.defaultfilters import pluralize

from meetingroom.backup.archive import Archive, Manifest
from meetingroom.cli.signals import STOP_SIGNALS
from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.home import home_locked, prepare_home
from meetingroom.lib.errors import Invalid


def backup(file: Path) -> None:
    """Save everything to one file. Servers and workers may keep running."""
    prepare_home()
    from meetingroom.backup.save import save_backup

    for number in STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # not one that nohup has turned off
            signal.signal(number, lambda number, _: sys.exit(128 + number))  # which tidies up on its way out
    config = read_config()
    source = "PostgreSQL" if config.database_url else config.home
    say(f"Saved {_contents(save_backup(file, config))} from {source} to {file}.")
    if config.secret_key:
        say("It holds every private room. Keep MEETINGROOM_SECRET_KEY too: keys and second factors need it.")
    else:
        say("It holds every private room and the providers' keys, so keep it safe.")


def restore(
    file: Path,
    old_key_env: Annotated[
        str, typer.Option(metavar="VARIABLE", help="Holds the MEETINGROOM_SECRET_KEY that the backup was made under.")
    ] = "",
    without_keys: Annotated[
        bool, typer.Option("--without-keys", help="Leave out the providers' keys that cannot be decrypted.")
    ] = False,
) -> None:
    """Fill a new installation from a backup, on SQLite or PostgreSQL."""
    old_key = os.environ.get(old_key_env, "").strip()
    if old_key_env and not old_key:
        raise Invalid("That variable is not set. Give its name, and not the key.", "--old-key-env")
    archive = Archive.checked(file)
    prepare_home()
    from meetingroom.accounts.second_factors import REMEDY, users_locked_out
    from meetingroom.backup.restore import restore_files, restore_rows

    with home_locked():
        restore_rows(archive, old_key=old_key, without_keys=without_keys)
        kept = restore_files(archive, read_config().home)
    prepare_home()  # migrates what an earlier release had saved
    say(f"Restored {_contents(archive.manifest)}, as of {archive.manifest.created_at:%Y-%m-%d %H:%M} UTC.")
    if names := ", ".join(users_locked_out()):
        say(f"These users cannot log in, since their second factors cannot be read: {names}. {REMEDY}", "yellow")
    for name in kept:
        say(f"{name} was here already, and was kept. The backup has another version, as home/{name}.", "yellow")


def _contents(manifest: Manifest) -> str:
    counts = [manifest.rows[model] for model in ("accounts.user", "rooms.room", "rooms.message")]
    nouns = ("user", "room", "message")
    return ", ".join(f"{count:,} {noun}{pluralize(count)}" for count, noun in zip(counts, nouns, strict=True))
