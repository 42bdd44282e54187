"""Reads what has been said on a pull request. Of our own marks, it trusts only those that our account posted."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256

from artifacts.forges.api import ForgeError
from artifacts.forges.forge import MARK, Account, Comment, Forge, Pull, Thread
from artifacts.forges.report import SUMMARY_MARK, Report
from meetingroom.lib.errors import Conflict
from meetingroom.lib.text import cut_short
from rooms.types.reviews import LONGEST_REPLY, MOST_REPLIES, Finding, Reply, ReviewSoFar

_OURS = re.compile(rf"(?:{MARK}finding O(?P<finding>\d+) -->\s*)?(?:{MARK}closed O(?P<closed>\d+) -->)?")
_OVERRULING = re.compile(
    r"\s*/?overruled?\b(?!\s*\?)((?:[ ,]+(?:and )?O\d+\b)*)[ :,.—–-]*(.*)", re.IGNORECASE | re.DOTALL
)
_ID = re.compile(r"\bO(\d{1,4})\b", re.IGNORECASE)
UNREADABLE = "The summary that an earlier review left cannot be read. Delete that comment to start afresh."


@dataclass
class Conversation:
    summary: Comment | None = None
    report: Report | None = None
    threads: dict[int, Thread] = field(default_factory=dict)  # by finding
    findings: dict[int, Comment] = field(default_factory=dict)
    answered: set[int] = field(default_factory=set)  # whose threads say that they are closed
    replies: dict[int, list[Comment]] = field(default_factory=lambda: defaultdict(list))

    def is_only_about(self, number: int, comment: Comment) -> bool:
        """Whether a comment stands in that finding's thread, and can be meant for no other."""
        in_thread = [each for each, thread in self.threads.items() if comment in thread.comments]
        return [each for each in in_thread if self.findings[each].id < comment.id] == [number]

    @property
    def digest(self) -> str:
        said = sorted({(each.id, each.text) for replies in self.replies.values() for each in replies})
        return sha256(repr(said).encode()).hexdigest()[:12] if said else ""


def read_conversation(forge: Forge, pull: Pull) -> Conversation:
    found = Conversation()
    if not forge.has_token:
        return found
    own, (comments, threads) = forge.own_account(), forge.conversation(pull)

    def is_ours(comment: Comment) -> bool:
        return comment.author.name == own.name and comment.text.startswith(MARK)

    found.summary = next((each for each in comments if is_ours(each) and each.text.startswith(SUMMARY_MARK)), None)
    if found.summary and not (report := Report.hidden_in(found.summary.text)):
        raise Conflict(UNREADABLE)  # or its blockers would be forgotten
    found.report = report if found.summary else None
    for thread in threads:
        numbers: list[int] = []  # on Gitea, the findings at one line share a thread
        for comment in thread.comments:
            if not is_ours(comment):
                named = [number for number in map(int, _ID.findall(comment.text)) if number in numbers]
                for number in named or numbers:
                    found.replies[number].append(comment)
            elif mark := _OURS.match(comment.text):
                if mark["finding"]:
                    numbers.append(number := int(mark["finding"]))
                    found.threads[number], found.findings[number] = thread, comment
                if mark["closed"]:
                    found.answered.add(int(mark["closed"]))
    for comment in (each for each in comments if found.summary and each.id > found.summary.id and not is_ours(each)):
        for number in set(map(int, _ID.findall(comment.text))):
            found.replies[number].append(comment)
    return found


def with_replies(so_far: ReviewSoFar, conversation: Conversation, forge: Forge, pull: Pull) -> ReviewSoFar:
    """Adds people's replies to the findings. One that begins with "overrule" does that, if its writer can push."""
    can_write = cache(lambda account: has_write_access(forge, pull, account))

    def replied(finding: Finding) -> Finding:
        said = sorted(conversation.replies.get(finding.number, ()), key=lambda each: each.id)
        for comment in () if finding.overruled_by else said:
            ruling = _OVERRULING.match(comment.text)
            named = ruling and list(map(int, _ID.findall(ruling[1])))
            is_meant = finding.number in named if named else conversation.is_only_about(finding.number, comment)
            if ruling and is_meant and can_write(comment.author):
                overruled = {"overruled_by": comment.author.name, "overruled_because": _text(ruling[2], 400)}
                return finding.model_copy(update=overruled)
        replies = [
            Reply(author=each.author.name, text=_text(each.text, LONGEST_REPLY)) for each in said[-MOST_REPLIES:]
        ]
        return finding.model_copy(update={"replies": replies})

    # A thread may be left of a summary that was deleted, and its id is not to be used again.
    last = max([so_far.last, *conversation.threads])
    return so_far.model_copy(update={"findings": list(map(replied, so_far.findings)), "last": last})


def has_write_access(forge: Forge, pull: Pull, account: Account) -> bool:
    try:
        return forge.can_write(pull, account)
    except ForgeError as error:
        if error.is_passing:
            raise
        return False  # it is no member, or the token may not ask


def _text(text: str, longest: int) -> str:
    return cut_short(text.replace("\0", "").strip(), longest - 1)
