"""Runs the command in a fork of a process that has its imports done, which are most of what a short one costs."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connections

AVAILABLE = sys.platform == "linux"
# None of these reads the settings, so each fork can have a home of its own.
PRELOADED = [
    *("meetingroom.cli", "meetingroom.cli.run.keyboard", "meetingroom.lib.markdown", "personas.providers.client"),
    *("rooms.protocol.formats", "rooms.protocol.prompts", "rooms.files.reading", "django.contrib.admin"),
    *("django.db.backends.sqlite3.base", "genai_prices.data", "httpx", "psycopg", "redis.asyncio", __name__),
]
STREAMS = ("stdin", "stdout", "stderr")


def run(arguments, *, cwd, env, stdin, seconds):
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(PRELOADED)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        paths = [Path(folder, name) for name in STREAMS]
        paths[0].write_text(stdin, encoding="utf-8")
        process = forks.Process(target=_main, args=([str(each) for each in arguments], cwd, env, paths))
        process.start()
        stack.callback(process.kill)
        process.join(seconds)
        printed = [path.read_text(encoding="utf-8") for path in paths[1:]]
        return subprocess.CompletedProcess(arguments, process.exitcode, *printed)


def _main(arguments, cwd, env, paths):
    from meetingroom.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(paths):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    sys.stdin, sys.argv = open(0, encoding="utf-8", closefd=False), ["meetingroom", *arguments]  # noqa: SIM115
    try:
        main()
    finally:
        if settings.configured:
            connections.close_all()  # a fork ends without the interpreter's own tidying up
