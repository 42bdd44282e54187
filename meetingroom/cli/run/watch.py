"""Starts a session and stays with it. However this command ends, the session does not run on unwatched."""

import asyncio
import signal
import sys
import threading
from concurrent.futures import Future
from contextlib import aclosing, suppress

from meetingroom.cli.run.display import Display
from meetingroom.cli.run.host import Host
from meetingroom.cli.terminal import say, stderr, stdout
from meetingroom.lib.errors import Conflict, Invalid
from rooms.schemas import SeatOut, SessionOut
from rooms.specs import SessionRequest

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
CHOICES = "Enter to try again, another provider:model, 'skip' to go on without this seat, or 'stop': "


def run_to_the_end(
    host: Host, request: SessionRequest, *, check: bool, keep_stdout_free: bool
) -> tuple[SessionOut, bool]:
    """Returns the finished session, and whether it was interrupted."""
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    host.start(request.model_copy(update={"on_failure": "pause" if can_ask else "fail"}), check=check)
    interrupted = False
    try:
        display = Display(host.session(), stderr if keep_stdout_free else stdout)
        asyncio.run(_watch(host, display, can_ask))
    except (asyncio.CancelledError, KeyboardInterrupt):
        interrupted = True
    finally:
        with suppress(Conflict):
            host.stop()
    session = host.session()
    Display(session, stderr if keep_stdout_free else stdout).show_ending()
    return session, interrupted


async def _watch(host: Host, display: Display, can_ask: bool) -> None:
    loop, watching = asyncio.get_running_loop(), asyncio.current_task()
    assert watching

    def interrupt(*_: object) -> None:
        loop.call_soon_threadsafe(watching.cancel)

    handlers = {number: signal.signal(number, interrupt) for number in STOP_SIGNALS}
    try:
        with display:
            async with aclosing(host.frames()) as frames:
                async for frame in frames:
                    display.show(frame)
                    if frame["type"] == "session.finished":
                        return
                    if frame["type"] == "session.paused" and can_ask:
                        with display.set_aside(), suppress(Conflict):
                            await _mend(host)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


async def _mend(host: Host) -> None:
    session = await asyncio.to_thread(host.session)
    failed = [seat for seat in session.seats if seat.problem and session.status == "paused"]
    for seat in failed:
        await _decide(host, seat)
    if failed:
        await asyncio.to_thread(host.resume)


async def _decide(host: Host, seat: SeatOut) -> None:
    while answer := await _ask(f"{seat.name}: {CHOICES}"):
        try:
            if answer == "stop":
                await asyncio.to_thread(host.stop)
                raise Conflict  # nothing is left to decide
            if answer == "skip":
                return await asyncio.to_thread(host.skip_seat, seat.id)
            return await asyncio.to_thread(host.change_model, seat.id, answer)
        except Invalid as error:
            say(str(error), "red")
    return None


async def _ask(question: str) -> str:
    say(question, "bold")
    line: Future[str] = Future()
    line.set_running_or_notify_cancel()
    # A daemon, so that Ctrl-C need not wait for a line. The loop must keep running meanwhile, to renew the lease.
    threading.Thread(target=lambda: line.set_result(sys.stdin.readline() or "stop"), daemon=True).start()
    return (await asyncio.wrap_future(line)).strip()
