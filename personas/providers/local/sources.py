"""Resolves the name after `local:` to its weights: a GGUF file, a folder, or a Hugging Face repository."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from meetingroom.lib.errors import Invalid, unknown

BUILT_IN = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# These are published as safetensors only, and converted here. The figure is the download, in bytes.
CONVERTED = {
    "HuggingFaceTB/SmolLM3-3B": 6_170_000_000,
    BUILT_IN: 3_425_000_000,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 726_000_000,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 271_000_000,
}
BETTER_CHOICES = (
    "This model is only big enough to show how a room works. For real questions, set a key such as OPENAI_API_KEY, "
    "ANTHROPIC_API_KEY or OPENROUTER_API_KEY, or name a model that Ollama has, such as ollama:qwen3:8b."
)
USUAL_QUANTISATIONS = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
HUB_SECONDS = 10

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?", re.ASCII)
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def is_small(name: str) -> bool:
    return "smollm2" in name.casefold()


def is_path(name: str) -> bool:
    return name.endswith(".gguf") or not _REPOSITORY.fullmatch(name)


def canonical(name: str) -> str:
    """The name to store, which means the same from any working directory."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib's raises for an unknown user
    return str(path.absolute()) if is_path(name) or path.exists() else name


def check(name: str) -> None:
    """Raises `Invalid` if the name is of no model that can run here."""
    require_extra()
    name = canonical(name)
    if is_path(name):
        _check_path(Path(name))
    elif name not in CONVERTED and not is_ready(name):
        with suppress(ConnectionError):  # the download will say so, and can be tried again
            files_to_download(name)


def require_extra() -> None:
    if not all(map(find_spec, ("xllamacpp", "huggingface_hub", "gguf"))):
        raise Invalid(
            'Local models need the extra "local". In Meeting Room\'s folder, run: pip install ".[local]". '
            "Or name a provider's model, such as ollama:qwen3:8b."
        )


def is_ready(name: str) -> bool:
    """Whether it can start without a download."""
    return is_path(name) or (find_spec("huggingface_hub") is not None and downloaded_file(name) is not None)


def download_notice(name: str) -> str:
    if is_ready(name):
        return ""
    size = gigabytes(CONVERTED[name]) if name in CONVERTED else "often several GB"
    return f"{name} is downloaded from Hugging Face on first use ({size}), and then runs on this computer."


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def converted_file(name: str) -> Path:
    from huggingface_hub import constants

    version = max((each.stat().st_mtime_ns for each in weights_in(Path(name))), default=0) if is_path(name) else ""
    digest = sha256(f"{name} {version}".encode()).hexdigest()[:12]
    return Path(constants.HF_ASSETS_CACHE, "meetingroom", f"{Path(name).name}-{digest}.gguf")


def downloaded_file(name: str) -> Path | None:
    from huggingface_hub import constants

    if name in CONVERTED:
        return path if (path := converted_file(name)).exists() else None
    repository, _, quantisation = name.partition(":")
    for snapshot in Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}").glob("snapshots/*"):
        with suppress(Invalid):
            return snapshot / choose_gguf(ggufs_in(snapshot), quantisation)[0]
    return None


def files_to_download(name: str) -> list[str]:
    from huggingface_hub import errors, model_info

    repository, _, quantisation = name.partition(":")
    try:
        files = [each.rfilename for each in model_info(repository, timeout=HUB_SECONDS).siblings or []]
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise Invalid(f"There is no file {name}, and Hugging Face has no such repository open to you.") from None
    except Exception as error:
        raise ConnectionError(f"Hugging Face could not be asked about {repository}: {error}") from None
    return choose_gguf(files, quantisation)


def weights_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def ggufs_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for depth in ("*.gguf", "*/*.gguf") for path in folder.glob(depth)]


def choose_gguf(files: Iterable[str], quantisation: str = "") -> list[str]:
    """The file of that quantisation or of a usual one; for a model in shards, all of them."""
    models = sorted(file for file in files if file.endswith(".gguf") and "mmproj" not in file)
    if not models:
        raise Invalid(f"It has no GGUF file. Of other repositories, only these work: {', '.join(CONVERTED)}.")
    for wanted in [quantisation] if quantisation else [*USUAL_QUANTISATIONS, "gguf"]:
        word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?!\w)", re.IGNORECASE)
        if first := next(filter(word.search, models), None):
            shards = [file for file in models if _SHARD.sub("", file) == _SHARD.sub("", first)]
            if len(shards) < int(shard[1] if (shard := _SHARD.search(first)) else 1):
                raise Invalid(f"Some of the parts that go with {first} are missing.")
            return shards
    raise Invalid(unknown("quantisation", quantisation, models))


def _check_path(path: Path) -> None:
    try:
        if path.is_dir():
            if not (re.search("smollm[23]", path.as_posix().casefold()) and weights_in(path)):
                choose_gguf(ggufs_in(path))
            return
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        hint = f"After local: comes a GGUF file, a folder, or a repository such as {BUILT_IN}."
        raise Invalid(f"Cannot read {path}: {error.strerror}. {hint}") from None
    if magic != b"GGUF":
        raise Invalid(f"{path} is not a GGUF file.")
