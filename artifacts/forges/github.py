"""GitHub, with Enterprise Server and Enterprise Cloud."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from artifacts.forges.api import ForgeError
from artifacts.forges.forge import (
    MOST_ARCHIVE,
    Account,
    Answer,
    Comment,
    LineComment,
    Pull,
    Thread,
    as_git_writes_it,
    too_many_files,
)
from artifacts.forges.hub import Hub, comment_of, repo

VIEWER = "query { viewer { login } }"
THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}"""
RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class GitHub(Hub):
    PULL_PAGE = "{home}/{name}/pull/{number}"
    PULL_PATH = re.compile(r"/(?P<repository>[\w.-]+/[\w.-]+)/pull/(?P<number>\d{1,9})\b")
    SUGGESTION = "suggestion"

    def api_root(self) -> str:
        host = urlsplit(self.base_url).hostname or ""
        return f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{self.base_url}/api/v3"

    def own_account(self) -> Account:
        try:
            return super().own_account()
        except ForgeError as error:
            if error.status != 403 or error.is_passing:
                raise
        return Account(self._graphql(VIEWER)["viewer"]["login"])  # a workflow's token may not ask for /user

    def diff(self, pull: Pull) -> bytes:
        path = f"{repo(pull)}/pulls/{pull.number}"
        try:
            return self.api.download(path, accept="application/vnd.github.diff")
        except ForgeError as error:
            if error.status not in (406, 422):  # past 20,000 lines or 300 files
                raise
        files = list(self.api.items(f"{path}/files"))
        if len(files) < pull.more["files"]:
            raise too_many_files(self)
        return "".join(f"{line}\n" for each in files for line in _diff_of(each)).encode(errors="replace")

    def archive(self, pull: Pull) -> bytes:
        return self.api.download(f"{repo(pull)}/zipball/{pull.head}", most=MOST_ARCHIVE)

    def base_file(self, pull: Pull, path: str) -> bytes:
        raw = "application/vnd.github.raw+json"
        return self.api.download(f"{repo(pull)}/contents/{quote(path)}", accept=raw, ref=pull.base_branch)

    def can_write(self, pull: Pull, account: Account) -> bool:
        return self.permission(pull, account) in ("admin", "write")  # it gives "maintain" as "write"

    def conversation(self, pull: Pull) -> tuple[list[Comment], list[Thread]]:
        threads = defaultdict(list)
        for each in sorted(self.api.items(f"{repo(pull)}/pulls/{pull.number}/comments"), key=lambda it: it["id"]):
            threads[str(each.get("in_reply_to_id") or each["id"])].append(comment_of(each))
        return self.comments(pull), [Thread(first, comments) for first, comments in threads.items()]

    def post_review(self, pull: Pull, text: str, comments: Sequence[LineComment]) -> None:
        placed = [
            {
                "path": it.spot.part.path,
                "line": it.spot.line,
                "side": "RIGHT" if it.spot.row.new else "LEFT",
                "body": it.text,
            }
            for it in comments
        ]
        review = {"commit_id": pull.head, "event": "COMMENT", "body": text, "comments": placed}
        self.api.post(f"{repo(pull)}/pulls/{pull.number}/reviews", review)

    def close_threads(self, pull: Pull, answers: Sequence[Answer]) -> None:
        with suppress(ForgeError):  # only a token that may write to the repository's contents can resolve
            nodes = dict(self._thread_nodes(pull))
            for thread in (each.thread for each in answers if each.resolves):
                if thread.id in nodes:
                    self._graphql(RESOLVE, id=nodes[thread.id])
        for each in answers:
            self.api.post(f"{repo(pull)}/pulls/{pull.number}/comments/{each.thread.id}/replies", {"body": each.text})

    def _thread_nodes(self, pull: Pull) -> Iterator[tuple[str, str]]:
        """Yields the id of each thread's first comment, with the id by which GraphQL knows the thread."""
        owner, name = pull.repository.split("/")
        page: Any = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = self._graphql(THREADS, owner=owner, name=name, number=pull.number, after=page["endCursor"])
            threads = found["repository"]["pullRequest"]["reviewThreads"]
            yield from (
                (str(it["fullDatabaseId"]), each["id"]) for each in threads["nodes"] for it in each["comments"]["nodes"]
            )
            page = threads["pageInfo"]

    def _graphql(self, query: str, **variables: object) -> Any:
        answer = self.api.post(
            f"{self.api_root().removesuffix('/v3')}/graphql", {"query": query, "variables": variables}
        )
        for error in answer.get("errors") or ():
            raise ForgeError(f"{self.name} said: {error.get('message')}", 403)
        return answer["data"]


def _diff_of(file: Any) -> Iterator[str]:
    old = None if file["status"] in ("added", "copied") else file.get("previous_filename") or file["filename"]
    new = None if file["status"] == "removed" else file["filename"]
    is_only_moved = file["status"] == "renamed" and not file["changes"]
    return as_git_writes_it(old, new, file.get("patch") or "", is_shown=is_only_moved)
