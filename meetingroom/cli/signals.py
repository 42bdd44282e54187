import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

from meetingroom.lib.tasks import until_one_ends

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


async def until_interrupted(*jobs: Coroutine[Any, Any, None]) -> None:
    """A signal cancels the jobs, so that they can tidy up."""
    loop, running = asyncio.get_running_loop(), asyncio.current_task()
    assert running
    handlers = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(running.cancel)) for number in STOP_SIGNALS
    }
    try:
        await until_one_ends(*jobs)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
