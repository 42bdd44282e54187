import subprocess
import sys
from textwrap import dedent

import pytest


@pytest.fixture
def python(installed):
    """Starts a user's program in that installation's environment."""
    started = []

    def start(source, **env):
        environment = {**installed.environment, **env}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen([sys.executable, "-c", dedent(source)], cwd=installed.folder, env=environment, **pipes)
        )
        return started[-1]

    yield start
    for each in started:
        each.kill()
        each.communicate()
