"""What a review needs of a forge, in the same terms for all of them."""

import hmac
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from artifacts.forges.api import Api, ForgeError
from rooms.documents.change import Spot

MARK = "<!-- meetingroom "  # begins everything that is posted
STATUS_NAME = "meetingroom/review"
MOST_ARCHIVE = 200 * 2**20
Status = Literal["pending", "success", "failure", "error"]


@dataclass(frozen=True)
class Account:
    name: str
    id: int = 0


@dataclass(frozen=True)
class Pull:
    repository: str  # owner/name, as the forge spells it
    number: int
    title: str
    description: str
    author: Account
    head: str  # commits
    base: str
    base_branch: str
    is_draft: bool
    is_open: bool
    more: Mapping[str, Any] = field(default_factory=dict)  # for its own forge


@dataclass(frozen=True)
class Comment:
    id: int
    author: Account
    text: str


@dataclass(frozen=True)
class Thread:
    """The comments at one line, oldest first."""

    id: str
    comments: list[Comment]


@dataclass(frozen=True)
class LineComment:
    spot: Spot
    text: str


@dataclass(frozen=True)
class Answer:
    """What became of a finding."""

    thread: Thread
    finding: Comment
    text: str
    resolves: bool  # no other finding stands in its thread


class Forge(ABC):
    PULL_PATH: ClassVar[re.Pattern[str]]  # below the home page, with the groups repository and number
    PULL_PAGE: ClassVar[str]
    PAGE_SIZE: ClassVar[str] = "per_page"
    SUGGESTION: ClassVar[str] = ""  # the language of a block that it can apply, if it can

    def __init__(self, name: str, base_url: str, token: str, *, patience: float = 120) -> None:
        self.name, self.base_url, self.has_token = name, base_url.rstrip("/"), bool(token)
        self.api = Api(name, self.api_root(), token, patience=patience, page_size=self.PAGE_SIZE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()

    @classmethod
    def is_signed(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        expected = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
        return hmac.compare_digest(headers.get("X-Hub-Signature-256", "").encode(), expected.encode())

    @classmethod
    def pull_named_by(cls, event: object) -> tuple[str, int] | None:
        """Returns the pull request that a webhook is about. Nothing else is taken from it, so a replay is harmless."""
        match event:
            case {"repository": {"full_name": str(name)}, "pull_request": {"number": int(number)}} | {
                "repository": {"full_name": str(name)},
                "issue": {"number": int(number), "pull_request": dict()},
            }:
                return name, number
        return None

    @abstractmethod
    def api_root(self) -> str: ...

    @abstractmethod
    def own_account(self) -> Account: ...

    @abstractmethod
    def pull(self, repository: str, number: int) -> Pull: ...

    @abstractmethod
    def diff(self, pull: Pull) -> bytes:
        """Returns its changes against the merge base, as git writes them."""

    @abstractmethod
    def archive(self, pull: Pull) -> bytes:
        """Returns a ZIP file of its head, with everything in one folder."""

    @abstractmethod
    def base_file(self, pull: Pull, path: str) -> bytes: ...

    @abstractmethod
    def can_write(self, pull: Pull, account: Account) -> bool: ...

    @abstractmethod
    def conversation(self, pull: Pull) -> tuple[list[Comment], list[Thread]]:
        """Returns the comments on the whole, and the threads at lines."""

    @abstractmethod
    def write_summary(self, pull: Pull, text: str, comment: int | None) -> int:
        """Adds a comment on the whole, or replaces the text of that one. Returns its id."""

    @abstractmethod
    def post_review(self, pull: Pull, text: str, comments: Sequence[LineComment]) -> None:
        """Posts the comments as one review: all of them, or none."""

    @abstractmethod
    def close_threads(self, pull: Pull, answers: Sequence[Answer]) -> None:
        """Resolves each thread if it can, and then answers it. So one that is answered needs nothing more."""

    @abstractmethod
    def look_up(self, repository: str) -> None:
        """Raises `ForgeError` unless the token can see it."""

    @abstractmethod
    def statuses(self, pull: Pull) -> Iterator[tuple[str, str, str]]:
        """Yields the name, the state and the text of each of its head's present statuses."""

    @abstractmethod
    def set_status(self, pull: Pull, status: Status, text: str, url: str) -> None: ...


def as_git_writes_it(old: str | None, new: str | None, patch: str, *, is_shown: bool) -> Iterator[str]:
    """Yields the diff of a file of which a forge gives only the hunks. If it withholds those, it shows as binary."""
    before, after = (_quoted(f"{side}/{path}") for side, path in (("a", old or new), ("b", new or old)))
    yield f"diff --git {before} {after}"
    if not (old and new):
        yield f"{'new' if new else 'deleted'} file mode 100644"
    elif old != new:
        yield from (f"rename from {_quoted(old)}", f"rename to {_quoted(new)}")
    before, after = before if old else "/dev/null", after if new else "/dev/null"
    if patch.startswith("@@"):
        yield from (f"--- {before}", f"+++ {after}", patch.removesuffix("\n"))
    elif patch or not is_shown:
        yield f"Binary files {before} and {after} differ"


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\0-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'


def too_many_files(forge: Forge) -> ForgeError:
    return ForgeError(f"It changes more files than {forge.name} will list. Check it out, and review that.", 413)
