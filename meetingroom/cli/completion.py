"""Completes arguments in a shell. It opens no database, since someone is waiting with a finger on Tab."""

from pathlib import Path

BUILT_IN = Path(__file__).parents[2] / "rooms" / "scenarios"


def scenario_names(incomplete: str) -> list[str]:
    from meetingroom.config import read_config

    files = (file for folder in (BUILT_IN, read_config().home / "scenarios") for file in folder.glob("*.md"))
    return sorted({file.stem for file in files if file.stem.startswith(incomplete)})
