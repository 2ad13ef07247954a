import asyncio

import pytest

from afterword.agents.setup.service import Setup
from afterword.app import open_app
from afterword.domain.errors import LearningError
from afterword.domain.review import Origin
from afterword.domain.time import HOUR
from afterword.maintenance import checks
from afterword.maintenance.doctor import Severity, examine, repair
from afterword.store.backup_folder import Kind
from afterword.store.grants import Grant
from tests.support.accounts import attach, connect, recalled
from tests.support.agents import keep
from tests.support.clock import Clock
from tests.support.context_use.server import StandIn
from tests.support.damage import scribble_on
from tests.support.model_server import HANG_UP, model_server
from tests.support.talk import say, teach, turn
from tests.support.transcripts import ClaudeCodeSession


async def problems(app):
    return {f.check: f"{f.title} {f.action}" for f in await examine(app) if f.verdict is Severity.PROBLEM}


async def test_a_home_in_good_order_passes_every_check(app, user_home):
    ClaudeCodeSession(user_home).user("I live in Porto.")
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await Setup(app).add(Grant("codex"), Origin.SCRIPT)
    await teach(app, turn("I'm allergic to hazelnuts.", cwd=user_home), turn("Noted.", role="assistant"))
    await app.backups.make(Kind.MANUAL)
    assert {f.check: f.verdict for f in await examine(app)} == dict.fromkeys(checks.CHECKS, Severity.OK)


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO memory_words (memory_words) VALUES ('delete-all')",
        "UPDATE memory_words_data SET block = x'ffffffffffffffff' WHERE id > 10",
        "DELETE FROM unembedded",
    ],
)
async def test_a_damaged_index_is_found_and_made_again(app, damage):
    await teach(app, turn("I'm allergic to hazelnuts."))
    async with app.database.transaction() as tx:
        await tx.run(damage)
    assert "doctor --repair" in (await problems(app))["indexes"]
    assert await repair(app) == ["Made the indexes again."]
    assert await problems(app) == {}
    assert "I'm allergic to hazelnuts" in await recalled(app, "hazelnuts")


async def test_a_damaged_table_is_named_with_its_fix(home, cli):
    async with open_app(home) as app:
        await keep(app, "Keeps bees")
    scribble_on(home.database, "evidence")
    for arguments in ((), ("--repair",)):
        report = await asyncio.to_thread(cli.json, "doctor", *arguments, code=1)
        assert [(check["name"], check["status"]) for check in report["checks"]] == [("database", "problem")]
        assert "restore --last" in report["checks"][0]["action"]


async def test_missing_files_entries_and_bad_settings(app, user_home, cli):
    await attach(app, b"a plan")
    next(app.home.attachments.iterdir()).unlink()
    await Setup(app).add(Grant("codex"), Origin.SCRIPT)
    (user_home / ".codex" / "hooks.json").unlink()
    app.settings.path.write_text(app.settings.path.read_text() + "tokens = -1\n")
    found = await problems(app)
    assert set(found) == {"attachments", "hooks", "settings"}
    assert "agents add codex" in found["hooks"]
    await asyncio.to_thread(cli.run, *found["attachments"].split("`")[1].split()[1:], "--yes")
    assert "attachments" not in await problems(app)


async def test_a_queue_that_stands_still_or_has_failed(app, monkeypatch):
    await say(app, turn("I'm allergic to hazelnuts."))
    await app.queue.batch(0)
    assert await problems(app) == {}
    Clock(monkeypatch).moment += HOUR
    assert "Start Afterword, or run `afterword learn`" in (await problems(app))["queue"]
    job = await app.queue.next_due()
    await app.queue.claim(job.job_id)
    await app.queue.fail(job.job_id, LearningError("It broke.", temporary=False))
    assert "retry --all" in (await problems(app))["queue"]


async def test_a_model_that_does_not_answer(app):
    with model_server() as server:
        server.choose(app)
        server.usual = lambda _: HANG_UP
        assert set(await problems(app)) == {"model"}


async def test_an_account_needs_its_keyring_and_its_server(app, keyring):
    keyring.lock()
    assert await problems(app) == {}
    keyring.mend()
    with StandIn() as server:
        await connect(app, server)
        assert await problems(app) == {}
        assert server.writes == []
        keyring.lock()
        assert "Unlock it" in (await problems(app))["keyring"]
        keyring.mend()
    assert set(await problems(app)) == {"account"}


async def test_a_secret_pattern_that_stops_capture(app):
    app.settings.path.write_text(app.settings.path.read_text() + '[capture]\nsecret_patterns = "token-["\n')
    assert "not a regular expression" in (await problems(app))["settings"]
