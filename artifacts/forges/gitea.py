"""Gitea and Forgejo."""

import hmac
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from artifacts.forges.api import ForgeError
from artifacts.forges.forge import MARK, MOST_ARCHIVE, Account, Comment, LineComment, Pull, Thread
from artifacts.forges.hub import Hub, account_of, comment_of, repo


class Gitea(Hub):
    PAGE_SIZE = "limit"
    PULL_PAGE = "{home}/{name}/pulls/{number}"
    PULL_PATH = re.compile(r"/(?P<repository>[\w.-]+/[\w.-]+)/pulls/(?P<number>\d{1,9})\b")

    @classmethod
    def is_signed(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        given = headers.get("X-Gitea-Signature") or headers.get("X-Forgejo-Signature") or ""
        return hmac.compare_digest(given.encode(), hmac.digest(secret.encode(), body, "sha256").hex().encode())

    def api_root(self) -> str:
        return f"{self.base_url}/api/v1"

    def diff(self, pull: Pull) -> bytes:
        # It updates the reference that the diff is made from a moment after the push.
        for reference in self.api.get(f"{repo(pull)}/git/refs/pull/{pull.number}/head")[:1]:
            if pull.is_open and reference["object"]["sha"] != pull.head:
                raise ForgeError(f"{self.name} has not yet taken in the last push.", retry_after=1)
        return self.api.download(f"{repo(pull)}/pulls/{pull.number}.diff")

    def archive(self, pull: Pull) -> bytes:
        return self.api.download(f"{repo(pull)}/archive/{pull.head}.zip", most=MOST_ARCHIVE)

    def base_file(self, pull: Pull, path: str) -> bytes:
        return self.api.download(f"{repo(pull)}/raw/{quote(path)}", ref=pull.base)

    def can_write(self, pull: Pull, account: Account) -> bool:
        try:
            return self.permission(pull, account) in ("owner", "admin", "write")
        except ForgeError as error:
            if error.status != 403:  # it tells only a repository's admins
                raise
        try:
            self.api.get(f"/orgs/{quote(pull.repository.partition('/')[0])}")
        except ForgeError as error:
            if error.status == 404:  # in a person's repository, only writers can be assigned
                return account in map(account_of, self.api.get(f"{repo(pull)}/assignees"))
            raise
        return False

    def conversation(self, pull: Pull) -> tuple[list[Comment], list[Thread]]:
        """Gitea has no threads, but shows the comments at one line together."""
        lines = defaultdict(list)
        for review in (each for each in self._reviews(pull) if each["state"] != "PENDING"):
            for each in self._comments_of(pull, review):
                lines[each["path"], each["position"], each["original_position"]].append(each)
        threads = [
            Thread(
                str(found[0]["id"]),
                list(map(comment_of, sorted(found, key=lambda it: it["id"]))),
                more={"path": path, "new_position": new, "old_position": old},
            )
            for (path, new, old), found in lines.items()
        ]
        return self.comments(pull), threads

    def post_review(self, pull: Pull, text: str, comments: Sequence[LineComment]) -> None:
        placed = [
            {
                "path": it.spot.part.path,
                "new_position" if it.spot.row.new else "old_position": it.spot.line,
                "body": it.text,
            }
            for it in comments
        ]
        self._submit(pull, text, placed)

    def close_threads(self, pull: Pull, answers: Sequence[tuple[Thread, str]]) -> None:
        for thread, _ in answers:
            with suppress(ForgeError):  # Gitea can since 1.26
                self.api.post(f"{repo(pull)}/pulls/comments/{thread.id}/resolve", {})
        self._submit(pull, "", [{**thread.more, "body": text} for thread, text in answers])

    def _submit(self, pull: Pull, text: str, comments: list[dict[str, Any]]) -> None:
        # A request that broke off leaves its comments pending, and they would go out with these.
        for review in [each for each in self._reviews(pull) if each["state"] == "PENDING"]:
            if all(each["body"].startswith(MARK) for each in self._comments_of(pull, review)):
                self.api.send("DELETE", f"{repo(pull)}/pulls/{pull.number}/reviews/{review['id']}")
        review = {"commit_id": pull.head, "event": "COMMENT", "body": text, "comments": comments}
        self.api.post(f"{repo(pull)}/pulls/{pull.number}/reviews", review)

    def _reviews(self, pull: Pull) -> Iterator[Any]:
        return (each for each in self.api.items(f"{repo(pull)}/pulls/{pull.number}/reviews") if each["comments_count"])

    def _comments_of(self, pull: Pull, review: Any) -> list[Any]:
        return list(self.api.get(f"{repo(pull)}/pulls/{pull.number}/reviews/{review['id']}/comments"))
