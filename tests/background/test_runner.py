import asyncio

import pytest

from afterword.background.runner import Background
from afterword.domain.errors import StorageError
from afterword.domain.time import HOUR
from afterword.system.locks import LockBusyError
from afterword.system.options import SCAN_SECONDS
from tests.support.clock import Clock
from tests.support.talk import eventually, turn, write_history


async def test_the_app_learns_what_a_command_imports_without_waiting_for_a_scan(app, cli, tmp_path):
    app.settings.path.write_text(app.settings.path.read_text() + "[capture]\nscan_seconds = 3600\n")
    history = write_history(tmp_path / "talk.jsonl", [turn("I'm allergic to hazelnuts.")])
    async with Background(app).running():
        assert (await asyncio.to_thread(cli.json, "status"))["running"] is True
        await asyncio.to_thread(cli.run, "import", history)
        assert len(await eventually(app.inbox.all_changes)) == 1


async def test_one_app_runs_for_a_home(app):
    async with Background(app).running():
        with pytest.raises(LockBusyError):
            await Background(app).running().__aenter__()


async def test_a_chore_that_fails_is_a_problem_until_it_works_again(app):
    mended = asyncio.Event()

    async def step():
        if not mended.is_set():
            raise KeyError

    async def all_is_well():
        return not await app.problems.current()

    background = Background(app)
    background.follow_changes("Juggling", step)
    async with background.running():
        (problem,) = await eventually(app.problems.current)
        assert problem.title == "Juggling failed with an unexpected KeyError."
        mended.set()
        background.wake()
        await eventually(all_is_well)


async def test_work_that_fell_due_while_the_computer_slept_is_done_on_waking(app, monkeypatch):
    clock, runs = Clock(monkeypatch), []
    app.settings.set(SCAN_SECONDS, 1)

    async def step():
        runs.append(clock.moment)
        return 3600

    background = Background(app)
    background.follow_changes("Waiting for an hour", step)
    async with background.running():
        await eventually(lambda: runs)
        await asyncio.sleep(0.3)  # what starting has changed wakes it too
        clock.moment += 8 * HOUR
        await eventually(lambda: clock.moment in runs)


async def test_status_tells_of_a_failure_that_only_the_app_knows(app, cli):
    async def step():
        raise StorageError("The disk is full.")

    background = Background(app)
    background.follow_changes("Writing", step)
    async with background.running():
        await eventually(app.problems.current)
        assert (await asyncio.to_thread(cli.json, "status"))["problems"][0]["title"] == "The disk is full."
