import shutil
import socket
import subprocess

import httpx
import pytest

from personas.providers.local.download import gguf_file
from tests.needs import missing
from tests.waiting import eventually


@pytest.fixture(scope="session")
def tiny():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def tiny_gguf(tiny):
    try:
        return gguf_file(tiny, lambda *progress: None)
    except Exception as error:
        missing(f"{tiny} could not be downloaded: {error}")


@pytest.fixture
def launch(tmp_path):
    """Starts a program on a free port, which `{port}` stands for, and returns its address once it is healthy."""
    processes = []

    def launch(program, *arguments, health, **environment):
        path = shutil.which(program) or missing(f"{program} is not on PATH")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [path, *(str(argument).format(port=port) for argument in arguments)]
        environment = {"HOME": str(tmp_path), **{name: value.format(port=port) for name, value in environment.items()}}
        with (tmp_path / f"{program}.log").open("w") as log:
            processes.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))

        def healthy():
            try:
                return httpx.get(f"http://127.0.0.1:{port}{health}", trust_env=False).is_success
            except httpx.TransportError:
                return False

        eventually(healthy, 60)
        return f"http://127.0.0.1:{port}"

    yield launch
    for process in processes:
        process.terminate()
        process.wait()
