"""PostgreSQL and Redis of the tests' own, on free loopback ports and in scratch folders."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import redis

from tests.needs import missing
from tests.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class _Service:
    def __init__(self, port=None):
        self.port, self.process = port or free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix="meetingroom-service-"))

    def _start(self, command, **options):
        log = self.folder / "log"
        with log.open("a") as file:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=file, stderr=file, **options)
        eventually(lambda: self.process.poll() is not None or self._answers())
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(30)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(_Service):
    """It keeps nothing, so a restart empties it."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        if not shutil.which("redis-server"):
            missing("Needs redis-server on PATH.")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        self._start(["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""])

    def _answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()


class PostgreSQL(_Service):
    stop_signal = getattr(signal, "SIGQUIT", None)  # like a crash: it must then recover from its log

    def __init__(self, port=None, durable=False):
        self._fsync = "on" if durable else "off"
        # Debian keeps the server's programs off PATH.
        folders = [*os.get_exec_path(), *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
        initdb = shutil.which("initdb", path=os.pathsep.join(map(str, folders)))
        if not initdb:
            missing("Needs PostgreSQL's server.")
        super().__init__(port)
        self._programs = Path(initdb).resolve().parent
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if self._as:
            shutil.chown(self.folder, "nobody")
        options = ["--username=tests", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([initdb, "data", *options], cwd=self.folder, check=True, capture_output=True, **self._as)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", f"fsync={self._fsync}"]
        self._start([self._programs / "postgres", "-D", "data", *options], **self._as)

    def url(self, name):
        return f"postgresql://tests@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        name = f"db_{uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def execute(self, sql, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def _answers(self):
        ready = [self._programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "tests"]
        return subprocess.run([*ready, "-d", "postgres"], check=False).returncode == 0
