"""Splits a request into a tree of pieces named by digest, so that what two requests have in common is stored once.

A leaf is text, and a branch is a run of digests. Both end where their content says, not at a fixed size: text that
has only moved, as when older turns are dropped, falls into the same pieces as before. Rows are stored in this form,
and a migration writes it too. Where pieces end may change freely; how they are read may not.
"""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

Part = tuple[str, str]  # a label and a text

DIGEST_BYTES = 16
LEAF_BYTES = 768  # about; smaller leaves share more, but compress worse and take more rows
LONG_PARAGRAPH = 3 * LEAF_BYTES
BRANCHING, WIDEST_BRANCH = 8, 64
_LEAF, _BRANCH = b"L", b"B"
_PART, _TEXT = b"\xff", b"\xfe"  # what each begins with. UTF-8 has neither
_GAP = b"\n\n"


@dataclass(frozen=True)
class Tree:
    top: bytes = b""  # the digests of the pieces that no branch holds
    leaves: Mapping[Part, list[bytes]] = field(default_factory=dict)
    digests: Collection[bytes] = frozenset()  # of all its pieces


def cut(parts: Sequence[Part], last: Tree) -> tuple[Tree, dict[bytes, bytes]]:
    """Splits a request into pieces. Returns its tree and, by digest, the pieces that `last` lacks.

    A part that `last` has is not split again.
    """
    new: dict[bytes, bytes] = {}

    def named(piece: bytes) -> bytes:
        digest = blake2b(piece, digest_size=DIGEST_BYTES).digest()
        if digest not in last.digests:
            new[digest] = piece
        return digest

    leaves = {part: last.leaves.get(part) or [named(_LEAF + each) for each in _leaves(*part)] for part in parts}
    level, top = [digest for part in parts for digest in leaves[part]], b""
    digests = set(level)
    while level:
        # The last run is still open. As a branch, the next request would replace it, and nothing would share it.
        *runs, rest = _runs(level)
        level, top = [named(_BRANCH + run) for run in runs], rest + top
        digests.update(level)
    return Tree(top, leaves, digests), new


def join(top: bytes, fetch: Callable[[list[bytes]], Mapping[bytes, bytes]]) -> list[Part]:
    """Reassembles a request's parts from the top of its tree.

    `fetch` gives packed pieces by their digests. It is called once for each level.
    """
    pieces: dict[bytes, bytes] = {}
    wanted = set(_digests(top))
    while wanted:
        packed = fetch(list(wanted))
        found = {digest: zlib.decompress(packed[digest]) for digest in wanted}
        pieces |= found
        below = (digest for piece in found.values() if piece[:1] == _BRANCH for digest in _digests(piece[1:]))
        wanted = {digest for digest in below if digest not in pieces}

    def texts(run: bytes) -> Iterator[bytes]:
        for piece in map(pieces.__getitem__, _digests(run)):
            yield from texts(piece[1:]) if piece[:1] == _BRANCH else [piece[1:]]

    parts = (part.partition(_TEXT) for part in b"".join(texts(top)).split(_PART)[1:])
    return [(label.decode(), text.removesuffix(_GAP).decode(errors="surrogatepass")) for label, _, text in parts]


def pack(piece: bytes) -> bytes:
    return zlib.compress(piece)


def _leaves(label: str, text: str) -> Iterator[bytes]:
    """Splits one part into leaves.

    It splits at paragraphs first, since a quoted message is one, and so falls into the same leaves for every seat.
    """
    yield _PART + label.encode() + _TEXT
    # The last gets a gap too, which `join` takes off: a paragraph is then the same wherever it stands.
    paragraphs = (each + _GAP for each in text.encode(errors="surrogatepass").split(_GAP))
    for group in _groups(paragraphs):
        yield from _groups(group.splitlines(keepends=True)) if len(group) > LONG_PARAGRAPH else [group]


def _groups(atoms: Iterable[bytes]) -> Iterator[bytes]:
    """Joins lines or paragraphs into content-defined chunks.

    Each ends its chunk with a probability in proportion to its length, as decided by its checksum.
    """
    group = bytearray()
    for atom in atoms:
        if group and len(atom) >= LEAF_BYTES:
            yield bytes(group)
            group.clear()
        group += atom
        # Without the least size, a short line that happens to end groups could be repeated to make a row of each.
        if len(group) >= LEAF_BYTES // 4 and zlib.crc32(atom) % LEAF_BYTES < len(atom):
            yield bytes(group)
            group.clear()
    if group:
        yield bytes(group)


def _runs(digests: list[bytes]) -> Iterator[bytes]:
    """Groups digests into content-defined runs, of which the last may be empty.

    Every other has at least two digests, so each level is smaller than the one below.
    """
    start = 0
    for end, digest in enumerate(digests, 1):
        if (digest[0] % BRANCHING == 0 and end - start > 1) or end - start == WIDEST_BRANCH:
            yield b"".join(digests[start:end])
            start = end
    yield b"".join(digests[start:])


def _digests(run: bytes) -> list[bytes]:
    return [run[at : at + DIGEST_BYTES] for at in range(0, len(run), DIGEST_BYTES)]
