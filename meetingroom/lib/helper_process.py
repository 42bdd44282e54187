"""Keeps a child process for work that may have to be stopped, which no thread can be."""

import json
import subprocess
import sys
import threading
from typing import Any

PATIENCE_SECONDS = 10  # for a system with no timer of CPU time


class HelperProcess:
    """Runs a script that answers each line of JSON with another, until its standard input closes."""

    def __init__(self, script: str) -> None:
        self._command = [sys.executable, "-P", script]
        self._lock = threading.Lock()
        self._child: subprocess.Popen[str] | None = None

    def ask(self, request: object) -> Any:
        """Returns None if the child has died of it. It blocks, so do not call it on an event loop."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                pipe = subprocess.PIPE
                self._child = subprocess.Popen(
                    self._command, stdin=pipe, stdout=pipe, text=True, start_new_session=True
                )
            assert self._child.stdin
            assert self._child.stdout
            watch = threading.Timer(PATIENCE_SECONDS, self._child.kill)
            watch.start()
            try:
                print(json.dumps(request), file=self._child.stdin, flush=True)
                return json.loads(self._child.stdout.readline())
            except (OSError, ValueError):
                self._child.kill()
                self._child = None
                return None
            finally:
                watch.cancel()
