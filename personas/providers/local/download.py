"""Finds, downloads or converts the GGUF file of a local model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download
from tqdm import tqdm

from personas.providers.local import sources
from personas.providers.local.convert import convert, files_of

Report = Callable[[str, float | None], None]


def gguf_file(name: str, report: Report) -> Path:
    if sources.is_path(name):
        path = Path(name)
        if not path.is_dir():
            return path
        found = sources.ggufs_in(path)
        return path / sources.choose_gguf(found)[0] if found else _converted(name, lambda: path, report)
    if ready := sources.downloaded_file(name):
        return ready
    if name in sources.CONVERTED:
        return _converted(name, lambda: _download(name, files_of(name), report)[0].parent, report)
    return _download(name.partition(":")[0], sources.files_to_download(name), report)[0]


def _converted(name: str, folder: Callable[[], Path], report: Report) -> Path:
    target = sources.converted_file(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    report("waiting for another process to fetch its model", None)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            convert(folder(), target, lambda done: report(f"preparing its model, once: {done:.0%}", round(done, 2)))
    return target


def _download(repository: str, files: Sequence[str], report: Report) -> list[Path]:
    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if (self.total or 0) > 10_000_000:  # the small files would only make the bar jump
                amount = f"{sources.gigabytes(self.n)} of {sources.gigabytes(self.total)}"
                report(f"downloading its model: {amount}", round(self.n / self.total, 3))

    report("downloading its model", None)
    return [Path(hf_hub_download(repository, file, tqdm_class=Progress)) for file in files]
