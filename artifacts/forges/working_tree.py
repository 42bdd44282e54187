"""Gathers the changes of a working tree against a base, as if they were a pull request."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from artifacts.forges.material import HOUSE_RULES, Diff, Material, Source, assemble
from meetingroom.lib.errors import Invalid

USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
# Whatever the user's settings say, and with no program that the tree's attributes name.
_PLAIN_DIFF = (
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "--submodule=short"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--unified=3", "--ignore-submodules=dirty"),
)


class WorkingTree:
    def __init__(self, base: str) -> None:
        self._top = Path.cwd()
        try:
            self._top = Path(self._text("rev-parse", "--show-toplevel"))
        except Invalid as error:
            raise Invalid(f"{error} Run it in a repository, or give a pull request's address.") from None
        self.base, self._base_commit = next(self._commits([base] if base else USUAL_BASES), ("", ""))
        if not self.base:
            raise Invalid(f"There is no commit named {base}." if base else "Name the branch to compare with.", "--base")
        try:
            self._fork = self._text("merge-base", self._base_commit, "HEAD")
        except Invalid:
            raise Invalid(
                f"No history is shared with {self.base}. If the clone is shallow, deepen it.", "--base"
            ) from None

    def diff(self) -> Diff:
        """Includes new files that are not yet added. It notes them in a copy of the index, and leaves the real one."""
        with tempfile.TemporaryDirectory() as folder:
            index = f"{folder}/index"
            with suppress(FileNotFoundError):
                shutil.copy2(self._top / self._text("rev-parse", "--git-path", "index"), index)
            self._git("add", "--intent-to-add", ".", index=index)
            return Diff.of(self._git("diff", *_PLAIN_DIFF, self._fork, "--", index=index))

    def material(self, diff: Diff) -> Material:
        names = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
        paths = (self._top / os.fsdecode(name) for name in set(names))
        sources = [
            Source(
                path.relative_to(self._top).as_posix().encode(errors="replace").decode(),
                path.stat().st_size,
                path.read_bytes,
            )
            for path in paths
            if path.is_file() and not path.is_symlink()
        ]
        rules = {}
        for name in HOUSE_RULES:
            with suppress(Invalid):
                rules[name] = self._git("cat-file", "blob", f"{self._base_commit}:{name}")
        log = partial(self._text, "log", "--no-show-signature", "--reverse", f"{self._fork}..HEAD")
        title = f"The changes of {self._text('rev-parse', '--abbrev-ref', 'HEAD')} against {self.base}"
        return assemble(title, log("--format=%B"), diff, sources, rules)

    def _commits(self, names: tuple[str, ...] | list[str]) -> Iterator[tuple[str, str]]:
        for name in names:
            with suppress(Invalid):
                yield name, self._text("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def _text(self, *arguments: str) -> str:
        return self._git(*arguments).decode(errors="replace").strip()

    def _git(self, *arguments: str, index: str = "") -> bytes:
        environment = {**os.environ, **({"GIT_INDEX_FILE": index} if index else {})}
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self._top, env=environment, capture_output=True, stdin=subprocess.DEVNULL
            )
        except FileNotFoundError:
            raise Invalid("git is not installed.") from None
        if done.returncode:
            raise Invalid(f"git said: {done.stderr.decode(errors='replace').strip().removesuffix('.')}.")
        return done.stdout
