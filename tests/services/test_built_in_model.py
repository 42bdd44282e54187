import asyncio
import json
from pathlib import Path

import httpx
import pytest

from personas.providers import local
from tests.waiting import eventually


def test_the_converted_model_knows_a_plain_fact_and_answers_only_its_key(tiny_gguf):
    endpoint = asyncio.run(local.start(str(tiny_gguf), lambda *progress: None))
    url = f"{endpoint.base_url}/chat/completions"
    question = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}
    try:
        with httpx.Client(trust_env=False, timeout=120) as http:
            assert http.post(url, json=question).status_code == 401
            assert (
                "Paris" in http.post(url, json=question, headers={"Authorization": f"Bearer {endpoint.api_key}"}).text
            )
    finally:
        local.stop()


@pytest.mark.long
def test_a_gguf_file_runs_by_its_path(fresh, tiny_gguf):
    (fresh.folder / "smollm2 mine.gguf").symlink_to(tiny_gguf)
    done = fresh.run(
        "run",
        "debate",
        "Cats or dogs?",
        "--model",
        "local:smollm2 mine.gguf",
        "--rounds",
        "1",
        "--json",
        "--no-extract",
    )

    session = json.loads(done.stdout)
    assert session["seats"][0]["model"] == f"local:{fresh.folder}/smollm2 mine.gguf"
    assert session["result"]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the child process through /proc")
@pytest.mark.long
def test_the_model_does_not_outlive_a_parent_that_is_killed(fresh, tiny, tiny_gguf):
    parent = fresh.spawn("run", "debate", "Tabs or spaces?", "--model", f"local:{tiny}", "--rounds", "50")
    assert any("#1" in line for line in parent.stdout)
    (child,) = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
    parent.kill()

    def is_gone():
        try:
            return not Path(f"/proc/{child}/cmdline").read_text()
        except OSError:
            return True

    assert eventually(is_gone)
