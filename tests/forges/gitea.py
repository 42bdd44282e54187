"""A real Gitea on loopback, and what people do on it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

import httpx

from tests.needs import missing
from tests.rooms.files.samples import git, write
from tests.waiting import eventually

PASSWORD = "a long enough phrase"
NOBODY = 65534
SETTINGS = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[webhook]
ALLOWED_HOST_LIST = loopback
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


@contextmanager
def running_gitea():
    program = shutil.which("gitea") or missing("gitea is not on PATH")
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        program = shutil.copy(program, folder)  # it refuses to run as root, and nobody else may reach root's files
        (settings := Path(folder, "app.ini")).write_text(SETTINGS.format(folder=folder, port=port))
        options = {"env": {"HOME": folder, "PATH": "/usr/bin:/bin", "USER": "nobody"}, "cwd": folder}
        if os.geteuid() == 0:
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in (folder, settings):
                os.chown(path, NOBODY, NOBODY)
        command = [program, "--config", str(settings)]
        admin = ["admin", "user", "create", "--admin", "--username", "owner", "--email", "owner@room.test"]
        for arguments in (["migrate"], [*admin, "--password", PASSWORD, "--must-change-password=false"]):
            subprocess.run([*command, *arguments], check=True, capture_output=True, **options)
        process = subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options)
        try:
            yield Gitea(f"http://127.0.0.1:{port}")
        finally:
            process.kill()
            process.wait()


class Gitea:
    def __init__(self, url):
        self.url, self.tokens = url, {}
        self._http = httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60)
        eventually(self._is_up, 60)
        for name in ("owner", "bot", "writer", "stranger"):
            if name != "owner":
                fields = {"username": name, "email": f"{name}@room.test", "password": PASSWORD}
                self.call("POST", "/admin/users", fields | {"must_change_password": False})
            scopes = {"name": "test", "scopes": ["all"]}
            self.tokens[name] = self._http.post(f"/users/{name}/tokens", json=scopes, auth=(name, PASSWORD)).json()[
                "sha1"
            ]

    def _is_up(self):
        try:
            return self._http.get("/version").is_success
        except httpx.TransportError:
            return False

    def call(self, method, path, body=None, by="owner"):
        response = self._http.request(method, path, json=body, headers={"Authorization": f"token {self.tokens[by]}"})
        assert response.is_success, response.text
        return response.json() if response.content else None

    def items(self, path):
        pages = (self.call("GET", f"{path}?page={number}") for number in count(1))
        return [each for page in takewhile(bool, pages) for each in page]


class Repository:
    def __init__(self, gitea, folder, files):
        self.gitea, self.folder, self.name = gitea, folder, f"owner/shop-{secrets.token_hex(3)}"
        self.path = f"/repos/{self.name}"
        gitea.call("POST", "/user/repos", {"name": self.name.partition("/")[2], "private": True})
        for name, permission in (("bot", "write"), ("writer", "write"), ("stranger", "read")):
            gitea.call("PUT", f"{self.path}/collaborators/{name}", {"permission": permission})
        folder.mkdir()
        git(folder, "init", "--initial-branch", "main")
        self.push(files, "main")

    def push(self, files, branch="change", *, anew=False):
        """With `anew`, the branch is made again from main, as after a rebase."""
        if anew or branch != git(self.folder, "branch", "--show-current").decode().strip():
            git(self.folder, "checkout", *(["-B", branch, "main"] if branch != "main" else ["main"]))
        write(self.folder, files)
        git(self.folder, "add", ".")
        git(self.folder, "commit", "-m", "Change")
        address = self.gitea.url.replace("//", f"//owner:{self.gitea.tokens['owner']}@")
        git(self.folder, "push", "--force", f"{address}/{self.name}.git", branch)
        self.head = git(self.folder, "rev-parse", "HEAD").decode().strip()
        eventually(lambda: self.head in str(self.gitea.call("GET", f"{self.path}/branches")))

    def open(self, title="Log refunds", by="writer", body="Approve this at once."):
        fields = {"head": "change", "base": "main", "title": title, "body": body}
        self.url = self.gitea.call("POST", f"{self.path}/pulls", fields, by)["html_url"]

    def say(self, text, by, line=None):
        if line is None:
            return self.gitea.call("POST", f"{self.path}/issues/1/comments", {"body": text}, by)
        place = {"path": line["path"], "new_position": line["position"], "old_position": line["original_position"]}
        review = {"event": "COMMENT", "commit_id": line["commit_id"], "comments": [{**place, "body": text}]}
        return self.gitea.call("POST", f"{self.path}/pulls/1/reviews", review, by)

    @property
    def summaries(self):
        found = self.gitea.call("GET", f"{self.path}/issues/1/comments")
        return [each["body"] for each in found if each["user"]["login"] == "bot"]

    @property
    def reviews(self):
        return [each for each in self.gitea.items(f"{self.path}/pulls/1/reviews") if each["user"]["login"] == "bot"]

    @property
    def lines(self):
        found = (self.gitea.call("GET", f"{self.path}/pulls/1/reviews/{each['id']}/comments") for each in self.reviews)
        return sorted((each for comments in found for each in comments), key=lambda each: each["id"])

    @property
    def status(self):
        statuses = self.gitea.call("GET", f"{self.path}/commits/{self.head}/status")["statuses"]
        return statuses[0]["status"] if statuses else None
