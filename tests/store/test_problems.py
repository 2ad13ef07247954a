import errno
from dataclasses import replace

from afterword.domain.errors import StorageError
from afterword.domain.time import HOUR, MINUTE
from afterword.store.problems import Problem, Problems, clear_problem, raise_problem
from afterword.system.chores import unexpected
from tests.support.clock import Clock

BROKEN = Problem("source:codex", "Codex cannot be read.", "Check its folder.")


async def happen(app):
    async with app.database.transaction() as tx:
        await raise_problem(tx, BROKEN)


async def test_a_cause_is_announced_once_even_across_restarts_until_it_is_cleared(app):
    await happen(app)
    assert await app.problems.take_unannounced() == [BROKEN]
    await happen(app)
    assert await Problems(app.database).take_unannounced() == []
    async with app.database.transaction() as tx:
        await clear_problem(tx, BROKEN.cause)
    await happen(app)
    assert await app.problems.take_unannounced() == [BROKEN]


async def test_one_full_disk_is_one_problem_however_many_chores_it_stops(app):
    full = StorageError("The disk is full.", "Free some space.")
    app.problems.report("Learning", full)
    assert [problem.title for problem in await app.problems.take_unannounced()] == [full.title]
    app.problems.report("Indexing", full)
    app.problems.report("Learning", None)
    assert await app.problems.take_unannounced() == []
    assert len(await app.problems.current()) == 1
    app.problems.report("Indexing", None)
    assert await app.problems.current() == []


async def test_a_disk_at_its_limit_is_told_once_whatever_it_stops_and_however_often(app, monkeypatch):
    clock, told = Clock(monkeypatch), []
    for chore, wait in (("Reading", 0), ("Writing", MINUTE), ("Reading", MINUTE), ("Reading", 2 * HOUR)):
        clock.moment += wait
        await app.problems.take_unannounced()
        app.problems.report(chore, unexpected(chore, OSError(errno.ENOSPC, "No space left on device")))
        told.append(len(await app.problems.take_unannounced()))
        app.problems.report(chore, None)
    assert told == [1, 0, 0, 1]


async def test_two_causes_with_the_same_words_are_one_problem(app):
    await happen(app)
    assert await app.problems.take_unannounced() == [BROKEN]
    async with app.database.transaction() as tx:
        await raise_problem(tx, replace(BROKEN, cause="summary:model"))
    assert (await app.problems.take_unannounced(), await app.problems.current()) == ([], [BROKEN])
