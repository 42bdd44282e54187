"""Chooses where a command works: with MEETINGROOM_TOKEN on the server, and else in this computer's data folder."""

from typing import TYPE_CHECKING

from meetingroom.config import read_config

if TYPE_CHECKING:
    from meetingroom.sdk.archive import Archive
    from meetingroom.sdk.connection import Connection
    from meetingroom.sdk.host import Host


def open_host() -> "Host":
    if connection := _connection():
        from meetingroom.sdk.remote import RemoteHost

        return RemoteHost(connection)
    from meetingroom.sdk.local import LocalHost

    return LocalHost()


def open_archive() -> "Archive":
    if connection := _connection():
        from meetingroom.sdk.archive import RemoteArchive

        return RemoteArchive(connection)
    from meetingroom.sdk.local_archive import LocalArchive

    return LocalArchive()


def _connection() -> "Connection | None":
    """Without a token, it prepares the home instead."""
    if (config := read_config()).token:
        from meetingroom.sdk.connection import Connection

        return Connection(config.server_url, config.token)
    from meetingroom.home import prepare_home

    prepare_home()
    return None
