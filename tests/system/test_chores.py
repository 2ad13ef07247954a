import asyncio
from contextlib import suppress

from afterword.system.chores import Chore


async def test_a_chore_stops_even_if_its_step_swallows_the_cancellation():
    started = asyncio.Event()

    async def step():
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    task = asyncio.create_task(Chore("Syncing", step).run(lambda name, error: None))
    await started.wait()
    task.cancel()
    await asyncio.wait([task], timeout=10)
    assert task.cancelled()
