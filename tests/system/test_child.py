import asyncio
import os
import string
import subprocess
import sys
import time
from contextlib import aclosing

import psutil
import pytest

from afterword.system.child import Child, ChildError
from tests.support.talk import eventually


@pytest.fixture
async def child():
    started = Child(idle_seconds=0.05)
    yield started
    await started.close()


async def test_work_runs_elsewhere_and_errors_come_back(child):
    assert await child.call(os.getpid) != os.getpid()
    with pytest.raises(ValueError, match="invalid literal"):
        await child.call(int, "x")
    assert await child.call(string.capwords, "a b" * 500_000) == string.capwords("a b" * 500_000)


async def test_one_of_low_priority_gives_way(child):
    low = Child(low_priority=True)
    try:
        usual, lowered = [psutil.Process(await each.call(os.getpid)).nice() for each in (child, low)]
    finally:
        await low.close()
    assert usual == psutil.Process().nice()
    assert lowered == (psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else usual + 5)


async def test_a_stream_can_be_left_early(child):
    async with aclosing(child.stream(iter, [None, 2, 3])) as items:
        assert [await anext(items), await anext(items)] == [None, 2]
    assert [item async for item in child.stream(iter, "ab")] == ["a", "b"]


async def test_it_ends_when_idle_and_starts_again(child):
    first = await child.call(os.getpid)
    await eventually(lambda: not child.running)
    assert await child.call(os.getpid) != first


async def test_a_crash_or_a_cancelled_call_does_not_spoil_the_next(child):
    with pytest.raises(ChildError):
        await child.call(os._exit, 3)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(child.call(time.sleep, 600), 0.1)
    assert await child.call(abs, -2) == 2


def test_it_ends_with_a_killed_parent_even_in_the_middle_of_a_call():
    script = """
import asyncio, time
from afterword.system.child import Child
async def main():
    child = Child()
    await child.call(abs, 1)
    asyncio.get_running_loop().call_later(0.1, lambda: print("busy", flush=True))
    await child.call(time.sleep, 600)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"busy"
        parent.kill()
        # The child shares this stderr, so it closes only when both have gone.
        assert parent.communicate(timeout=30) == (b"", b"")
