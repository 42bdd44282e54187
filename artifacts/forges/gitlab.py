"""GitLab."""

import hmac
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from artifacts.forges.api import ForgeError
from artifacts.forges.forge import (
    MARK,
    MOST_ARCHIVE,
    STATUS_NAME,
    Account,
    Answer,
    Comment,
    Forge,
    LineComment,
    Pull,
    Status,
    Thread,
    as_git_writes_it,
    too_many_files,
)

DEVELOPER = 30  # the lowest access level that can push
_STATES = {"pending": "running", "success": "success", "failure": "failed", "error": "failed"}


class GitLab(Forge):
    PULL_PAGE = "{home}/{name}/-/merge_requests/{number}"
    PULL_PATH = re.compile(r"/(?P<repository>[\w.][\w.+-]*(?:/[\w.][\w.+-]*)+)/-/merge_requests/(?P<number>\d{1,9})\b")
    SUGGESTION = "suggestion:-0+0"

    @classmethod
    def is_signed(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        return hmac.compare_digest(headers.get("X-Gitlab-Token", "").encode(), secret.encode())

    @classmethod
    def pull_named_by(cls, event: object) -> tuple[str, int] | None:
        match event:
            case {"project": {"path_with_namespace": str(name)}, "merge_request": {"iid": int(number)}} | {
                "project": {"path_with_namespace": str(name)},
                "object_kind": "merge_request",
                "object_attributes": {"iid": int(number)},
            }:
                return name, number
        return None

    def api_root(self) -> str:
        return f"{self.base_url}/api/v4"

    def own_account(self) -> Account:
        return _account(self.api.get("/user"))

    def pull(self, repository: str, number: int) -> Pull:
        found = self.api.get(f"/projects/{quote(repository, safe='')}/merge_requests/{number}")
        if not (commits := found.get("diff_refs")) or commits["head_sha"] != found["sha"]:
            raise ForgeError(f"{self.name} has not yet worked out its changes.", retry_after=2)
        return Pull(
            repository=found["references"]["full"].rpartition("!")[0],
            number=number,
            title=found["title"],
            description=found.get("description") or "",
            author=_account(found["author"]),
            head=commits["head_sha"],
            base=commits["start_sha"],
            base_branch=found["target_branch"],
            is_draft=bool(found.get("draft")),
            is_open=found["state"] == "opened",
            more={
                "commits": commits,
                "branch": found["source_branch"],
                "is_cut": str(found.get("changes_count")).endswith("+"),
            },
        )

    def diff(self, pull: Pull) -> bytes:
        if pull.more["is_cut"]:
            raise too_many_files(self)
        lines = (line for each in self.api.items(f"{_request(pull)}/diffs") for line in _diff_of(each))
        return "".join(f"{line}\n" for line in lines).encode(errors="replace")

    def archive(self, pull: Pull) -> bytes:
        return self.api.download(f"{_project(pull)}/repository/archive.zip", most=MOST_ARCHIVE, sha=pull.head)

    def base_file(self, pull: Pull, path: str) -> bytes:
        return self.api.download(f"{_project(pull)}/repository/files/{quote(path, safe='')}/raw", ref=pull.base)

    def can_write(self, pull: Pull, account: Account) -> bool:
        return bool(self.api.get(f"{_project(pull)}/members/all/{account.id}")["access_level"] >= DEVELOPER)

    def conversation(self, pull: Pull) -> tuple[list[Comment], list[Thread]]:
        comments, threads = [], []
        for each in self.api.items(f"{_request(pull)}/discussions"):
            # An internal note is not for everyone who can read the review.
            notes = (it for it in each["notes"] if not (it["system"] or it.get("internal")))
            said = [Comment(it["id"], _account(it["author"]), it["body"]) for it in notes]
            if each["notes"][0].get("position"):
                threads.append(Thread(each["id"], said))
            else:
                comments += said
        return comments, threads

    def write_summary(self, pull: Pull, text: str, comment: int | None) -> int:
        path, method = (f"/notes/{comment}", "PUT") if comment else ("/notes", "POST")
        return int(self.api.post(_request(pull) + path, {"body": text}, method)["id"])

    def post_review(self, pull: Pull, text: str, comments: Sequence[LineComment]) -> None:
        drafts = f"{_request(pull)}/draft_notes"
        for left in [each for each in self.api.items(drafts) if each["note"].startswith(MARK)]:  # by a run that died
            self.api.send("DELETE", f"{drafts}/{left['id']}")
        for each in comments:
            part, row = each.spot.part, each.spot.row
            lines = {name: line for name, line in (("old_line", row.old), ("new_line", row.new)) if line}
            paths = {"old_path": part.old_path or part.path, "new_path": part.path}
            position = {"position_type": "text", **pull.more["commits"], **paths, **lines}
            self.api.post(drafts, {"note": each.text, "position": position})
        self.api.post(f"{drafts}/bulk_publish", {})

    def close_threads(self, pull: Pull, answers: Sequence[Answer]) -> None:
        for each in answers:
            with suppress(ForgeError):
                self.api.post(f"{_request(pull)}/discussions/{each.thread.id}", {"resolved": True}, "PUT")
            self.api.post(f"{_request(pull)}/discussions/{each.thread.id}/notes", {"body": each.text})

    def look_up(self, repository: str) -> None:
        self.api.get(f"/projects/{quote(repository, safe='')}")

    def statuses(self, pull: Pull) -> Iterator[tuple[str, str, str]]:
        ours = {theirs: name for name, theirs in reversed(_STATES.items())}
        for each in self.api.get(f"{_project(pull)}/repository/commits/{pull.head}/statuses", name=STATUS_NAME):
            yield each["name"], ours.get(each["status"], ""), each.get("description") or ""

    def set_status(self, pull: Pull, status: Status, text: str, url: str) -> None:
        fields = {"state": _STATES[status], "name": STATUS_NAME, "ref": pull.more["branch"], "description": text[:255]}
        try:
            self.api.post(f"{_project(pull)}/statuses/{pull.head}", fields | ({"target_url": url} if url else {}))
        except ForgeError as error:
            if "Cannot transition status" not in str(error):  # to the one that it has
                raise


def _project(pull: Pull) -> str:
    return f"/projects/{quote(pull.repository, safe='')}"


def _request(pull: Pull) -> str:
    return f"{_project(pull)}/merge_requests/{pull.number}"


def _account(user: Any) -> Account:
    return Account(user["username"], user["id"])


def _diff_of(file: Any) -> Iterator[str]:
    old, new = None if file["new_file"] else file["old_path"], None if file["deleted_file"] else file["new_path"]
    # Before 18.4 it does not say which diffs it has left out, so an empty one counts as that unless it is explained.
    is_explained = file["renamed_file"] or (old and new and file["a_mode"] != file["b_mode"])
    is_shown = not (file["too_large"] or file.get("collapsed")) if "too_large" in file else bool(is_explained)
    return as_git_writes_it(old, new, file.get("diff") or "", is_shown=is_shown)
