"""A thread's comments as a tree: merging captures, and fitting them to a limit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from rooms.types.threads import Comment

COMMENTS = TypeAdapter(list[Comment])
LONGEST_COMMENT = 10_000
HEADING = 40  # what a comment costs beside its text and its author


@dataclass(frozen=True)
class FittedThread:
    comments: list[Comment]
    left_out: str  # in words


def merged(old: Iterable[Comment], new: Iterable[Comment]) -> list[Comment]:
    """Merges a new capture's comments into the old ones.

    A page may show only part of a thread, so nothing is dropped, and a parent that was known stays known.
    """
    by_id = {each.id: each for each in old}
    for each in new:
        known = by_id.get(each.id)
        by_id[each.id] = each.model_copy(update={"parent": each.parent or known.parent}) if known else each
    return list(by_id.values())


def nested(comments: Sequence[Comment]) -> Iterator[tuple[int, Comment]]:
    """Yields each comment with its depth, after its parent. One with a missing parent, or in a cycle, is at the top."""
    ids, replies = {each.id for each in comments}, defaultdict[str, list[Comment]](list)
    for each in comments:
        replies[each.parent].append(each)
    seen = set()
    for top in sorted(comments, key=lambda each: each.parent in ids):
        waiting = [(0, top)]
        while waiting:
            depth, comment = waiting.pop()
            if comment.id not in seen:
                seen.add(comment.id)
                yield depth, comment
                waiting += [(depth + 1, reply) for reply in reversed(replies[comment.id])]


def trimmed(comments: Sequence[Comment], targets: Collection[str], *, most: int, characters: int) -> FittedThread:
    """Trims a thread to `most` comments and `characters`.

    The targets and their ancestors always stay, shortened if need be. Then come their neighbours, then the rest.
    """
    by_id = {each.id: _shortened(each, LONGEST_COMMENT) for each in comments}
    kept = _with_ancestors(by_id, targets)
    ancestors = [each for each in kept.values() if each.id not in targets]
    room = characters - sum(_size(each) for each in kept.values() if each.id in targets)
    share = bisect_right(range(1, LONGEST_COMMENT + 1), room, key=lambda n: sum(_size(each, n) for each in ancestors))
    kept |= {each.id: _shortened(each, max(share, HEADING)) for each in ancestors}
    room -= sum(_size(kept[each.id]) for each in ancestors)

    chain, opening = set(kept), comments[0].id
    parents = {by_id[target].parent for target in targets if target in by_id}

    def distance(each: Comment) -> tuple[bool, ...]:
        return each.id != opening, each.parent not in targets, each.parent not in parents, each.parent not in chain

    for each in sorted(by_id.values(), key=distance if chain else lambda _: ()):
        if each.id not in kept and len(kept) < most and _size(each) <= room:
            kept[each.id] = each
            room -= _size(each)
    chosen = [kept[id_] for id_ in by_id if id_ in kept]
    return FittedThread(chosen, _left_out_note(len(by_id), chosen, has_target=bool(chain)))


def _with_ancestors(by_id: dict[str, Comment], targets: Iterable[str]) -> dict[str, Comment]:
    found = {}
    for id_ in targets:
        while id_ in by_id and id_ not in found:
            found[id_] = by_id[id_]
            id_ = by_id[id_].parent
    return found


def _shortened(comment: Comment, length: int) -> Comment:
    return comment.model_copy(update={"text": comment.text[:length], "cut": True}) if comment.text[length:] else comment


def _size(comment: Comment, most: int = LONGEST_COMMENT) -> int:
    return min(len(comment.text), most) + len(comment.author) + HEADING


def _left_out_note(total: int, chosen: Sequence[Comment], *, has_target: bool) -> str:
    dropped, cut = total - len(chosen), sum(each.cut for each in chosen)
    said = [
        f"{dropped:,} of the {total:,} comments {'was' if dropped == 1 else 'were'} left out." * bool(dropped),
        "The comment to answer and its ancestors were kept." * bool(dropped and has_target),
        f"{cut:,} long {'comment was' if cut == 1 else 'comments were'} shortened." * bool(cut),
    ]
    return " ".join(filter(None, said))
