"""GitHub and GitLab as far as a review needs them, over real HTTP, with their paging and their rules for lines."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from unidiff import PatchSet

from tests.rooms.files.samples import DIFF, zipped

TOKEN, PER_PAGE = "the-forges-own-token", 2
PEOPLE = {"bot": 1, "writer": 2, "stranger": 3}


@dataclass
class Answer:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class ScriptedForge:
    """`faults` are answers to give first, each once, to a request that matches. None drops the line after the work."""

    def __init__(self):
        self.diff, self.head, self.is_large, self.withheld = DIFF, "a" * 40, False, ()
        self.notes, self.drafts, self.statuses, self.resolved, self.reviews = [], [], [], set(), 0
        self.last_status = []
        self.faults, self.exchanges, self._ids = [], [], count(100)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def say(self, text, by, thread=None, place=None):
        id_ = next(self._ids)
        self.notes.append({"id": id_, "by": by, "body": text, "thread": thread or (place and id_), "place": place})
        return self.notes[-1]

    @property
    def summaries(self):
        return [each["body"] for each in self.notes if each["by"] == "bot" and not each["thread"]]

    @property
    def lines(self):
        return [each for each in self.notes if each["by"] == "bot" and each["thread"]]

    def edit(self, id_, body):
        (note,) = (each for each in self.notes if each["id"] == int(id_))
        note.update(body)
        return note

    def places(self):
        """The lines that a comment may sit on, each as its path and its numbers before and after."""
        shown = (file for file in PatchSet(self.diff) if file.path not in self.withheld)
        return {(file.path, it.source_line_no, it.target_line_no) for file in shown for hunk in file for it in hunk}

    def patches(self):
        return [(file, "" if file.path in self.withheld else "".join(map(str, file))) for file in PatchSet(self.diff)]

    def archive(self):
        return zipped({"shop-aaaa/app/api.py": "refund(order)", "shop-aaaa/.gitignore": "app/"})

    def page(self, items, query):
        number = int(query.get("page", 1))
        link = '<http://elsewhere.invalid/>; rel="next"' if len(items) > number * PER_PAGE else '<x>; rel="first"'
        return Answer(200, items[(number - 1) * PER_PAGE :][:PER_PAGE], {"Link": link} if items[PER_PAGE:] else {})


class GitHub(ScriptedForge):
    KIND, PAGE, ROOT = "github", "/acme/shop/pull/7", "/api/v3"

    def answer(self, method, path, query, body, accept):
        match method, *path.removeprefix(self.ROOT).removeprefix("/repos/acme/shop").split("/")[1:]:
            case "GET", "user":
                return Answer(403, {"message": "Resource not accessible by integration"})
            case "POST", "api", "graphql":
                return {"data": self._graphql(body["query"], body["variables"])}
            case "GET", "pulls", "7" if "diff" in accept:
                return (
                    Answer(406, {"message": "The diff exceeded the maximum"}) if self.is_large else self.diff.encode()
                )
            case "GET", "pulls", "7":
                base = {"sha": "b" * 40, "ref": "main", "repo": {"full_name": "acme/shop"}}
                facts = {"title": "Log refunds", "body": None, "draft": False, "state": "open", "changed_files": 2}
                return {"user": self._user("writer"), "head": {"sha": self.head}, "base": base, **facts}
            case "GET", "pulls", "7", "files":
                return self.page([self._file(*each) for each in self.patches()], query)
            case "GET", "zipball", _:
                return Answer(302, headers={"Location": f"{self.url.replace('127.0.0.1', 'localhost')}/download"})
            case "GET", "contents", "AGENTS.md" if query == {"ref": "main"}:
                return b"Bind every parameter."
            case "GET", "collaborators", name, "permission":
                return {"permission": "write" if name == "writer" else "read"}
            case "GET", "issues" | "pulls" as kind, "7", "comments":
                return self.page(
                    [self._note(it) for it in self.notes if bool(it["thread"]) == (kind == "pulls")], query
                )
            case "POST", "issues", "7", "comments":
                return Answer(201, self._note(self.say(body["body"], "bot")))
            case "PATCH", "issues", "comments", id_:
                return self._note(self.edit(id_, body))
            case "POST", "pulls", "7", "comments", id_, "replies":
                return Answer(201, self._note(self.say(body["body"], "bot", int(id_))))
            case "POST", "pulls", "7", "reviews":
                return self._review(body["comments"])
            case "POST", "statuses", self.head:
                self.statuses.append(body["state"])
                self.last_status = [body]
                return Answer(201, {"state": body["state"]})
            case "GET", "commits", self.head, "status":
                return {"statuses": self.last_status}
            case ("GET",):
                return {"full_name": "acme/shop"}
        return Answer(404, {"message": "Not Found"})

    def _review(self, comments):
        allowed = {(path, *side) for path, old, new in self.places() for side in (("LEFT", old), ("RIGHT", new))}
        if not all((each["path"], each["side"], each["line"]) in allowed for each in comments):
            return Answer(422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]})
        self.reviews += 1
        for each in comments:
            self.say(each["body"], "bot", place=(each["path"], each["line"] * (1 if each["side"] == "RIGHT" else -1)))
        return {"id": 1}

    def _graphql(self, query, variables):
        if "viewer" in query:
            return {"viewer": {"login": "bot"}}
        if "resolveReviewThread" in query:
            self.resolved.add(int(variables["id"][1:]))
            return {}
        firsts = [each["id"] for each in self.notes if each["place"]][(at := int(variables["after"] or 0)) :]
        nodes = [{"id": f"T{id_}", "comments": {"nodes": [{"fullDatabaseId": str(id_)}]}} for id_ in firsts[:1]]
        threads = {"nodes": nodes, "pageInfo": {"hasNextPage": bool(firsts[1:]), "endCursor": str(at + 1)}}
        return {"repository": {"pullRequest": {"reviewThreads": threads}}}

    def _file(self, file, patch):
        status = "added" if file.is_added_file else "modified"
        return {"filename": file.path, "status": status, "changes": 1} | (
            {"patch": patch.rstrip("\n")} if patch else {}
        )

    def _user(self, name):
        return {"login": name, "id": PEOPLE[name]}

    def _note(self, note):
        reply = {"in_reply_to_id": note["thread"]} if note["thread"] and not note["place"] else {}
        return {"id": note["id"], "user": self._user(note["by"]), "body": note["body"], **reply}


class GitLab(ScriptedForge):
    KIND, PAGE, ROOT = "gitlab", "/acme/shop/-/merge_requests/7/diffs", "/api/v4"

    @property
    def commits(self):
        return {"base_sha": "c" * 40, "start_sha": "b" * 40, "head_sha": self.head}

    def answer(self, method, path, query, body, accept):
        within = path.removeprefix(self.ROOT).removeprefix("/projects/acme%2Fshop").removeprefix("/merge_requests/7")
        match method, *map(unquote, within.split("/")[1:]):
            case "GET", "user":
                return self._user("bot")
            case ("GET",):
                facts = {"title": "Log refunds", "description": None, "draft": False, "state": "opened"}
                facts |= {"source_branch": "change", "target_branch": "main", "references": {"full": "acme/shop!7"}}
                return {"author": self._user("writer"), "sha": self.head, "diff_refs": self.commits, **facts}
            case "GET", "diffs":
                return self.page([self._file(*each) for each in self.patches()], query)
            case "GET", "repository", "archive.zip" if query == {"sha": self.head}:
                return self.archive()
            case "GET", "repository", "files", "AGENTS.md", "raw" if query == {"ref": "b" * 40}:
                return b"Bind every parameter."
            case "GET", "members", "all", "2":
                return {"access_level": 30}
            case "GET", "discussions":
                ids = dict.fromkeys(each["thread"] or each["id"] for each in self.notes)
                return self.page([self._discussion(each) for each in ids], query)
            case "POST", "notes":
                return Answer(201, self._note(self.say(body["body"], "bot")))
            case "PUT", "notes", id_:
                return self._note(self.edit(id_, body))
            case "PUT", "discussions", id_ if body == {"resolved": True}:
                self.resolved.add(int(id_))
                return self._discussion(int(id_))
            case "POST", "discussions", id_, "notes":
                return Answer(201, self._note(self.say(body["body"], "bot", int(id_))))
            case _, "draft_notes", *rest:
                return self._draft(method, rest, query, body)
            case "POST", "statuses", self.head:
                self.statuses.append({"failed": "failure"}.get(body["state"], body["state"]))
                self.last_status = [{"status": body["state"], **body}]
                return Answer(201, {})
            case "GET", "repository", "commits", self.head, "statuses":
                return self.last_status
        return Answer(404, {"message": "404 Not found"})

    def _draft(self, method, rest, query, body):
        if method == "GET":
            return self.page(self.drafts, query)
        if method == "DELETE":
            self.drafts = [each for each in self.drafts if each["id"] != int(rest[0])]
        elif rest == ["bulk_publish"]:
            for at in (each["position"] | each for each in self.drafts):
                self.say(at["note"], "bot", place=(at["new_path"], at.get("new_line") or -at["old_line"]))
            self.drafts, self.reviews = [], self.reviews + 1
        else:
            at = body["position"]  # a line that is unchanged needs both of its numbers, and any other only its own
            is_placed = (at["new_path"], at.get("old_line"), at.get("new_line")) in self.places()
            if not (is_placed and at.items() >= self.commits.items()):
                return Answer(400, {"message": "400 Bad request - line_code must be a valid line code"})
            self.drafts.append({"id": next(self._ids), **body})
        return Answer(204)

    def _file(self, file, patch):
        flags = {"new_file": file.is_added_file, "deleted_file": False, "renamed_file": False, "too_large": not patch}
        return {
            "old_path": file.path,
            "new_path": file.path,
            "a_mode": "100644",
            "b_mode": "100644",
            "diff": patch,
            **flags,
        }

    def _user(self, name):
        return {"username": name, "id": PEOPLE[name]}

    def _note(self, note):
        place = {"position": {"position_type": "text"}} if note["thread"] else {}
        return {"id": note["id"], "author": self._user(note["by"]), "body": note["body"], "system": False, **place}

    def _discussion(self, id_):
        return {"id": str(id_), "notes": [self._note(it) for it in self.notes if (it["thread"] or it["id"]) == id_]}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        forge, address = self.server.forge, urlsplit(self.path)
        query, body = dict(parse_qsl(address.query)), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body, token = json.loads(body) if body else None, self.headers.get("Authorization")
        fault = next((each for each in forge.faults if re.search(each[0], f"{self.command} {address.path}")), None)
        if fault:
            forge.faults.remove(fault)
        if address.path == "/download":
            answer = Answer(400, {"message": "The token has left its forge."}) if token else forge.archive()
        elif token != f"Bearer {TOKEN}":
            answer = Answer(401, {"message": f"Bad credentials: {token}"})
        elif not (answer := fault and fault[1]):
            answer = forge.answer(self.command, address.path, query, body, self.headers.get("Accept", ""))
        answer = answer if isinstance(answer, Answer) else Answer(200, answer)
        forge.exchanges.append((self.command, address.path, query, body, answer))
        if fault and fault[1] is None:
            return
        data = (
            answer.body
            if isinstance(answer.body, bytes)
            else b""
            if answer.body is None
            else json.dumps(answer.body).encode()
        )
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
