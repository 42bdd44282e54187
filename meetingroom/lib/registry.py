"""Finds the formats, protocols, tools, sinks, scenarios and personas that modules define.

Ours and a plugin's are found in the same way: as values at the top level of a module.
"""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pkgutil import iter_modules
from threading import RLock
from traceback import extract_tb
from types import ModuleType
from typing import Generic, TypeVar

from meetingroom.lib.errors import Invalid

T = TypeVar("T")

ENTRY_POINT_GROUP = "meetingroom.plugins"

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Plugin:
    name: str
    package: str  # the distribution that has it, with its version
    modules: list[ModuleType] = field(default_factory=list)  # none if it could not be imported
    problems: list[str] = field(default_factory=list)

    def skip(self, problem: str) -> None:
        self.problems.append(problem)
        logger.warning("The plugin %s: %s", self.name, problem)


BUILT_IN = Plugin("built-in", "meetingroom")

_lock = RLock()
_installed: list[Plugin] | None = None
_is_importing = False


def installed_plugins() -> list[Plugin]:
    """Imports every plugin, once. One that fails is kept in the list, with its problem."""
    global _installed, _is_importing
    with _lock:
        if _installed is None and not _is_importing:
            _is_importing = True
            try:
                _installed = list(map(_load, sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name)))
            finally:
                _is_importing = False
        return _installed or []


def _load(entry: EntryPoint) -> Plugin:
    plugin = Plugin(entry.name, f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value)
    before = set(sys.modules)
    try:
        main = import_module(entry.module)
    except (Exception, SystemExit) as error:
        frames = (each for each in reversed(extract_tb(error.__traceback__)) if each.name == "<module>")
        place = next((f" ({each.filename}, line {each.lineno})" for each in frames), "")
        plugin.skip(f"It is skipped, since importing {entry.module} raised {type(error).__name__}: {error}{place}")
        return plugin
    top = f"{entry.module.partition('.')[0]}."
    own = (name for name in list(sys.modules) if name.startswith(f"{entry.module}." if name in before else top))
    plugin.modules = [main, *(sys.modules[name] for name in own)]
    return plugin


class Registry(Mapping[str, T], Generic[T]):
    """The things of one kind, by name. It is filled when it is first read."""

    def __init__(
        self,
        kind: str,
        built_in: str,
        find: Callable[[object], Iterable[tuple[str, T]]],
        check: Callable[[str, T], object] = lambda *_: None,
    ) -> None:
        """`built_in` is our module, or a package of them. `find` gives what a top-level value holds of this kind.

        `check` raises `Invalid` for a plugin's thing that cannot be used.
        """
        self.kind, self._built_in, self._find, self._check = kind, [built_in], find, check
        self._entries: dict[str, tuple[T, Plugin]] | None = None

    def add_built_in(self, module: str) -> None:
        """Adds a module of a higher layer, which the registry's own cannot name."""
        self._built_in.append(module)
        self._entries = None

    def names_from(self, plugin: Plugin) -> list[str]:
        return [name for name, (_, source) in self._filled().items() if source is plugin]

    def __getitem__(self, name: str) -> T:
        return self._filled()[name][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._filled())

    def __len__(self) -> int:
        return len(self._filled())

    def _filled(self) -> dict[str, tuple[T, Plugin]]:
        if self._entries is not None:
            return self._entries
        with _lock:
            if self._entries is not None:
                return self._entries
            ours = [module for name in self._built_in for module in _with_its_modules(name)]
            entries = {name: (thing, BUILT_IN) for name, thing in self._found_in(ours).items()}
            for plugin in installed_plugins():
                self._add(plugin, entries)
            if not _is_importing:  # a plugin that reads a registry as it is imported sees ours alone
                self._entries = entries
            return entries

    def _found_in(self, modules: Iterable[ModuleType]) -> dict[str, T]:
        return dict(pair for module in modules for value in list(vars(module).values()) for pair in self._find(value))

    def _add(self, plugin: Plugin, entries: dict[str, tuple[T, Plugin]]) -> None:
        values = {id(value): value for module in plugin.modules for value in vars(module).values()}
        for name, thing in (pair for value in values.values() for pair in self._find(value)):
            try:
                if name not in entries:
                    self._check(name, thing)
                    entries[name] = thing, plugin
                elif entries[name][0] != thing:  # otherwise it has only imported another's
                    raise Invalid(f"The name is taken by {entries[name][1].package}.")
            except Invalid as error:
                plugin.skip(f"Its {self.kind} {name} is skipped. {error}")


def _with_its_modules(name: str) -> list[ModuleType]:
    module = import_module(name)
    return [module, *(import_module(f"{name}.{each.name}") for each in iter_modules(getattr(module, "__path__", [])))]
