import asyncio

import pytest

from afterword.background.runner import Background
from afterword.system.locks import LockBusyError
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
