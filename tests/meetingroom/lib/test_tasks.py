import asyncio
from contextlib import suppress

from meetingroom.lib.tasks import until_one_ends


def test_a_job_that_swallows_a_cancellation_is_still_ended():
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    async def left_running():
        await asyncio.wait_for(until_one_ends(stubborn(), asyncio.sleep(0)), 30)
        return len(asyncio.all_tasks()) - 1

    assert asyncio.run(left_running()) == 0
