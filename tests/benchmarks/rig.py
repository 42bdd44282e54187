"""Starts the real server, puts load on it and reads what that cost."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.installation import Installation
from tests.servers import PostgreSQL, Redis

HERE = Path(__file__).parent
LOADS_THE_RULES = "Is a1B2c3D4e5F6 a key?"  # or the server would load them in the middle of a measurement


class Row(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool | None = None


def cpu_seconds(*pids):
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def running(*command, **options):
    with subprocess.Popen([sys.executable, *command], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def model_server():
    with running(HERE / "model_server.py", stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{process.stdout.readline().strip()}/v1"


def run_peer(patience=None, **workload):
    """Runs a workload in another framework, and returns its figures, or None if it takes longer than `patience`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, HERE / "peers.py", json.dumps(workload)]
        environment = {"HOME": folder, "PATH": os.defpath}  # no keys, and no tracing
        try:
            return json.loads(subprocess.check_output(command, cwd=folder, env=environment, timeout=patience))
        except subprocess.TimeoutExpired:
            return None


class Product:
    def __init__(self, installation, workers, services):
        self.installation, self.api, self._workers, self._started = installation, installation.api(), workers, 0
        self.services = services

    @property
    def web(self):
        return self.installation.server

    @property
    def pids(self):
        return [node.process.pid for node in (self.web, *self._workers)]

    def restart(self, **env):
        self.web.end(signal.SIGTERM)
        self.installation.serve(env=env)

    def start(self, model, turns, **fields):
        seats = 3 if turns == 3 else 4
        self._started += 1
        fields |= {"sides": list("ABCD"[:seats]), "rounds": turns // seats, "extract": False}
        return self.api.start(model=model if ":" in model else f"lab:{model}", **fields)

    def wait(self, sessions=None):
        """Waits until so many sessions have completed, by default all. It reads the log, since asking adds load."""
        while (log := [self.web, *self._workers][-1].log).count('"completed"') < (sessions or self._started):
            assert not any(trouble in log for trouble in ("turn.failed", "Traceback")), log
            time.sleep(0.02)

    def cpu_per_turn(self, turns, rooms, model="unpaced", **fields):
        before = cpu_seconds(*self.pids)
        for _ in range(rooms):
            session = self.start(model, turns, **fields)
            self.wait()
        cpu = cpu_seconds(*self.pids) - before
        assert len(self.api.messages(session)) == turns
        return cpu / (turns * rooms)

    def shell(self, code):
        return json.loads(self.installation.run("manage", "shell", "-v", "0", "-c", code).stdout)


@contextmanager
def product(url, cluster=False):
    with ExitStack() as stack:
        installation = Installation(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        services = ()
        if cluster:
            services = database, redis = stack.enter_context(PostgreSQL(durable=True)), stack.enter_context(Redis())
            installation.use(database=database.new_database(), redis=redis.url)
        stack.callback(installation.close)
        installation.environment["MEETINGROOM_MAX_RUNNING_PER_MEMBER"] = "500"
        installation.environment["MEETINGROOM_MAX_STREAMS_PER_MEMBER"] = "2000"
        installation.run("provider", "add", "lab", "--base-url", url, "--concurrency", "1000")
        installation.run("user", "add", "ada")
        installation.tokens["ada"] = installation.run("token", "create", "ada").stdout.strip()
        installation.serve()
        ours = Product(installation, [installation.start("worker").ready()] if cluster else [], services)
        keyed = {"scenario": "single", "topic": LOADS_THE_RULES, "model": "lab:brief"}
        ours.api.ok("POST", "/sessions/estimate", keyed)
        ours.cpu_per_turn(12, 1)  # warms up
        yield ours
