"""The sections of config.toml that govern a model's code."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from django.conf import settings
from pydantic import Field

from meetingroom.lib.config_file import Section
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import Input, Text, validate

# What bubblewrap shows of the host. The rest of /etc may hold secrets.
SYSTEM_PATHS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# These hold the host's processes, devices and sockets. A socket can be used through a read-only mount.
_NEVER_SHOWN = ("/proc", "/sys", "/dev", "/run")
_NEVER_SHOWN_WHOLE = ("/tmp", "/etc")


class PythonSettings(Input):
    enabled: bool = True
    seconds: float = Field(10, gt=0, le=600)
    memory_mb: int = Field(256, ge=16, le=2**16)


class Sandbox(Input):
    type: Literal["bubblewrap", "wrapper"] = "bubblewrap"
    argv: list[Text] = Field([])  # the wrapper
    folders: list[Text] = Field([])
    environment: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Text] = Field({})
    user: Text = "nobody"  # whom bubblewrap runs as, if the server is root
    seconds: float = Field(120, gt=0, le=3600)
    memory_mb: int = Field(2048, ge=32, le=2**20)
    processes: int = Field(128, ge=24, le=4096)
    disk_mb: int = Field(512, ge=1, le=2**20)


def _sandbox(table: object) -> Sandbox | None:
    if table is None:
        return None
    sandbox = validate(Sandbox, table)
    if sandbox.type == "wrapper":
        if not sandbox.argv:
            raise Invalid("A wrapper needs it.", "argv")
        for name in sorted(sandbox.model_fields_set & {"folders", "user"}):
            raise Invalid("That is for bubblewrap. Give it to the wrapper in argv.", name)
        if sys.platform == "win32":
            raise Invalid("It needs Linux or macOS.", "type")
    elif sandbox.argv:
        raise Invalid('That is for type = "wrapper".', "argv")
    elif sys.platform != "linux":
        raise Invalid("Bubblewrap needs Linux.", "type")
    for index, folder in enumerate(sandbox.folders):
        if problem := _why_not_shown(Path(folder)):
            raise Invalid(problem, "folders", index)
    return sandbox


def _why_not_shown(folder: Path) -> str:
    if not folder.is_absolute():
        return "Give the whole path, from /."
    real = folder.resolve()
    private = (settings.HOME.resolve(), Path("~").expanduser(), *map(Path, _NEVER_SHOWN + _NEVER_SHOWN_WHOLE))
    for path in private:
        if path.is_relative_to(real):
            return f"It would show all of {path} to a model's code."
    return next((f"Nothing in {path} may be shown." for path in _NEVER_SHOWN if real.is_relative_to(path)), "")


RUN_PYTHON = Section("run_python", lambda table: validate(PythonSettings, {} if table is None else table))
SANDBOX = Section("sandbox", _sandbox)
