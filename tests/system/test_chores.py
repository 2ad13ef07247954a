import asyncio
import errno
from contextlib import suppress

import pytest

from afterword.domain.errors import AfterwordError
from afterword.system import chores
from afterword.system.chores import AlreadyReportedError, Backoff, Chore
from afterword.system.locks import LockBusyError


class Failing:
    """A running chore whose step raises `error`, on a clock that the test moves."""

    def __init__(self):
        self.error, self.moment, self.attempts, self.reports = AfterwordError("No room."), 0, [], []
        self.chore = Chore("Copying", self.step, Backoff(10, 40))

    async def step(self):
        self.attempts.append(self.moment)
        self.chore.wake()  # as a write to the database does
        if error := self.error:
            raise error
        await asyncio.sleep(0)

    async def woken_each_second_until(self, end):
        for self.moment in range(self.moment, end + 1):  # noqa: B020
            self.chore.wake()
            for _ in range(5):
                await asyncio.sleep(0)


@pytest.fixture
async def failing(monkeypatch):
    made = Failing()
    monkeypatch.setattr(chores, "monotonic", lambda: made.moment)
    task = asyncio.create_task(made.chore.run(lambda _, error: made.reports.append(error)))
    yield made
    task.cancel()
    await asyncio.wait([task])


@pytest.mark.parametrize(
    ("error", "attempts", "is_reported"),
    [
        (AfterwordError("No room."), [0, 10, 30, 70, 110], True),
        (KeyError(), [0, 10, 30, 70, 110], True),
        (AlreadyReportedError(), [0, 10, 30, 70, 110], False),
        (LockBusyError("Busy."), list(range(0, 111, 10)), False),
    ],
)
async def test_no_wake_up_shortens_the_wait_after_a_failure(failing, error, attempts, is_reported):
    failing.error, failing.reports = error, []
    await failing.woken_each_second_until(110)
    assert (failing.attempts, any(failing.reports)) == (attempts, is_reported)


async def test_the_persons_change_goes_back_to_the_first_wait_and_success_ends_it(failing):
    await failing.woken_each_second_until(72)
    failing.chore.reset()
    failing.error = None
    await failing.woken_each_second_until(81)
    assert sorted(set(failing.attempts)) == [0, 10, 30, 70, 80, 81]
    assert failing.reports[-1] is None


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


@pytest.mark.parametrize(("number", "level"), [(errno.ENOSPC, "WARNING"), (errno.EBADF, "ERROR")])
def test_a_full_disk_is_not_logged_as_a_bug(caplog, number, level):
    failure = chores.explained("A request", OSError(number, "The cause"))
    assert (failure.title, [record.levelname for record in caplog.records]) == ("A request failed: The cause.", [level])
