"""The product as its users run it: the real command, in a home of its own."""

import os
import re
import subprocess
import sys

import httpx

from tests.rest import Rest
from tests.waiting import eventually

PASSWORD = "a long enough phrase"


class Installation:
    def __init__(self, folder, command=(sys.executable, "-m", "meetingroom")):
        self.folder, self.command, self.home = folder, command, folder / "home"
        self.environment = {**os.environ, "MEETINGROOM_HOME": str(self.home)}
        for name in ("DJANGO_SETTINGS_MODULE", "FORCE_COLOR", "NO_COLOR"):
            self.environment.pop(name, None)
        self.tokens, self.server, self.url = {}, None, ""
        self._processes = []
        self.http = httpx.Client(timeout=30, trust_env=False)

    def spawn(self, *arguments, env=None, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {**self.environment, **(env or {})}
        self._processes.append(
            subprocess.Popen([*self.command, *arguments], cwd=self.folder, env=environment, encoding="utf-8", **options)
        )
        return self._processes[-1]

    def run(self, *arguments, status=0, stdin="", env=None, seconds=120):
        process = self.spawn(*arguments, env=env)
        stdout, stderr = process.communicate(stdin, timeout=seconds)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def serve(self, *arguments, env=None):
        """Starts the server, and returns what it printed. Unless told a port, it takes a free one."""
        log = self.folder / "server.log"
        with log.open("w") as file:
            self.server = self.spawn("serve", "--port", "0", *arguments, env=env, stdout=file, stderr=file)
        eventually(lambda: "Ctrl-C" in log.read_text() or self.server.poll() is not None, 60)
        assert self.server.poll() is None, log.read_text()
        self.url = re.search(r"running at (\S+)/", log.read_text())[1]
        return log.read_text()

    @property
    def port(self):
        return self.url.rpartition(":")[2]

    def api(self, name="ada"):
        def send(method, path, body, headers):
            return self.http.request(method, self.url + path, json=body, headers=headers)

        return Rest(send, self.tokens[name])

    def close(self):
        self.http.close()
        for process in self._processes:
            process.kill()
            process.wait()
        log = self.folder / "server.log"
        assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()
