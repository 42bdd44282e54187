"""Models that run on this computer, under llama.cpp in a child process. Importable without the extra `local`."""

from personas.providers.local.runner import CONCURRENCY, start, stop
from personas.providers.local.sources import (
    BETTER_CHOICES,
    BUILT_IN,
    canonical,
    check,
    download_notice,
    is_ready,
    is_small,
)

__all__ = [
    "BETTER_CHOICES",
    "BUILT_IN",
    "CONCURRENCY",
    "canonical",
    "check",
    "download_notice",
    "is_ready",
    "is_small",
    "start",
    "stop",
]
