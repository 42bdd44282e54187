"""The folders in which a plugin keeps its scenarios and personas."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class _MarkdownFolder:
    path: Path | str

    @classmethod
    def files_in(cls, value: object) -> Iterator[tuple[str, Path]]:
        """Yields each file with its slug, if `value` is a folder of this kind."""
        if isinstance(value, cls):
            # A folder that is not there is given as a file, so that the failure to read it is reported.
            paths = sorted(folder.glob("*.md")) if (folder := Path(value.path)).is_dir() else [folder]
            yield from ((path.stem, path) for path in paths)


class ScenarioFolder(_MarkdownFolder):
    """A folder of scenario files. Each file's name, without `.md`, is its slug."""


class PersonaFolder(_MarkdownFolder):
    """A folder of persona files in Markdown. Each file's name, without `.md`, is its slug."""
