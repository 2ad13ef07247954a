import asyncio
import shutil
import threading

import pytest

from afterword.app import open_app
from afterword.background.runner import Background
from afterword.backups import automatic, files, restoring
from afterword.domain.errors import StorageError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import PRIVATE
from afterword.domain.time import DAY, HOUR
from afterword.store import backup_folder
from afterword.store.backup_folder import Kind
from afterword.store.database import DamagedError
from afterword.system.options import BACKUP_DAYS
from tests.support.agents import briefing, grant, keep
from tests.support.clock import Clock
from tests.support.damage import DAMAGES, scribble_on
from tests.support.forgetting import files_with, forget, texts
from tests.support.talk import eventually
from tests.support.transcripts import ClaudeCodeSession


@pytest.fixture(autouse=True)
def _settled(monkeypatch):
    monkeypatch.setattr(automatic, "START_DELAY_SECONDS", 0)


async def test_the_app_backs_up_unasked_once_there_is_something_to_lose(app):
    await app.automatic_backups.step()
    assert backup_folder.listed(app.home) == []
    await keep(app, "Keeps bees in Zanzibar")
    async with Background(app).running():
        (copy,) = await eventually(lambda: backup_folder.listed(app.home))
    assert b"Zanzibar" in copy.path.read_bytes()
    await forget(app, "Keeps bees in Zanzibar")
    assert not files_with(app.home, "Zanzibar")


async def test_one_a_day_is_made_and_only_the_oldest_of_its_kind_goes(app, monkeypatch):
    clock, chore = Clock(monkeypatch), app.automatic_backups
    await keep(app, "Keeps bees")
    by_hand = await app.backups.make(Kind.MANUAL)
    (own := app.home.backups / "automatic-mine.txt").touch()
    for _ in range(10):
        clock.moment += 12 * HOUR
        await chore.step()
    made = backup_folder.listed(app.home, Kind.AUTOMATIC)
    assert [round((clock.moment - copy.made_at) / DAY) for copy in made] == [0, 1, 2]
    assert by_hand.exists()
    assert own.exists()
    app.settings.set(BACKUP_DAYS, 0)
    clock.moment += 9 * DAY
    await chore.step()
    assert backup_folder.listed(app.home, Kind.AUTOMATIC) == made


async def test_a_clock_that_was_far_ahead_does_not_stop_backups(app, monkeypatch):
    clock = Clock(monkeypatch)
    await keep(app, "Keeps bees")
    clock.moment += 400 * DAY
    await app.backups.make(Kind.AUTOMATIC)
    clock.moment -= 400 * DAY
    await app.automatic_backups.step()
    assert len(backup_folder.listed(app.home)) == 2


async def test_a_backup_never_fills_the_disk(app, monkeypatch):
    await keep(app, "Keeps bees")
    chore, usage = app.automatic_backups, shutil.disk_usage(app.home.root)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        with pytest.raises(StorageError, match="no room"):
            await chore.step()
    assert await chore.step() == 0
    assert await chore.step() > 0


async def test_quitting_stops_a_backup_and_leaves_nothing_of_it(app, monkeypatch):
    checking = threading.Event()

    def endless_check(_snapshot, _live, stop):
        checking.set()
        stop.wait()
        raise InterruptedError

    monkeypatch.setattr(files, "check_snapshot", endless_check)
    backing_up = asyncio.create_task(app.backups.make(Kind.AUTOMATIC))
    await eventually(checking.is_set)
    backing_up.cancel()
    await asyncio.wait([backing_up])
    assert backup_folder.listed(app.home) == []
    assert not app.home.unfinished.exists()


async def backed_up(home):
    async with open_app(home) as app:
        await keep(app, "Keeps bees")
        return await app.backups.make(Kind.AUTOMATIC)


async def test_a_damaged_database_never_pushes_out_a_good_backup(home):
    good = await backed_up(home)
    scribble_on(home.database, "evidence")
    async with open_app(home) as app:
        with pytest.raises(DamagedError, match="no backup was made"):
            await app.backups.make(Kind.AUTOMATIC)
    assert [copy.path for copy in backup_folder.listed(home)] == [good]


@pytest.mark.parametrize("damage", DAMAGES)
async def test_a_damaged_database_is_set_aside_for_the_last_whole_backup(home, damage):
    good = await backed_up(home)
    scribble_on(await backed_up(home), "memories")
    DAMAGES[damage](home.database)
    left = home.database.read_bytes() if home.database.exists() else None
    assert await restoring.is_damaged(home)
    assert (await restoring.last_good_backup(home)).path == good
    done = await restoring.restore(home, good, Origin.SCRIPT, lambda *_: None)
    assert (done.kept and done.kept.read_bytes()) == left
    async with open_app(home) as app:
        assert await texts(app, "memories") == ["Keeps bees"]


async def test_only_a_damaged_database_gives_way_to_an_empty_one(home):
    await backed_up(home)
    with pytest.raises(UsageError):
        await restoring.begin_anew(home, Origin.SCRIPT)
    DAMAGES["overwritten"](home.database)
    assert (await restoring.begin_anew(home, Origin.SCRIPT)).kept.read_bytes().startswith(b"not a database")
    async with open_app(home) as app:
        assert await app.memories.count() == 0


def test_the_commands(cli, home):
    cli.run("remember", "Keeps bees")
    assert "no whole backup" in cli.run("restore", "--last", "--yes", code=1).stderr
    assert cli.json("backup")["memories"] == 1
    home.database.unlink()
    assert "restore --last" in cli.run("memories", code=1).stderr
    cli.run("restore", "--last", "--empty", code=2)
    assert cli.json("restore", "--last", "--yes")["memories"] == 1


@pytest.mark.parametrize("table", ["memories", "evidence", "jobs", "model_keys", None])
async def test_no_recovery_serves_what_was_made_private_or_captures_a_private_pause(home, user_home, table):
    async with open_app(home) as app:
        memory_id = await keep(app, "Keeps bees")
        await grant(app)
        good = await app.backups.make(Kind.MANUAL)
        await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PRIVATE)
        await app.pauses.pause(Origin.SCRIPT, private=True)
        await asyncio.sleep(0.01)
        ClaudeCodeSession(user_home).user("I'm allergic to penicillin.")
        await asyncio.sleep(0.01)
        await app.pauses.resume(Origin.SCRIPT)
    scribble_on(home.database, table) if table else DAMAGES["overwritten"](home.database)
    done = await restoring.restore(home, good, Origin.SCRIPT, lambda *_: None)
    assert done.kept.suffix == backup_folder.DAMAGED_SUFFIX
    async with open_app(home) as app:
        assert bool(await app.grants.all()) is not done.closed
        assert done.closed or "bees" not in await briefing(app, user_home)
        await app.capture.switch("claude-code", True, Origin.SCRIPT)
        await app.capture.scan()
        assert not any(await texts(app))


async def test_what_a_restore_replaced_stays_for_a_month_and_a_strange_file_for_good(app, monkeypatch):
    await keep(app, "Keeps bees")
    replaced = (
        await restoring.restore(app.home, await app.backups.make(Kind.MANUAL), Origin.SCRIPT, lambda *_: None)
    ).kept
    (own := app.home.backups / "photos.db").write_text("mine")
    await forget(app, "Keeps bees")
    clock, there = Clock(monkeypatch), []
    for days in (29, 2):
        clock.moment += days * DAY
        await app.backups.make(Kind.AUTOMATIC)
        there.append(replaced.exists())
    assert (there, own.read_text()) == ([True, False], "mine")
