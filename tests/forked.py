"""Runs the command in a fork of a process that has its imports done, which are most of what a short one costs."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connections

AVAILABLE = sys.platform == "linux"
# None of these reads the settings, so each fork can have a home of its own.
PRELOADED = [
    *("structlog", "aiohttp_socks", "httpx2", "httpcore2", "meetingroom.cli.run", "prometheus_client"),
    *("meetingroom.cli", "meetingroom.cli.run.keyboard", "meetingroom.lib.markdown", "personas.providers.client"),
    *("rooms.protocol.formats", "rooms.protocol.prompts", "rooms.documents.reading", "django.contrib.admin"),
    *("twisted.web.http", "twisted.internet.endpoints", "celery.app.base", "celery.beat", "kombu.transport.redis"),
    *(
        "django.db.backends.sqlite3.base",
        "genai_prices.data",
        "httpx",
        "psycopg",
        "redis.asyncio",
        "mcp",
        "requests",
        "jwt",
        "qrcode",
        "fido2.webauthn",
        "oauthlib.oauth2",
        __name__,
    ),
]


class Forked:
    """As much of `Popen` as the tests need. `paths` are the files of its three streams."""

    def __init__(self, arguments, *, cwd, env, paths):
        forks = multiprocessing.get_context("forkserver")
        forks.set_forkserver_preload(PRELOADED)
        self._process = forks.Process(target=_main, args=([str(each) for each in arguments], cwd, env, paths))
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def run(arguments, *, cwd, env, stdin, seconds):
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        paths[0].write_text(stdin, encoding="utf-8")
        process = Forked(arguments, cwd=cwd, env=env, paths=paths)
        try:
            status = process.wait(seconds)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, *(path.read_text(encoding="utf-8") for path in paths[1:]))


def _main(arguments, cwd, env, paths):
    from meetingroom.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(paths):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
    sys.stdin, sys.argv = open(0, encoding="utf-8", closefd=False), ["meetingroom", *arguments]  # noqa: SIM115
    try:
        main()
    finally:
        if settings.configured:
            connections.close_all()  # a fork ends without the interpreter's own tidying up
