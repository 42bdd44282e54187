from typing import Annotated

import typer

from meetingroom.config import read_config
from meetingroom.home import prepare_node
from meetingroom.lib.errors import Invalid
from meetingroom.lib.service import prepare_process


def worker(beat: Annotated[bool, typer.Option("--beat", help="Also schedule the daily chores.")] = False) -> None:
    """Run a cluster's sessions, as a Celery worker."""
    config = read_config()
    if not config.redis_url:
        problem = "A worker needs Redis, as in redis://127.0.0.1:6379/0. Without it, `serve` runs the sessions itself."
        raise Invalid(problem, "MEETINGROOM_REDIS_URL")
    prepare_node()
    from meetingroom.worker import run_worker

    prepare_process(config.log_level)
    if not run_worker(beat=beat, on_ready=lambda name: print(f"{name} is ready. Ctrl-C stops it.", flush=True)):
        raise typer.Exit(1)
