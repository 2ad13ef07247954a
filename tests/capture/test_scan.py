import asyncio
import os
import sqlite3

import pytest
import zstandard

from afterword.capture import cursors, service
from afterword.capture.files import InputFile
from afterword.domain.errors import StorageError, UsageError
from afterword.domain.review import Origin
from afterword.domain.time import now, to_iso
from afterword.system import child
from tests.support.captured import scan, texts
from tests.support.transcripts import ClaudeCodeSession, CodexSession


@pytest.fixture
def session(user_home):
    return ClaudeCodeSession(user_home)


@pytest.fixture
def opened(monkeypatch):
    paths, at = [], InputFile.at
    monkeypatch.setattr(InputFile, "at", lambda path, **options: paths.append(path) or at(path, **options))
    return paths


async def test_a_source_that_is_off_is_never_opened(app, session, user_home, opened):
    session.user("mine")
    codex = CodexSession(user_home).user("yours")
    await scan(app, "codex")
    await app.capture.switch("codex", False, Origin.SCRIPT)
    codex.user("more")
    await scan(app)
    assert (opened, await texts(app)) == ([codex.path], ["yours"])
    assert [(s.enabled, s.found, s.conversations) for s in await app.capture.sources()][:2] == [
        (False, True, 0),
        (False, True, 1),
    ]


async def test_an_unknown_source_is_refused_with_the_known_ones(app):
    with pytest.raises(UsageError, match="claude-code, codex"):
        await app.capture.switch("claude", True, Origin.SCRIPT)


async def test_the_agents_variable_moves_its_folder(app, user_home, monkeypatch):
    CodexSession(user_home / "else where").user("found")
    monkeypatch.setenv("CODEX_HOME", str(user_home / "else where" / ".codex"))
    assert (await scan(app, "codex", "claude-code")).new_messages == 1
    assert await app.problems.current() == []


async def test_unchanged_files_cost_no_read_no_write_and_small_ones_no_child(app, session, opened, monkeypatch):
    monkeypatch.setattr(child, "_start", None)
    session.user("one")
    await scan(app, "claude-code")
    heard = []
    app.database.changed.connect(lambda: heard.append("write"))
    app.capture.running_changed.connect(lambda: heard.append("progress"))
    await scan(app)
    assert (len(opened), heard) == (1, [])


async def test_a_growing_file_is_read_from_its_cursor_and_half_a_line_waits(app, session):
    content = session.user("one").user("twö").path.read_bytes()
    cut = content.index("ö".encode()) + 1
    session.path.write_bytes(content[:cut])
    first = await scan(app, "claude-code")
    session.write_bytes(content[cut:])
    second = await scan(app)
    assert [(report.messages, report.skipped) for report in (first, second)] == [(1, ()), (1, ())]
    assert await texts(app) == ["one", "twö"]


async def test_the_record_after_a_killed_writers_half_line_is_kept(app, session):
    content = session.user("one").user("lost in the crash").path.read_bytes()
    session.path.write_bytes(content[:-60])
    session.user("two")
    assert [skipped.line for skipped in (await scan(app, "claude-code")).skipped] == [2]
    assert await texts(app) == ["one", "two"]


async def test_a_rewritten_file_is_read_again(app, session):
    session.user("one")
    await scan(app, "claude-code")
    session.path.unlink()
    session.user("two, which is longer")
    await scan(app)
    assert await texts(app) == ["one", "two, which is longer"]


async def test_moved_compressed_and_vanished_files_lose_and_double_nothing(app, user_home):
    codex = CodexSession(user_home).user("one")
    await scan(app, "codex")
    archived = user_home / ".codex" / "archived_sessions" / f"{codex.path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(codex.user("two").path.read_bytes()))
    codex.path.unlink()
    await scan(app)
    archived.unlink()
    await scan(app)
    assert await texts(app) == ["one", "two"]
    assert await app.database.value("SELECT count(*) FROM cursors") == 0


async def test_a_pause_catches_up_afterwards(app, session, opened):
    await app.pauses.pause(Origin.SCRIPT)
    session.user("meanwhile")
    assert (await scan(app, "claude-code")).paused
    assert opened == []
    await app.pauses.resume(Origin.SCRIPT)
    assert (await scan(app)).new_messages == 1


async def test_a_private_pause_takes_the_prompt_and_its_late_reply(app, session):
    session.user("before", to_iso(now() - 5000))
    await app.pauses.pause(Origin.SCRIPT, private=True)
    session.user("my diagnosis", to_iso(now()))
    await app.pauses.resume(Origin.SCRIPT)
    await scan(app, "claude-code")
    session.assistant("About your diagnosis", to_iso(now() + 1000)).user("after", to_iso(now() + 2000))
    await scan(app)
    imported = await app.capture.import_paths([session.path])
    assert (await texts(app), imported.left_out) == (["before", "", "after"], 2)


async def test_damage_is_one_problem_that_ends_by_itself(app, session, monkeypatch):
    session.user("one").write_bytes(b"oops\n").user("two")
    await scan(app, "claude-code")
    (problem,) = await app.problems.take_unannounced()
    assert (problem.page, f"{session.path}: Skipped line 2" in problem.action) == ("agents", True)
    session.user("three")
    await scan(app)
    assert (await app.problems.current(), await app.problems.take_unannounced()) == ([problem], [])
    monkeypatch.setattr(cursors, "now", lambda: now() + cursors.DAMAGE_SHOWN_FOR)
    await scan(app)
    assert await app.problems.current() == []


async def test_a_mended_file_is_read_again_and_its_problem_ends(app, session):
    whole = session.user("one").user("two").user("three").path.read_bytes()
    session.path.write_bytes(whole.replace(b'"two"', b"two"))
    await scan(app, "claude-code")
    assert len(await app.problems.current()) == 1
    session.path.write_bytes(whole)
    assert ((await scan(app)).new_messages, await app.problems.current()) == (1, [])


async def test_a_source_that_cannot_be_read_is_a_problem_until_it_can(app, session, user_home):
    (user_home / ".claude").mkdir()
    (user_home / ".claude" / "projects").write_text("not a folder")
    await scan(app, "claude-code")
    assert [problem.cause for problem in await app.problems.current()] == ["source:claude-code"]
    (user_home / ".claude" / "projects").unlink()
    session.user("one")
    await scan(app)
    assert (await app.problems.current(), await texts(app)) == ([], ["one"])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
async def test_pipes_and_loops_do_not_hold_up_a_scan(app, session):
    folder = session.user("one").path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "up").symlink_to(folder.parent)
    (folder / "self.jsonl").symlink_to("self.jsonl")
    assert (await scan(app, "claude-code")).messages == 1


async def test_a_failed_commit_moves_no_cursor(app, session):
    await scan(app, "claude-code")
    session.user("one")
    async with app.database.exclusively() as writer:
        await writer.run("PRAGMA busy_timeout = 1")
    other = sqlite3.connect(app.home.database)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StorageError, match="locked"):
        await scan(app)
    other.close()
    assert (await scan(app)).new_messages == 1


async def test_a_cancelled_scan_goes_on_from_its_cursor_in_the_child(app, session, monkeypatch):
    monkeypatch.setattr(service, "SMALL_WORK", 0)
    for number in range(30):
        session.user(f"{number} " + "word " * 30_000)
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    task = asyncio.create_task(app.capture.scan(lambda _, done, total: done and task.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert app.capture.running is None
    assert 0 < (await scan(app)).messages < 30
    assert [int(text.split()[0]) for text in await texts(app)] == list(range(30))


async def test_two_processes_scanning_at_once_store_each_message_once(app, cli, session):
    for number in range(300):
        session.user(f"message {number}")
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    reports = await asyncio.gather(*(asyncio.to_thread(cli.json, "scan") for _ in range(2)))
    assert sum(report["new_messages"] for report in reports) == len(await texts(app)) == 300
