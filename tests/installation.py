"""The product as its users run it: the real command, in a home of its own."""

import json
import os
import re
import subprocess
import sys

import httpx

from tests import forked
from tests.rest import Rest
from tests.waiting import eventually

PASSWORD = "a long enough phrase"
FROM_THE_CHECKOUT = (sys.executable, "-m", "meetingroom")


def is_own_set_up(variable):
    """The developer's settings and keys, which no test may use."""
    return variable.startswith(("MEETINGROOM_", "OLLAMA_")) or variable.endswith(("_API_KEY", "_BASE_URL"))


class Node:
    """A server or a worker."""

    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path

    def ready(self):
        eventually(lambda: "Ctrl-C" in self.log or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log
        return self

    def end(self, how):
        self.process.send_signal(how)
        return self.process.wait(30)

    @property
    def log(self):
        return self._log_path.read_text()

    @property
    def url(self):
        return re.search(r"running at (\S+)/", self.log)[1]

    def entries(self, event=None):
        entries = [json.loads(line) for line in re.findall(r"^\{.*\}$", self.log, re.MULTILINE)]
        return [entry for entry in entries if event in (None, entry["event"])]


class Installation:
    def __init__(self, folder, command=FROM_THE_CHECKOUT, forks_nodes=False):
        self.folder, self.command, self.home = folder, command, folder / "home"
        self.environment = {name: value for name, value in os.environ.items() if not is_own_set_up(name)}
        self.environment["MEETINGROOM_HOME"] = str(self.home)
        for name in ("DJANGO_SETTINGS_MODULE", "FORCE_COLOR", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"):
            self.environment.pop(name, None)
        self.tokens, self.server, self.url = {}, None, ""
        self._processes, self.nodes = [], []
        self.forks_nodes = forks_nodes  # for tests that only need a server, and are not about its process
        self.http = httpx.Client(timeout=30, trust_env=False)

    def spawn(self, *arguments, env=None, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {**self.environment, **(env or {})}
        self._processes.append(
            subprocess.Popen([*self.command, *arguments], cwd=self.folder, env=environment, encoding="utf-8", **options)
        )
        return self._processes[-1]

    def run(self, *arguments, status=0, stdin="", env=None, seconds=120):
        if forked.AVAILABLE and self.command == FROM_THE_CHECKOUT:
            environment = {**self.environment, **(env or {})}
            done = forked.run(arguments, cwd=self.folder, env=environment, stdin=stdin, seconds=seconds)
        else:
            process = self.spawn(*arguments, env=env)
            printed = process.communicate(stdin, timeout=seconds)
            done = subprocess.CompletedProcess(arguments, process.returncode, *printed)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def serve(self, *arguments, env=None):
        """Starts the server, and returns what it printed. Unless told a port, it takes a free one."""
        self.server = self.start("serve", "--port", "0", *arguments, env=env).ready()
        self.url = self.server.url
        return self.server.log

    def start(self, *arguments, env=None):
        path = self.folder / f"{arguments[0]}-{len(self.nodes)}.log"
        with path.open("w") as file:
            if self.forks_nodes and forked.AVAILABLE:
                environment, paths = {**self.environment, **(env or {})}, [os.devnull, path, path]
                self._processes.append(forked.Forked(arguments, cwd=self.folder, env=environment, paths=paths))
            else:
                self.spawn(*arguments, env=env, stdout=file, stderr=file)
        self.nodes.append(Node(self._processes[-1], path))
        return self.nodes[-1]

    def use(self, *, database=None, redis=None):
        urls = {"MEETINGROOM_DATABASE_URL": database, "MEETINGROOM_REDIS_URL": redis}
        self.environment |= {name: url for name, url in urls.items() if url}

    @property
    def port(self):
        return self.url.rpartition(":")[2]

    def api(self, name="ada", node=None):
        def send(method, path, body, headers):
            return self.http.request(method, (node or self).url + path, json=body, headers=headers)

        return Rest(send, self.tokens[name])

    def log_in(self, name="ada"):
        """Logs `http` in to the pages, and returns the field that a form then needs."""
        self.http.get(login := f"{self.url}/accounts/login/")
        csrf = {"csrfmiddlewaretoken": self.http.cookies["meetingroom_csrf"]}
        self.http.post(login, data={"login": name, "password": PASSWORD, **csrf})
        return {"csrfmiddlewaretoken": self.http.cookies["meetingroom_csrf"]}

    def close(self):
        self.http.close()
        for process in self._processes:
            process.kill()
            process.wait()
        for node in self.nodes:
            faults = [line for line in node.log.splitlines() if "Traceback" in line or "never awaited" in line]
            assert not faults, "\n".join(faults)
