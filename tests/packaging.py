"""Runs `build` and `pip`."""

import re
import subprocess
import sys

from tests.needs import missing


def python(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    if done.returncode and re.search("No matching distribution|NewConnectionError", done.stdout + done.stderr):
        missing("the package index cannot be reached")
    assert done.returncode == 0, done.stdout + done.stderr
