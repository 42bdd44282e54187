"""What GitHub's API has in common with Gitea's, which was modelled on it."""

from abc import ABC
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from artifacts.forges.forge import STATUS_NAME, Account, Comment, Forge, Pull, Status


class Hub(Forge, ABC):
    def own_account(self) -> Account:
        return account_of(self.api.get("/user"))

    def pull(self, repository: str, number: int) -> Pull:
        found = self.api.get(f"/repos/{quote(repository)}/pulls/{number}")
        return Pull(
            repository=found["base"]["repo"]["full_name"],
            number=number,
            title=found["title"],
            description=found.get("body") or "",
            author=account_of(found["user"]),
            head=found["head"]["sha"],
            base=found["base"]["sha"],
            base_branch=found["base"]["ref"],
            is_draft=bool(found.get("draft")),
            is_open=found["state"] == "open",
            more={"files": found.get("changed_files") or 0},
        )

    def comments(self, pull: Pull) -> list[Comment]:
        return list(map(comment_of, self.api.items(f"{repo(pull)}/issues/{pull.number}/comments")))

    def permission(self, pull: Pull, account: Account) -> str:
        return str(self.api.get(f"{repo(pull)}/collaborators/{quote(account.name)}/permission")["permission"])

    def write_summary(self, pull: Pull, text: str, comment: int | None) -> int:
        if comment:
            return int(self.api.post(f"{repo(pull)}/issues/comments/{comment}", {"body": text}, "PATCH")["id"])
        return int(self.api.post(f"{repo(pull)}/issues/{pull.number}/comments", {"body": text})["id"])

    def look_up(self, repository: str) -> None:
        self.api.get(f"/repos/{quote(repository)}")

    def statuses(self, pull: Pull) -> Iterator[tuple[str, str, str]]:
        for each in self.api.get(f"{repo(pull)}/commits/{pull.head}/status", per_page=100)["statuses"] or ():
            yield each["context"], each.get("state") or each["status"], each.get("description") or ""

    def set_status(self, pull: Pull, status: Status, text: str, url: str) -> None:
        fields = {"state": status, "context": STATUS_NAME, "description": text[:140]}
        self.api.post(f"{repo(pull)}/statuses/{pull.head}", fields | ({"target_url": url} if url else {}))


def repo(pull: Pull) -> str:
    return f"/repos/{quote(pull.repository)}"


def account_of(user: Any) -> Account:
    return Account(user["login"], user["id"]) if user else Account("ghost")  # whose account was deleted


def comment_of(found: Any) -> Comment:
    return Comment(found["id"], account_of(found["user"]), found.get("body") or "")
