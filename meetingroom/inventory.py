"""What each plugin has added, for `meetingroom plugins` and `doctor`."""

from typing import Any

from pydantic import BaseModel

from artifacts.delivery.sink import SINKS
from meetingroom.lib.registry import BUILT_IN, Registry, installed_plugins
from personas.providers.wire import PROTOCOLS
from personas.registry import PERSONA_FILES
from rooms.planning.scenarios import SCENARIO_FILES
from rooms.protocol.formats import FORMATS
from rooms.tools.registry import TOOLS

REGISTRIES: tuple[Registry[Any], ...] = (FORMATS, PROTOCOLS, TOOLS, SINKS, SCENARIO_FILES, PERSONA_FILES)


class PluginSummary(BaseModel):
    name: str
    package: str
    adds: dict[str, list[str]]
    problems: list[str]


def inventory() -> list[PluginSummary]:
    """Lists what is built in, and then each plugin."""
    summaries = []
    for plugin in (BUILT_IN, *installed_plugins()):
        adds = {f"{each.kind}s": names for each in REGISTRIES if (names := sorted(each.names_from(plugin)))}
        summaries.append(PluginSummary(name=plugin.name, package=plugin.package, adds=adds, problems=plugin.problems))
    return summaries
