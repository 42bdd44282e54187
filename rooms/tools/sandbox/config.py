"""The sections of config.toml that govern a model's code."""

from pydantic import Field

from meetingroom.lib.config_file import Section
from meetingroom.lib.validation import Input, validate


class PythonSettings(Input):
    enabled: bool = True
    seconds: float = Field(10, gt=0, le=600)
    memory_mb: int = Field(256, ge=16, le=2**16)


RUN_PYTHON = Section("run_python", lambda table: validate(PythonSettings, {} if table is None else table))
