"""The MEETINGROOM_* variables, and the home folder that they point to."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qs, urlsplit

import dj_database_url
from filelock import FileLock
from platformdirs import user_data_path
from pydantic import Field, HttpUrl, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from meetingroom.lib.errors import Invalid
from meetingroom.lib.private import keep_private

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8765
DATABASE_FILE = "meetingroom.sqlite3"
_PRIVATE = ("secret.key", "config.toml", "personas", "scenarios", "evaluations")
_ESCAPING = "Percent-encode any @, /, ? or # in the password."


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MEETINGROOM_", env_ignore_empty=True, str_strip_whitespace=True)

    home: Path = Field(default_factory=lambda: user_data_path("meetingroom", appauthor=False))
    secret_key: str = Field("", repr=False)
    database_url: str = Field("", repr=False)
    redis_url: str = Field("", repr=False)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None
    url: str = ""
    token: str = Field("", repr=False)
    model: str = ""
    smtp_url: str = Field("", repr=False)
    mail_from: str = ""
    mirror_only: bool = False
    mirror_rate: PositiveInt = 240
    max_running: PositiveInt = 500
    max_running_per_member: PositiveInt = 20
    max_streams_per_member: PositiveInt = 100

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("url")
    @classmethod
    def _origin(cls, url: str) -> str:
        if not url:
            return url
        if "://" not in url or (parsed := HttpUrl(url)).path != "/" or parsed.query or parsed.username:
            raise ValueError("Give the scheme, the host and any port, and no path, as in http://room.lan:8765")
        return str(parsed).rstrip("/")

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _lower_case(cls, word: str | None) -> str | None:
        return word and word.strip().lower()

    # No error repeats the address, which may hold a password.
    @field_validator("database_url")
    @classmethod
    def _postgresql(cls, url: str) -> str:
        if not url:
            return url
        try:
            readable = url.startswith(("postgres://", "postgresql://")) and dj_database_url.parse(url)["NAME"]
        except ValueError:
            readable = False
        if not readable:
            raise ValueError(f"Write it as postgresql://user:password@host:5432/database. {_ESCAPING}")
        if not (find_spec("psycopg") and find_spec("psycopg_pool")):
            raise ValueError(
                'PostgreSQL needs the extra "postgres". In Meeting Room\'s folder, run: pip install ".[postgres]"'
            )
        return url

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            readable = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
        except ValueError:
            readable = False
        if url and not (readable and re.fullmatch(r"/?\d*", parts.path)):
            raise ValueError(f"Write it as redis://:password@host:6379/0, or with rediss:// for TLS. {_ESCAPING}")
        # Kombu takes a word that it does not know for "none".
        if url and not set(parse_qs(parts.query).get("ssl_cert_reqs", ())) <= {"required", "optional", "none"}:
            raise ValueError("Leave ssl_cert_reqs out, so that the certificate is verified, or write it as required.")
        return url

    @field_validator("smtp_url")
    @classmethod
    def _smtp(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            readable = parts.scheme in ("smtp", "smtps", "smtp+starttls") and parts.hostname and parts.port != 0
        except ValueError:
            readable = False
        if url and not readable:
            raise ValueError(
                f"Write it as smtps://user:password@host, or with smtp+starttls:// or smtp://. {_ESCAPING}"
            )
        return url

    @property
    def server_url(self) -> str:
        """Where the server is reached: the public address, else where it last listened."""
        if self.url:
            return self.url
        noted = self.home / "address"
        return (noted.exists() and noted.read_text(encoding="utf-8")) or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"

    def note_address(self, url: str) -> None:
        """Records where the server listens, for `server_url`."""
        with suppress(OSError):  # a full disk must not keep the server from starting
            (self.home / "address").write_text(url, encoding="utf-8")

    @contextmanager
    def lock_home(self) -> Iterator[None]:
        """Creates the home, and holds a file lock on it against commands that started at the same time."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.home / "setup.lock").acquire()
        except OSError as error:
            raise Invalid(f"Cannot use {self.home} as the data folder: {error.strerror}.", "MEETINGROOM_HOME") from None
        with lock:
            yield

    def make_home_private(self) -> list[Path]:
        """Restricts the home's sensitive files to their owner, and returns those that others can still read.

        A home folder that existed keeps its own mode, as it may have other uses.
        """
        with self.lock_home():
            database = (self.home / DATABASE_FILE).resolve()
            with suppress(OSError):  # it exists; or it cannot, and whatever needs it says so
                if not self.database_url:
                    # SQLite gives its other files this one's mode. Opening one that exists would drop our locks on it.
                    database.touch(mode=0o600, exist_ok=False)
            with suppress(OSError):
                if self.home.stat().st_mode & 0o077:
                    (self.home / "evaluations").mkdir(mode=0o700)
            paths = [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
            return [path for path in (*paths, *(self.home / name for name in _PRIVATE)) if not keep_private(path)]

    def read_secret_key(self) -> str:
        with self.lock_home():
            if self.secret_key:
                return self.secret_key
            path = self.home / "secret.key"
            path.touch(mode=0o600)
            if not path.stat().st_size:
                try:
                    path.write_text(secrets.token_urlsafe(48), encoding="utf-8")
                except OSError as error:
                    raise Invalid(f"Cannot write {path}: {error.strerror}.", "MEETINGROOM_HOME") from None
            return path.read_text(encoding="utf-8").strip()


def read_config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(first["msg"].removeprefix("Value error, "), f"MEETINGROOM_{first['loc'][0]}".upper()) from None


def server_at(url: str) -> Config:
    """Returns the configuration for a client command, whose `--url` overrides MEETINGROOM_URL."""
    config = read_config()
    try:
        return Config(url=url) if url else config
    except ValidationError as error:
        raise Invalid(error.errors()[0]["msg"].removeprefix("Value error, "), "--url") from None
