"""Lines typed while a session runs. The terminal's own echo would be torn up by the moving drafts."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prompt_toolkit.input import create_input
from prompt_toolkit.keys import Keys


class Keyboard:
    def __init__(self, on_edit: Callable[[str], None], on_interrupt: Callable[[], None]) -> None:
        self.lines: asyncio.Queue[str] = asyncio.Queue()
        self._on_edit, self._on_interrupt = on_edit, on_interrupt
        self._line = ""

    @contextmanager
    def listening(self) -> Iterator[None]:
        self._input = create_input()
        with self._input.raw_mode(), self._input.attach(self._read):
            yield

    def _read(self) -> None:
        for press in self._input.read_keys():
            match press.key:
                case Keys.ControlC:
                    self._on_interrupt()
                case Keys.ControlM | Keys.ControlJ:
                    self.lines.put_nowait(self._line.strip())
                    self._line = ""
                case Keys.Backspace:
                    self._line = self._line[:-1]
                case Keys.ControlU:
                    self._line = ""
                case key if key is Keys.BracketedPaste or not isinstance(key, Keys):
                    self._line += press.data
        if self._input.closed:
            self._on_interrupt()
        self._on_edit(self._line)
