"""Gitea and Forgejo."""

import hmac
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from artifacts.forges.api import ForgeError
from artifacts.forges.forge import MARK, MOST_ARCHIVE, Account, Answer, Comment, LineComment, Pull, Thread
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
        if pull.is_open and (self._has_an_old_head(pull) or self._has_an_old_merge_base(pull)):
            raise ForgeError(f"{self.name} has not yet taken in the last push.", retry_after=1)
        return self.api.download(f"{repo(pull)}/pulls/{pull.number}.diff")

    def _has_an_old_head(self, pull: Pull) -> bool:
        """It updates the reference that the diff is made from a moment after the push."""
        references = self.api.get(f"{repo(pull)}/git/refs/pull/{pull.number}/head")
        return any(each["object"]["sha"] != pull.head for each in references[:1])

    def _has_an_old_merge_base(self, pull: Pull) -> bool:
        """It updates that later still. Until then, the diff of a rebased branch has the base's own changes too."""
        found = self.api.get(f"{repo(pull)}/pulls/{pull.number}")
        merge_base, base = found["merge_base"], found["base"]["sha"]
        if not merge_base or merge_base == base:
            return False
        try:
            since, own = (self.api.get(f"{repo(pull)}/compare/{each}...{pull.head}") for each in (merge_base, base))
        except ForgeError as error:
            if error.status != 404:  # older versions cannot compare
                raise
            return False
        children = {it["sha"] for it in since["commits"] or () if any(up["sha"] == merge_base for up in it["parents"])}
        return not children <= {each["sha"] for each in own["commits"] or ()}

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
        """Gitea has no threads, but shows a review's comments at one line together, with the replies to them."""
        places = defaultdict[object, dict[int, list[Any]]](dict)
        for review in (each for each in self._reviews(pull) if each["state"] != "PENDING"):
            for each in sorted(self._comments_of(pull, review), key=lambda it: it["id"]):
                place = each["path"], each["position"], each["original_position"]
                places[place].setdefault(review["id"], []).append(each)
        return self.comments(pull), [thread for each in places.values() for thread in _threads([*each.values()])]

    def post_review(self, pull: Pull, text: str, comments: Sequence[LineComment]) -> None:
        placed = [
            {
                "path": it.spot.part.path,
                "new_position" if it.spot.row.new else "old_position": it.spot.line,
                "body": it.text,
            }
            for it in comments
        ]
        # A request that broke off leaves its comments pending, and they would go out with these.
        for review in [each for each in self._reviews(pull) if each["state"] == "PENDING"]:
            if all(each["body"].startswith(MARK) for each in self._comments_of(pull, review)):
                self.api.send("DELETE", f"{repo(pull)}/pulls/{pull.number}/reviews/{review['id']}")
        review = {"commit_id": pull.head, "event": "COMMENT", "body": text, "comments": placed}
        self.api.post(f"{repo(pull)}/pulls/{pull.number}/reviews", review)

    def close_threads(self, pull: Pull, answers: Sequence[Answer]) -> None:
        """Adds each answer to its finding. The API cannot reply, and a new comment might sit on other code."""
        for each in answers:
            if each.resolves:
                with suppress(ForgeError):  # Gitea can since 1.26
                    self.api.post(f"{repo(pull)}/pulls/comments/{each.thread.id}/resolve", {})
            mark, _, finding = each.finding.text.partition("\n")
            self.write_summary(pull, f"{mark}\n{each.text}\n\n---\n{finding}", each.finding.id)

    def _reviews(self, pull: Pull) -> Iterator[Any]:
        return (each for each in self.api.items(f"{repo(pull)}/pulls/{pull.number}/reviews") if each["comments_count"])

    def _comments_of(self, pull: Pull, review: Any) -> list[Any]:
        return list(self.api.get(f"{repo(pull)}/pulls/{pull.number}/reviews/{review['id']}/comments"))


def _threads(reviews: list[list[Any]]) -> Iterator[Thread]:
    """Takes each review's comments at one line number, which may have held other code for each.

    What a person wrote there in a review of their own goes to the earlier threads on that code, or else to them all.
    """
    threads = [each for each in reviews if each[0]["body"].startswith(MARK)]
    for stray in [comment for each in reviews if each not in threads for comment in each]:
        earlier = [each for each in threads if each[0]["id"] < stray["id"]]
        for thread in [each for each in earlier if _code_at(each[0]) == _code_at(stray)] or earlier:
            thread.append(stray)
    for each in threads:
        yield Thread(str(each[0]["id"]), list(map(comment_of, sorted(each, key=lambda it: it["id"]))))


def _code_at(comment: Any) -> str:
    return str(comment["diff_hunk"]).rstrip("\n").rpartition("\n")[2]
